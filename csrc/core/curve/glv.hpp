// The GLV method (Gallant, Lambert and Vanstone, CRYPTO 2001) splits a scalar into two of half the
// length, which halves the doublings of a multiplication. It needs the endomorphism
// (x, y) -> (beta x, y), which multiplies a point by a cube root of unity lambda.
#pragma once

#include "core/field/product.hpp"

namespace ecbatch {

// What splitting a scalar along a lattice takes.
template <class Int>
struct Rounding {
  static_assert(Int::kBits == 256);

  // Modulo 2^256.
  EC_INLINE static Int times(const Int& a, const Int& b) { return slice<Int>(wide_product(a, b)); }

  // Takes 2^320 x rounded down, and gives the integer of that parity that is within 1 + 2^-64 of
  // k x.
  EC_INLINE static Int to_parity(const Int& k, const Int& scaled_x, Mask odd) {
    const Int floor = slice<Int>(wide_product(k, scaled_x), 320 / Int::kWordBits);
    return floor + (Int{{1}} & (is_odd(floor) ^ odd));
  }

  EC_INLINE static bool is_within(const Int& value, const Int& bound) {
    return (is_below(value, bound) | is_below(Int{} - value, bound)).vartime();
  }

 private:
  EC_CALLED static typename Int::Wide wide_product(In<Int> a, In<Int> b) { return product(a, b); }
};

// Empty for a curve without such an endomorphism, as most are.
template <class P, class Fp>
struct Glv {
  explicit Glv(const Fp& /*fp*/) {}
};

// The pairs (u, v) with u + v lambda = 0 mod n form a lattice. It has the basis (s, -t), (s + t,
// s), where s is odd, t > 2^127 and n = s^2 + s t + t^2. kSOverN and kTOverN are 2^320 s / n and
// 2^320 t / n, rounded down.
template <class P, class Fp>
  requires requires { typename P::Lattice; }
struct Glv<P, Fp> {
  using Int = typename Fp::Int;
  using Lattice = typename P::Lattice;

  struct Split {
    Int u, v;  // in two's complement
  };

  typename Fp::Element beta;

  explicit Glv(const Fp& fp) : beta(fp.encode(Int::from_hex(Lattice::kBeta))) {}

  // Odd u and v with u + v lambda = k mod n, for any k < n.
  //
  // (k, 0) is k s / n times the first basis vector plus k t / n times the second. Taking off whole
  // multiples c1 and c2 leaves u = k - c1 s - c2 (s + t) and v = c1 t - c2 s. Each multiple is
  // rounded to the parity that makes both odd, so |u| and |v| stay below (2 s + t) (1 + 2^-64),
  // which is less than 1.28 * 2^128.
  EC_INLINE static Split split(const Int& k) {
    using Round = Rounding<Int>;
    constexpr Int s = Int::from_hex(Lattice::kS);
    constexpr Int t = Int::from_hex(Lattice::kT);
    constexpr Int s_over_n = Int::from_hex(Lattice::kSOverN);
    constexpr Int t_over_n = Int::from_hex(Lattice::kTOverN);
    constexpr bool kOddT = t[0] % 2 != 0;
    const Int c1 = Round::to_parity(k, s_over_n, kOddT ? ~is_odd(k) : is_odd(k));
    const Int c2 = Round::to_parity(k, t_over_n, kOddT ? is_odd(k) : Mask::from_bit(1));
    const Split parts{k - Round::times(c1, s) - Round::times(c2, s + t),
                      Round::times(c1, t) - Round::times(c2, s)};
    EC_ASSERT(is_short(parts.u, s + s + t) && is_short(parts.v, s + s + t));
    return parts;
  }

 private:
  // Below size (1 + 2^-64), rounded up.
  EC_INLINE static bool is_short(const Int& value, const Int& size) {
    return Rounding<Int>::is_within(value, size + slice<Int>(size, 64 / Int::kWordBits) + Int{{1}});
  }
};

}  // namespace ecbatch
