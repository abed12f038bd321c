// Montgomery's ladder on the u coordinate alone (RFC 7748, section 5), in constant time, over
// any form of a field. It is right for every u, also on the twist.
#pragma once

#include "core/field/uint.hpp"

namespace ecbatch {

// u / z, or infinity if z is zero.
template <class Element>
struct Ratio {
  Element u, z;
};

EC_INLINE Mask as_mask(u32 bit) { return Mask::from_bit(bit); }

// k times the point at u, for an even k of kBits bits that bit(i) gives to as_mask(). The curve is
// v^2 = u^3 + (4 kA24 + 2) u^2 + u. A bit costs 5M + 4S.
//
// Of two multiples that differ by the point, a step adds them and doubles one. The sum does not
// depend on their order, so in place of a swap only the one to double is selected.
template <u32 kA24, u32 kBits, class F, class Bit>
EC_INLINE Ratio<typename F::Element> ladder(const F& f, Bit bit, const typename F::Element& u) {
  Ratio<typename F::Element> doubled{f.one(), {}}, sum{u, f.one()};
  decltype(bit(0)) previous{}, next = bit(kBits - 1);
  EC_ROLLED for (u32 i = kBits; i-- > 0;) {
    const auto changed = as_mask(next ^ previous);
    previous = next;
    next = bit(i > 0 ? i - 1 : 0);  // a step early, as it may come from memory

    const auto a = f.add(doubled.u, doubled.z);
    const auto b = f.sub(doubled.u, doubled.z);
    const auto c = f.add(sum.u, sum.z);
    const auto d = f.sub(sum.u, sum.z);
    const auto da = f.mul(d, a);
    const auto aa = f.sqr(select(changed, c, a));
    const auto cb = f.mul(c, b);
    const auto bb = f.sqr(select(changed, d, b));
    const auto e = f.sub(aa, bb);
    doubled = {f.mul(aa, bb), f.mul(e, f.add(aa, f.template mul_small<kA24>(e)))};
    sum = {f.sqr(f.add(da, cb)), f.mul(u, f.sqr(f.sub(da, cb)))};
  }
  EC_ASSERT(!as_mask(previous).vartime());
  return doubled;
}

}  // namespace ecbatch
