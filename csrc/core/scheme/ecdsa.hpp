// ECDSA (SEC 1, section 4.1). d is the key, k the nonce, e the digest and x that of k G.
#pragma once

#include "core/scheme/signature.hpp"

namespace ecbatch {

struct Ecdsa {
  static constexpr bool kHashesIdentity = false;
  static constexpr bool kSignerInvertsNonce = true;
  static constexpr bool kVerifierInvertsS = true;

  template <class Int>
  EC_INLINE static Int key_bound(const Int& n) {
    return n;
  }

  template <class Fn, class Int>
  EC_INLINE static typename Fn::Element denominator(const Fn& fn, const Int& /*d*/, const Int& k) {
    return fn.encode(k);
  }

  // s = (e + r d) / k
  template <class Fn, class Int>
  EC_INLINE static Attempt<Int> sign(const Fn& fn, const Int& d, const Int& /*k*/, const Int& e,
                                     const Int& x, const typename Fn::Element& inverse) {
    const auto r = unscaled(fn, x);
    const auto s = fn.mul(inverse, fn.add(unscaled(fn, e), fn.mul(r, fn.encode(d))));
    return {{r.value, s.value}, ~is_zero(r) & ~is_zero(s)};
  }

  // r and s are in [1, n).
  template <class Fn, class Int>
  EC_INLINE static Equation<Int> equation(const Fn& fn, const Signature<Int>& signature,
                                          const Int& e, const typename Fn::Element& s_inverse) {
    EC_ASSERT(signature.in_range(fn.modulus()).vartime());
    return {fn.mul(unscaled(fn, e), s_inverse).value, fn.mul({signature.r}, s_inverse).value,
            signature.r};
  }

  template <class Int>
  EC_INLINE static Mask admits(const Equation<Int>& /*equation*/) {
    return Mask::from_bit(1);
  }
};

}  // namespace ecbatch
