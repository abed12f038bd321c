// The representations of a point on y^2 = x^3 + a x + b.
#pragma once

#include "core/field/mask.hpp"

namespace ecbatch {

// (0, 0) is the point at infinity. The order is odd, so no other point has y = 0.
template <class Element>
struct alignas(kAlignmentOf<Element>) Affine {
  Element x, y;

  EC_INLINE auto is_infinity() const { return is_zero(y); }

  EC_INLINE friend Affine select(Mask mask, const Affine& if_set, const Affine& if_clear) {
    return {select(mask, if_set.x, if_clear.x), select(mask, if_set.y, if_clear.y)};
  }
};

// The point (x / z^2, y / z^3), or infinity if z = 0.
template <class Element>
struct Jacobian {
  Element x, y, z;

  EC_INLINE auto is_infinity() const { return is_zero(z); }
};

// The point (x / zz, y / zzz), where zz^3 = zzz^2, or infinity if they are zero. It saves a square
// in a run of additions.
template <class Element>
struct Xyzz {
  Element x, y, zz, zzz;

  EC_INLINE auto is_infinity() const { return is_zero(zz); }

  // In the lanes, the mask has a value for each.
  template <class AnyMask>
  EC_INLINE friend Xyzz select(AnyMask mask, const Xyzz& if_set, const Xyzz& if_clear) {
    return {select(mask, if_set.x, if_clear.x), select(mask, if_set.y, if_clear.y),
            select(mask, if_set.zz, if_clear.zz), select(mask, if_set.zzz, if_clear.zzz)};
  }
};

}  // namespace ecbatch
