// The coefficient a, which the group law needs only for the slope of a tangent. Both forms give
// that as (3 x^2 + a z^4) / 3, where z is 1 if it is left out.
#pragma once

#include "core/base.hpp"

namespace ecbatch {

template <int kA>
struct FixedCoefficient {
  static_assert(kA == 0 || kA == -3);

  template <class F>
  typename F::Element value(const F& f) const {
    return f.neg(f.encode({{-kA}}));
  }

  // The same over another form of the field.
  template <class F>
  EC_INLINE FixedCoefficient in_form(const F& /*f*/) const {
    return {};
  }

  // 1S if a = 0, else 1M + 1S.
  template <class F, class Element>
  EC_INLINE static auto tangent_third(const F& f, const Element& x, const Element& z) {
    if constexpr (kA == 0) {
      return f.sqr(x);
    } else {
      return tangent_third_by_zz(f, x, f.sqr(z));
    }
  }

  template <class F, class Element, class Square>
  EC_INLINE static auto tangent_third_by_zz(const F& f, const Element& x, const Square& zz) {
    if constexpr (kA == 0) {
      return f.sqr(x);
    } else {
      return f.mul(f.sub(x, zz), f.add(x, zz));
    }
  }

  template <class F, class Element>
  EC_INLINE static Element tangent_third(const F& f, const Element& x) {
    if constexpr (kA == 0) {
      return f.sqr(x);
    } else {
      return f.sub(f.sqr(x), f.one());
    }
  }
};

// It is public, and the same for all rows.
template <class Element>
class AnyCoefficient {
 public:
  template <class F>
  AnyCoefficient(const F& f, const Element& third_of_a)
      : minus_third_(f.neg(third_of_a)),
        is_zero_(is_zero(minus_third_).vartime()),
        is_minus_3_(is_equal(minus_third_, f.one()).vartime()) {}

  template <class F>
  Element value(const F& f) const {
    return f.neg(f.add(minus_third_, f.add(minus_third_, minus_third_)));
  }

  template <class F>
  EC_INLINE AnyCoefficient<typename F::Element> in_form(const F& f) const {
    return {f.spread(minus_third_), is_zero_, is_minus_3_};
  }

  // 1M + 3S, unless a is 0 or -3.
  template <class F>
  EC_INLINE Element tangent_third(const F& f, const Element& x, const Element& z) const {
    if (is_zero_) return FixedCoefficient<0>::tangent_third(f, x, z);
    if (is_minus_3_) return FixedCoefficient<-3>::tangent_third(f, x, z);
    return tangent_third_by_zz(f, x, f.sqr(z));
  }

  template <class F, class Square>
  EC_INLINE Element tangent_third_by_zz(const F& f, const Element& x, const Square& zz) const {
    return f.neg(f.mul_sub_sqr(minus_third_, f.sqr(zz), x));
  }

  template <class F>
  EC_INLINE Element tangent_third(const F& f, const Element& x) const {
    return f.sub(f.sqr(x), minus_third_);
  }

 private:
  template <class>
  friend class AnyCoefficient;

  EC_INLINE AnyCoefficient(const Element& minus_third, bool is_zero, bool is_minus_3)
      : minus_third_(minus_third), is_zero_(is_zero), is_minus_3_(is_minus_3) {}

  Element minus_third_;
  bool is_zero_, is_minus_3_;
};

}  // namespace ecbatch
