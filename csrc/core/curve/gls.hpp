// The GLS method splits a scalar of SM9's G2 or GT into four of a quarter of the length, which
// leaves a quarter of the doublings. It uses Frobenius's map, which there multiplies by p
// (Galbraith and Scott, "Exponentiation in pairing-friendly groups using homomorphisms", Pairing
// 2008).
#pragma once

#include "core/curve/digits.hpp"
#include "core/curve/sm9_parameters.hpp"

namespace ecbatch::sm9 {

template <class Int>
class GlsSplit {
 public:
  // Of each part of a scalar.
  static constexpr u32 kDigits = 66;

  GlsSplit() {
    // Each entry is a t + b. The determinant is -n.
    constexpr int kA[4][4] = {{2, 0, 2, 0}, {2, 1, -1, 1}, {1, 1, 1, -2}, {2, -1, -1, -1}};
    constexpr int kB[4][4] = {{1, 0, 0, 1}, {0, 1, 0, 0}, {1, 0, 0, 0}, {1, 0, -1, 0}};
    constexpr const char* kRatios[] = {
        "71c71c71 c6b2fe2d 097ba41a e3ec39c4 7ee62e24 005a094e 72edbc8e 210396a2",
        "71c71c71 c6b2fe2b da135840 d3281d93 820c3662 fc2e483d bfab2ded e6ed506b",
        "1 0db20a88 f17b78d1 4b859af4 19e1930f",
        "71c71c71 c6b2fe2d 097ba41a e3ec39c3 f80d28df 879c4ce6 80f6f61a 09be79ed"};
    const auto whole = [](int small) {
      const Int size{{typename Int::Word(small < 0 ? -small : small)}};
      return small < 0 ? Int{} - size : size;
    };
    const Int t = resized<Int>(Uint<u32, 2>{{u32(kT), u32(kT >> 32)}});
    for (int i = 0; i < 4; ++i) {
      ratios_[i] = Int::from_hex(kRatios[i]);
      for (int j = 0; j < 4; ++j) basis_[i][j] = Round::times(whole(kA[i][j]), t) + whole(kB[i][j]);
    }
  }

  // Splits k < n into odd k0 to k3 with k = k0 + k1 p + k2 p^2 + k3 p^3 mod n, and calls put(i,
  // digit) for each of their digits of 1 or -1, from the lowest (digits.hpp). They are aligned to
  // the sign of k0's (Faz-Hernandez, Longa and Sanchez, CT-RSA 2014), which leaves eight cases: bit
  // 0 of the index is set if k0 and k1 differ in sign, bit 1 if k2 and k3 do, and bit 2 if k0 and
  // k2.
  //
  // As in glv.hpp, the multiples of the basis are rounded to the parities that make all
  // parts odd. No part is then above (7 t + 3) (1 + 2^-64) < 2^66 in size.
  template <class Put>
  EC_INLINE void recode(const Int& k, Put put) const {
    Int parts[4] = {k};
    EC_ROLLED for (int i = 0; i < 4; ++i) {
      const Int multiple = Round::to_parity(k, ratios_[i], i == 2 ? ~is_odd(k) : Mask::from_bit(1));
      EC_UNROLL for (int j = 0; j < 4; ++j) parts[j] =
          parts[j] - Round::times(multiple, basis_[i][j]);
    }
    OddScalar<Short> odd[4];
    EC_UNROLL for (int j = 0; j < 4; ++j) {
      EC_ASSERT(Round::is_within(parts[j], Int::from_hex("4 00000000 00000000")));
      odd[j] = OddScalar<Short>::from_signed(slice<Short>(parts[j]));
    }
    EC_ROLLED for (u32 i = 0; i < kDigits; ++i) {
      const auto sign = [&](int j) EC_INLINE_LAMBDA {
        return odd[j].template take_lowest<1>(i == kDigits - 1).negative.template as<u32>();
      };
      const u32 s0 = sign(0), s1 = sign(1), s2 = sign(2), s3 = sign(3);
      put(i, Digit{((s0 ^ s1) & 1) | ((s2 ^ s3) & 2) | ((s0 ^ s2) & 4), Mask(s0)});
    }
  }

 private:
  using Round = Rounding<Int>;
  using Short = UintOf<typename Int::Word, kDigits + 1>;

  Int basis_[4][4];  // of the vectors that mean zero, in two's complement
  Int ratios_[4];    // (1, 0, 0, 0) in that basis, times 2^320 and rounded down
};

}  // namespace ecbatch::sm9
