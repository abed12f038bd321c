// The named curves: y^2 = x^3 + a x + b, with a generator of prime order n and cofactor 1. kZ is
// the non-square of the map in swu.hpp, by the rule of RFC 9380, appendix H.2.
#pragma once

#include "core/field/primes.hpp"

namespace ecbatch {

// GB/T 32918.5
struct Sm2Parameters {
  static constexpr const char* kName = "sm2";
  template <class Word>
  using Prime = Sm2Prime<Word>;
  static constexpr int kA = -3;
  static constexpr const char* kB =
      "28e9fa9e 9d9f5e34 4d5a9e4b cf6509a7 f39789f5 15ab8f92 ddbcbd41 4d940e93";
  static constexpr const char* kGx =
      "32c4ae2c 1f198119 5f990446 6a39c994 8fe30bbf f2660be1 715a4589 334c74c7";
  static constexpr const char* kGy =
      "bc3736a2 f4f6779c 59bdcee3 6b692153 d0a9877c c62a4740 02df32e5 2139f0a0";
  static constexpr const char* kN =
      "fffffffe ffffffff ffffffff ffffffff 7203df6b 21c6052b 53bbf409 39d54123";
  static constexpr int kZ = -9;
};

// NIST SP 800-186
struct P256Parameters {
  static constexpr const char* kName = "p256";
  template <class Word>
  using Prime = P256Prime<Word>;
  static constexpr int kA = -3;
  static constexpr const char* kB =
      "5ac635d8 aa3a93e7 b3ebbd55 769886bc 651d06b0 cc53b0f6 3bce3c3e 27d2604b";
  static constexpr const char* kGx =
      "6b17d1f2 e12c4247 f8bce6e5 63a440f2 77037d81 2deb33a0 f4a13945 d898c296";
  static constexpr const char* kGy =
      "4fe342e2 fe1a7f9b 8ee7eb4a 7c0f9e16 2bce3357 6b315ece cbb64068 37bf51f5";
  static constexpr const char* kN =
      "ffffffff 00000000 ffffffff ffffffff bce6faad a7179e84 f3b9cac2 fc632551";
  static constexpr int kZ = -10;
};

// SEC 2
struct Secp256k1Parameters {
  static constexpr const char* kName = "secp256k1";
  template <class Word>
  using Prime = Secp256k1Prime<Word>;
  static constexpr int kA = 0;
  static constexpr const char* kB = "00000007";
  static constexpr const char* kGx =
      "79be667e f9dcbbac 55a06295 ce870b07 029bfcdb 2dce28d9 59f2815b 16f81798";
  static constexpr const char* kGy =
      "483ada77 26a3c465 5da4fbfc 0e1108a8 fd17b448 a6855419 9c47d08f fb10d4b8";
  static constexpr const char* kN =
      "ffffffff ffffffff ffffffff fffffffe baaedce6 af48a03b bfd25e8c d0364141";
  static constexpr int kZ = -11;

  // The curve of RFC 9380, section 8.7, and the x of the points that its isogeny sends to infinity.
  struct Isogenous {
    static constexpr const char* kA =
        "3f8731ab dd661adc a08a5558 f0f5d272 e953d363 cb6f0e5d 405447c0 1a444533";
    static constexpr const char* kB = "000006eb";
    static constexpr const char* kKernelX =
        "89291c84 de3e11f1 041da695 7255eed5 fc964a4d f050df22 1d6ad4ce 6ab9c5a5";
  };

  // See glv.hpp.
  struct Lattice {
    static constexpr const char* kBeta =
        "7ae96a2b 657c0710 6e64479e ac3434e9 9cf04975 12f58995 c1396c28 719501ee";
    static constexpr const char* kS = "3086d221 a7d46bcd e86c90e4 9284eb15";
    static constexpr const char* kT = "e4437ed6 010e8828 6f547fa9 0abfe4c3";
    static constexpr const char* kSOverN = "3086d221 a7d46bcd e86c90e4 9284eb15 3daa8a14 71e8ca7f";
    static constexpr const char* kTOverN = "e4437ed6 010e8828 6f547fa9 0abfe4c4 221208ac 9df506c6";
  };
};

}  // namespace ecbatch
