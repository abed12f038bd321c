// The curve of SM9 (GB/T 38635.1): y^2 = x^3 + 5, of the family of Barreto and Naehrig, with
//   p = 36 t^4 + 36 t^3 + 24 t^2 + 6 t + 1   and   n = 36 t^4 + 36 t^3 + 18 t^2 + 6 t + 1.
// G1 is all of it. G2 is the points of order n on y^2 = x^3 + 5 u over Fp2, and GT the elements of
// that order in Fp12.
#pragma once

#include "core/curve/curve.hpp"

namespace ecbatch::sm9 {

constexpr u64 kT = 0x600000000058f98a;

// See field.hpp for what a prime must provide.
template <class Word>
struct Prime {
  using Int = Uint256<Word>;
  static constexpr bool kMontgomery = true;
  static constexpr bool kManyCarries = true;

  EC_INLINE static Int modulus() {
    constexpr Int p =
        Int::from_hex("b6400000 02a3a6f1 d603ab4f f58ec745 21f2934b 1a7aeedb e56f9b27 e351457d");
    return p;
  }

  EC_INLINE static Int reduce(const typename Int::Wide& t) {
    return montgomery_reduce(t, modulus(), kFactor);
  }

#ifdef EC_X86_64
  EC_INLINE static Int reduce_adx(const typename Int::Wide& t) {
    return montgomery_reduce_adx(t, modulus(), kFactor);
  }
#endif

 private:
  static constexpr Word kFactor = Word(0x892bc42c2f2ee42b);  // -1 / p
};

struct Parameters {
  static constexpr const char* kName = "sm9";
  template <class Word>
  using Prime = sm9::Prime<Word>;
  static constexpr int kA = 0;
  static constexpr const char* kB = "00000005";
  static constexpr const char* kGx =
      "93de051d 62bf718f f5ed0704 487d01d6 e1e40869 09dc3280 e8c4e481 7c66dddd";
  static constexpr const char* kGy =
      "21fe8dda 4f21e607 63106512 5c395bbc 1c1c00cb fa602435 0c464cd7 0a3ea616";
  static constexpr const char* kN =
      "b6400000 02a3a6f1 d603ab4f f58ec744 49f2934b 18ea8bee e56ee19c d69ecf25";

  // The generator of G2, as x1, x0, y1, y0.
  static constexpr const char* kP2[] = {
      "85aef3d0 78640c98 597b6027 b441a01f f1dd2c19 0f5e93c4 54806c11 d8806141",
      "37227552 92130b08 d2aab97f d34ec120 ee265948 d19c17ab f9b7213b af82d65b",
      "17509b09 2e845c12 66ba0d26 2cbee6ed 0736a96f a347c8bd 856dc76b 84ebeb96",
      "a7cf28d5 19be3da6 5f317015 3d278ff2 47efba98 a71a0811 6215bba5 c999a7c7"};

  // w^(p - 1) = (-2)^((p - 1) / 12)
  static constexpr const char* kTwelfthRoot =
      "3f23ea58 e5720bdb 843c6cfa 9c086749 47c5c86e 0ddd04ed a91d8354 377b698b";

  // For glv.hpp, whose s and t are 2 kT + 1 and 6 kT^2 + 2 kT.
  struct Lattice {
    static constexpr const char* kBeta = "f3000000 02a3a6f2 78027235 4f8b78f4 d5fc1196 7be65333";
    static constexpr const char* kS = "c0000000 00b1f315";
    static constexpr const char* kT = "d8000000 019062ed c000b98b 0d64696c";
    static constexpr const char* kSOverN = "1 0db20a88 f17b78d1 4b859af4 19e1930f";
    static constexpr const char* kTOverN =
        "1 2f684bda 10c41c30 7600f27c 8b6e04a8 c14bc82c 22d12982";
  };
};

template <class Word>
using G1 = Curve<Parameters, Word>;

}  // namespace ecbatch::sm9
