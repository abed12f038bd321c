// What ECDSA and SM2 have in common. A scheme gives its arithmetic mod n in halves around one
// inversion, and leaves the inversion and the multiplications of points to its caller.
#pragma once

#include "core/field/uint.hpp"

namespace ecbatch {

// An integer below 2 n, such as a digest or an x, mod n and without the factor R of an encoded
// element. A sum of such values, and a product of one with an encoded element, is again plain.
template <class Fn>
EC_INLINE typename Fn::Element unscaled(const Fn& fn, const typename Fn::Int& a) {
  return {reduce_once(a, typename Fn::Int::Word{0}, fn.modulus())};
}

template <class Int>
struct Signature {
  Int r, s;

  EC_INLINE Mask in_range(const Int& n) const {
    return is_positive_below(r, n) & is_positive_below(s, n);
  }
  EC_INLINE Mask has_high_s(const Int& n) const { return is_below(shift_right<1>(n), s); }
};

// A signature, unless the scheme asks for another nonce.
template <class Int>
struct Attempt {
  Signature<Int> signature;
  Mask usable;
};

// A signature is valid if of_generator * G + of_key * Q is finite and its x is `x_mod_n`.
template <class Int>
struct Equation {
  Int of_generator, of_key, x_mod_n;
};

}  // namespace ecbatch
