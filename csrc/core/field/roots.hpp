// Square roots, in constant time. candidate() gives a root if there is one, and the caller checks
// by squaring. A caller that already has a^exponent(f) passes it as `known`.
#pragma once

#include "core/field/field.hpp"

namespace ecbatch {

// For p = 3 mod 4.
struct RootByPower {
  template <class F>
  typename F::Int exponent(const F& f) const {
    return shift_right<2>(f.modulus()) + typename F::Int{{1}};
  }

  template <class F>
  EC_INLINE typename F::Element candidate(const F& f, const typename F::Element& a,
                                          const typename F::Element* known = nullptr) const {
    return known != nullptr ? *known : f.sqrt_candidate(a);
  }
};

// For any p = 2^s q + 1 with an odd q, after Tonelli and Shanks.
//
// Throughout, root^2 = a error. Before step i, which goes from s down to 2, `unit` has order 2^i
// and, if a is a square, the order of `error` divides 2^(i - 1). If error^(2^(i - 2)) is not 1, a
// factor unit^2 makes it so. Those powers would take s^2 / 2 squares. So the steps come in blocks,
// which take the squares that they have in common once, and about 2 s^1.5 remain.
template <class F>
class RootOfAnyPrime {
 public:
  using Int = typename F::Int;
  using Element = typename F::Element;

  // `unit` has order 2^s.
  RootOfAnyPrime(const F& f, const Int& unit)
      : half_q_(shift_right<1>(f.modulus())), unit_(f.encode(unit)) {
    for (; !is_odd(half_q_).vartime(); ++s_) half_q_ = shift_right<1>(half_q_);
    half_q_ = shift_right<1>(half_q_);
    while (block_ * block_ < 2 * s_) ++block_;
  }

  Int exponent(const F& /*f*/) const { return half_q_; }

  EC_INLINE Element candidate(const F& f, const Element& a, const Element* known = nullptr) const {
    const Element power = known != nullptr ? *known : f.pow_public_exponent(a, half_q_);
    Element root = f.mul(a, power);
    Element error = f.mul(root, power);
    Element unit = unit_;
    EC_ROLLED for (u32 i = s_; i >= 2;) {
      const u32 last = i > block_ ? i - block_ + 1 : 2;
      Element high_error = squared(f, error, last - 2), high_unit = squared(f, unit, last - 2);
      EC_ROLLED for (; i >= last; --i) {
        const Mask done = is_equal(squared(f, high_error, i - last), f.one());
        root = select(done, root, f.mul(root, unit));
        unit = f.sqr(unit);
        error = select(done, error, f.mul(error, unit));
        high_unit = f.sqr(high_unit);
        high_error = select(done, high_error, f.mul(high_error, high_unit));
      }
    }
    return root;
  }

 private:
  EC_INLINE static Element squared(const F& f, Element a, u32 times) {
    EC_ROLLED for (; times > 0; --times) a = f.sqr(a);
    return a;
  }

  Int half_q_;  // rounded down
  Element unit_;
  u32 s_ = 1;
  u32 block_ = 2;
};

}  // namespace ecbatch
