// The numbers of a prime as the lanes need them, which portable code works out.
#pragma once

#include <algorithm>
#include <array>

#include "core/field/field.hpp"
#include "core/lanes/pack.hpp"

namespace ecbatch::lanes {

// The limbs hold four bits more than the longest prime of an Int, which has at most 521.
template <class Int>
constexpr int kLimbsOf = (std::min(Int::kBits, 521) + 4 + kLimbBits - 1) / kLimbBits;

// Primes with few nonzero digits in radix B = 2^52, when digits may be negative.

struct Sm2Digits {
  static constexpr i64 kOf[] = {-1, (1LL << 12) - (1LL << 44), 0, 0, (1LL << 48) - (1LL << 16)};
};
struct P256Digits {
  static constexpr i64 kOf[] = {-1, 1LL << 44, 0, 1LL << 36, (1LL << 48) - (1LL << 16)};
};
struct Secp256k1Digits {
  static constexpr i64 kOf[] = {-0x1000003d1, 0, 0, 0, 1LL << 48};
};
struct Digits25519 {
  static constexpr i64 kOf[] = {-19, 0, 0, 0, 1LL << 47};
};

// The one such prime of N limbs, if there is one, among those that come at run time.
template <int N>
struct SparseDigits {};
template <>
struct SparseDigits<8> {  // P-384
  static constexpr i64 kOf[] = {(1LL << 32) - 1, -(1LL << 44), -(1LL << 24), 0, 0, 0, 0, 1LL << 20};
};
template <>
struct SparseDigits<9> {  // 2^448 - 2^224 - 1
  static constexpr i64 kOf[] = {-1, 0, 0, 0, -(1LL << 16), 0, 0, 0, 1LL << 32};
};
template <>
struct SparseDigits<11> {  // P-521
  static constexpr i64 kOf[] = {-1, 0, 0, 0, 0, 0, 0, 0, 0, 0, 2};
};

// Limbs are in [0, B). R is the radix of the scalar field, and R' = B^N that of the lanes.
template <class Prime>
struct Constants {
  using Int = typename Prime::Int;
  static constexpr int N = kLimbsOf<Int>;
  using Number = std::array<u64, N>;

  Number p;
  Number unit;       // p times the power of two that brings it into [R' / 32, R' / 16)
  Number r;          // R mod p
  Number r_squared;  // R'^2 mod p, if R is 1
  u64 factor;        // -1 / p mod B
  u64 reciprocal;    // 16 B over one more than the top limb of the unit, rounded down
  bool is_sparse = false;

  explicit Constants(const Field<Prime>& field)
      : p(limbs_of(field.modulus())),
        unit(limbs_of(field.modulus(),
                      kLimbBits * N - 4 - int(bit_length_vartime(field.modulus())))),
        r(limbs_of(field.one().value)),
        r_squared(),
        factor((0 - invert_word(p[0])) & kLimbMask),
        reciprocal((u64{16} << kLimbBits) / (unit[N - 1] + 1)) {
    if constexpr (!Prime::kMontgomery) {
      auto power = field.one();
      for (int i = 0; i < N; ++i) power = field.mul(power, {{{u64{1} << kLimbBits}}});
      r_squared = limbs_of(field.sqr(power).value);
    }
    if constexpr (requires { SparseDigits<N>::kOf; }) {
      Number sparse{};
      i64 carry = 0;
      for (int i = 0; i < N; ++i, carry >>= kLimbBits) {
        carry += SparseDigits<N>::kOf[i];
        sparse[i] = u64(carry) & kLimbMask;
      }
      is_sparse = sparse == p;
    }
  }

 private:
  // Of value 2^shift.
  static Number limbs_of(const Int& value, int shift = 0) {
    Number limbs{};
    for (int i = 0; i < N; ++i) {
      for (int j = 0; j < Int::kWords; ++j) {
        const int at = 64 * j + shift - kLimbBits * i;
        if (at > -64 && at < kLimbBits) limbs[i] |= at < 0 ? value[j] >> -at : value[j] << at;
      }
      limbs[i] &= kLimbMask;
    }
    return limbs;
  }
};

}  // namespace ecbatch::lanes
