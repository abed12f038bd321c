// Fp2 = Fp[u] / (u^2 + 2), in constant time, for a Prime of field.hpp that has no state.
//
// A product is left unreduced, so that a sum of several pays for one reduction (Aranha et al.,
// "Faster explicit formulas for computing pairings over ordinary curves", EUROCRYPT 2011). The
// types say which is which: a formula that forgets reduced() does not compile.
#pragma once

#include "core/field/field.hpp"

namespace ecbatch {

// c0 + c1 u. With Prime::Int these are residues, in [0, p). With its Wide they are in
// [0, p 2^kBits), and are taken modulo that bound.
template <class Prime, class Number>
struct alignas(16) Quadratic {
  Number c0, c1;

  EC_INLINE friend Quadratic operator+(const Quadratic& a, const Quadratic& b) {
    return {plus(a.c0, b.c0), plus(a.c1, b.c1)};
  }
  EC_INLINE friend Quadratic operator-(const Quadratic& a, const Quadratic& b) {
    return {minus(a.c0, b.c0), minus(a.c1, b.c1)};
  }
  EC_INLINE friend Quadratic operator-(const Quadratic& a) { return Quadratic{} - a; }
  EC_INLINE friend Quadratic twice(const Quadratic& a) { return a + a; }

  // a + u b and a - u b
  EC_INLINE friend Quadratic plus_u(const Quadratic& a, const Quadratic& b) {
    return {minus(minus(a.c0, b.c1), b.c1), plus(a.c1, b.c0)};
  }
  EC_INLINE friend Quadratic minus_u(const Quadratic& a, const Quadratic& b) {
    return {plus(plus(a.c0, b.c1), b.c1), minus(a.c1, b.c0)};
  }

  EC_INLINE friend Mask is_zero(const Quadratic& a) { return is_zero(a.c0) & is_zero(a.c1); }
  EC_INLINE friend Mask is_equal(const Quadratic& a, const Quadratic& b) {
    return is_equal(a.c0, b.c0) & is_equal(a.c1, b.c1);
  }
  EC_INLINE friend Quadratic select(Mask mask, const Quadratic& if_set, const Quadratic& if_clear) {
    return {select(mask, if_set.c0, if_clear.c0), select(mask, if_set.c1, if_clear.c1)};
  }

  // Only the top words of a number are ever corrected by p.
  EC_INLINE static Number plus(Number a, const Number& b) {
    EC_ASSERT(is_in_range(a) && is_in_range(b));
    const auto carry = add_to(a, b);
    return with_top(a, reduce_once(top(a), carry, Prime::modulus()));
  }

  EC_INLINE static Number minus(Number a, const Number& b) {
    EC_ASSERT(is_in_range(a) && is_in_range(b));
    const Mask borrow = subtract_from(a, b);
    return with_top(a, top(a) + (Prime::modulus() & borrow));
  }

 private:
  using Int = typename Prime::Int;
  static constexpr int kTop = Number::kWords - Int::kWords;

  EC_INLINE static Int top(const Number& a) { return slice<Int>(a, kTop); }

  EC_INLINE static Number with_top(Number a, const Int& top) {
    EC_UNROLL for (int i = 0; i < Int::kWords; ++i) a[kTop + i] = top[i];
    return a;
  }

  EC_INLINE static bool is_in_range(const Number& a) {
    return is_below(top(a), Prime::modulus()).vartime();
  }
};

template <class Prime>
using Fp2 = Quadratic<Prime, typename Prime::Int>;
template <class Prime>
using Unreduced = Quadratic<Prime, typename Prime::Int::Wide>;

namespace quadratic {

// Each is a function that is called, and M is the multiplier that makes its products.

// Karatsuba's three products.
struct Product {
  template <class M, class Prime>
  EC_INLINE static Unreduced<Prime> of(const Fp2<Prime>& a, const Fp2<Prime>& b) {
    using Narrow = Fp2<Prime>;
    using Wide = Unreduced<Prime>;
    auto sums = M::product(Narrow::plus(a.c0, a.c1), Narrow::plus(b.c0, b.c1));
    auto high = M::product(a.c1, b.c1);
    sums = Wide::minus(sums, high);
    auto low = M::product(a.c0, b.c0);
    return {Wide::minus(Wide::minus(low, high), high), Wide::minus(sums, low)};
  }
};

// c0^2 - 2 c1^2 = (c0 + c1) (c0 - 2 c1) + c0 c1
struct Square {
  template <class M, class Prime>
  EC_INLINE static Unreduced<Prime> of(const Fp2<Prime>& a) {
    using Narrow = Fp2<Prime>;
    using Wide = Unreduced<Prime>;
    auto cross = M::product(a.c0, a.c1);
    auto rest =
        M::product(Narrow::plus(a.c0, a.c1), Narrow::minus(Narrow::minus(a.c0, a.c1), a.c1));
    return {Wide::plus(rest, cross), Wide::plus(cross, cross)};
  }
};

struct Reduction {
  template <class M, class Prime>
  EC_INLINE static Fp2<Prime> of(const Unreduced<Prime>& a) {
    return {M::reduce(Prime{}, a.c0), M::reduce(Prime{}, a.c1)};
  }
};

// Products that ptxas interleaves take a third more registers.
template <class Formula, class Prime, class... Operands>
EC_INLINE auto call(const Operands&... operands) {
  return call_formula<Formula, typename Prime::Int, FencedMultiplier>(operands...);
}

}  // namespace quadratic

template <class Prime>
EC_INLINE Unreduced<Prime> operator*(const Fp2<Prime>& a, const Fp2<Prime>& b) {
  return quadratic::call<quadratic::Product, Prime>(a, b);
}

template <class Prime>
EC_INLINE Unreduced<Prime> squared(const Fp2<Prime>& a) {
  return quadratic::call<quadratic::Square, Prime>(a);
}

template <class Prime>
EC_INLINE Fp2<Prime> reduced(const Unreduced<Prime>& a) {
  return quadratic::call<quadratic::Reduction, Prime>(a);
}

template <class Prime>
EC_INLINE Fp2<Prime> conjugate(const Fp2<Prime>& a) {
  return {a.c0, Fp2<Prime>::minus({}, a.c1)};
}

// The rest involve Fp itself.

template <class Prime>
EC_INLINE Fp2<Prime> scaled(const Field<Prime>& fp, const Fp2<Prime>& a, const Residue<Prime>& s) {
  return {fp.mul({a.c0}, s).value, fp.mul({a.c1}, s).value};
}

// a times its conjugate, so 1 / a is the conjugate scaled by the inverse of this.
template <class Prime>
EC_INLINE Residue<Prime> norm(const Field<Prime>& fp, const Fp2<Prime>& a) {
  const Residue<Prime> c0{a.c0}, c1{a.c1};
  return fp.add(fp.mul(c0, c0), fp.mul(c1, fp.add(c1, c1)));
}

}  // namespace ecbatch
