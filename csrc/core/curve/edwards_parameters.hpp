// The curves of RFC 7748, section 4. Each Edwards curve has a generator of prime order n, and a
// cofactor of 2^kCofactorBits. It maps to a Montgomery curve whose A is 4 kA24 + 2.
#pragma once

#include "core/field/rfc7748_primes.hpp"

namespace ecbatch::edwards {

struct Parameters25519 {
  static constexpr const char* kName = "ed25519";
  static constexpr const char* kMontgomeryName = "x25519";
  template <class Word>
  using Prime = Prime25519<Word>;
  static constexpr u32 kPBits = 255, kNBits = 253, kCofactorBits = 3;
  static constexpr int kA = -1;
  // d = -kDAbove / kDBelow
  static constexpr u32 kDAbove = 121665, kDBelow = 121666;
  static constexpr u32 kA24 = 121665;
  static constexpr const char* kGx =
      "216936d3 cd6e53fe c0a4e231 fdd6dc5c 692cc760 9525a7b2 c9562d60 8f25d51a";
  static constexpr const char* kGy =
      "66666666 66666666 66666666 66666666 66666666 66666666 66666666 66666658";
  static constexpr const char* kN =
      "10000000 00000000 00000000 00000000 14def9de a2f79cd6 5812631a 5cf5d3ed";
};

struct Parameters448 {
  static constexpr const char* kName = "ed448";
  static constexpr const char* kMontgomeryName = "x448";
  template <class Word>
  using Prime = Prime448<Word>;
  static constexpr u32 kPBits = 448, kNBits = 446, kCofactorBits = 2;
  static constexpr int kA = 1;
  static constexpr u32 kDAbove = 39081, kDBelow = 1;
  static constexpr u32 kA24 = 39081;
  static constexpr const char* kGx =
      "4f1970c6 6bed0ded 221d15a6 22bf36da 9e146570 470f1767 ea6de324"
      "a3d3a464 12ae1af7 2ab66511 433b80e1 8b00938e 2626a82b c70cc05e";
  static constexpr const char* kGy =
      "693f4671 6eb6bc24 88762037 56c9c762 4bea7373 6ca39840 87789c1e"
      "05a0c2d7 3ad3ff1c e67c39c4 fdbd132c 4ed7c8ad 9808795b f230fa14";
  static constexpr const char* kN =
      "3fffffff ffffffff ffffffff ffffffff ffffffff ffffffff ffffffff"
      "7cca23e9 c44edb49 aed63690 216cc272 8dc58f55 2378c292 ab5844f3";
};

}  // namespace ecbatch::edwards
