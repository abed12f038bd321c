// The map (x, y) -> (beta x, y), which multiplies a point by a cube root of unity lambda and so
// halves the doublings of a multiplication (Gallant, Lambert and Vanstone, CRYPTO 2001).
#pragma once

#include "core/field/product.hpp"

namespace ecbatch {

// Most curves have none.
template <class P, class Fp>
struct Endomorphism {
  explicit Endomorphism(const Fp& /*fp*/) {}
};

// The pairs (u, v) with u + v lambda = 0 mod n form a lattice. It has the basis (s, -t), (s + t,
// s), where s and t are odd and n = s^2 + s t + t^2. kSOverN and kTOverN are 2^384 s / n and 2^384
// t / n, rounded down.
template <class P, class Fp>
  requires requires { typename P::Lattice; }
struct Endomorphism<P, Fp> {
  using Int = typename Fp::Int;
  using Lattice = typename P::Lattice;
  static_assert(Int::kBits == 256);

  struct Halves {
    Int u, v;  // in two's complement
  };

  typename Fp::Element beta;

  explicit Endomorphism(const Fp& fp) : beta(fp.encode(Int::from_hex(Lattice::kBeta))) {}

  // Odd u and v with u + v lambda = k mod n, for any k < n.
  //
  // (k, 0) is k s / n times the first basis vector plus k t / n times the second. Taking off whole
  // multiples c1 and c2 leaves u = k - c1 s - c2 (s + t) and v = c1 t - c2 s, which are both odd if
  // c2 has the parity of k and c1 has the other. So each is rounded to that parity, with an error
  // of at most 1 + 2^-128, and |u| and |v| stay below 2 s + t + 2 < 1.28 * 2^128.
  EC_INLINE static Halves split(const Int& k) {
    constexpr Int s = Int::from_hex(Lattice::kS);
    constexpr Int t = Int::from_hex(Lattice::kT);
    constexpr Int s_over_n = Int::from_hex(Lattice::kSOverN);
    constexpr Int t_over_n = Int::from_hex(Lattice::kTOverN);
    const Int c1 = round_to_parity(k, s_over_n, ~is_odd(k));
    const Int c2 = round_to_parity(k, t_over_n, is_odd(k));
    const Halves halves{k - times(c1, s) - times(c2, s + t), times(c1, t) - times(c2, s)};
    EC_ASSERT(is_within(halves.u, s + s + t + Int{{2}}) &&
              is_within(halves.v, s + s + t + Int{{2}}));
    return halves;
  }

 private:
  EC_CALLED static typename Int::Wide wide_product(In<Int> a, In<Int> b) { return product(a, b); }

  EC_INLINE static bool is_within(const Int& value, const Int& bound) {
    return (is_below(value, bound) | is_below(Int{} - value, bound)).vartime();
  }

  EC_INLINE static Int times(const Int& a, const Int& b) { return slice<Int>(wide_product(a, b)); }

  EC_INLINE static Int round_to_parity(const Int& k, const Int& ratio, Mask odd) {
    const Int floor = slice<Int>(wide_product(k, ratio), 384 / Int::kWordBits);
    return floor + (Int{{1}} & (is_odd(floor) ^ odd));
  }
};

}  // namespace ecbatch
