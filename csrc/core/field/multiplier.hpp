// The sets of instructions that a field's products can be made from. They give the same words.
#pragma once

#include <type_traits>

#include "core/field/product.hpp"
#include "core/field/x86/adx.hpp"

namespace ecbatch {

struct PortableMultiplier {
  template <class Int>
  EC_INLINE static typename Int::Wide product(const Int& a, const Int& b) {
    return ecbatch::product(a, b);
  }

  template <class Int>
  EC_INLINE static typename Int::Wide square(const Int& a) {
    return ecbatch::square(a);
  }

  template <class Prime>
  EC_INLINE static auto reduce(const Prime& prime, const typename Prime::Int::Wide& t) {
    return prime.reduce(t);
  }
};

// For the GPU. A fence costs a few percent.
struct FencedMultiplier : PortableMultiplier {
  template <class Int>
  EC_INLINE static typename Int::Wide product(const Int& a, const Int& b) {
    return fenced(ecbatch::product(a, b));
  }

  template <class Int>
  EC_INLINE static typename Int::Wide square(const Int& a) {
    return fenced(ecbatch::square(a));
  }

 private:
  template <class Wide>
  EC_INLINE static Wide fenced(Wide t) {
    fence_carries(t[Wide::kWords - 1]);
    return t;
  }
};

#ifdef EC_X86_64

struct AdxMultiplier {
  using Int = adx::Int;

  EC_INLINE static Int::Wide product(const Int& a, const Int& b) { return adx::product(a, b); }
  EC_INLINE static Int::Wide square(const Int& a) { return adx::square(a); }

  // A reduction that is mostly additions has nothing to gain, and serves both multipliers.
  template <class Prime>
  EC_INLINE static Int reduce(const Prime& prime, const Int::Wide& t) {
    if constexpr (requires { prime.reduce_adx(t); }) {
      return prime.reduce_adx(t);
    } else {
      return prime.reduce(t);
    }
  }
};

#endif

template <class Formula, class M, class Result, class... Operands>
EC_CALLED Result call_portable(In<Operands>... operands) {
  return Formula::template of<M>(operands...);
}

#ifdef EC_X86_64
// The choice is made in here, so that no caller is compiled twice.
template <class Formula, class Result, class... Operands>
EC_CALLED Result call_x86(const Operands&... operands) {
  if (!cpu_features.adx) [[unlikely]] {
    return call_portable<Formula, PortableMultiplier, Result, Operands...>(operands...);
  }
  return Formula::template of<AdxMultiplier>(operands...);
}
#endif

// Formula::of<M>(operands...) as a call, where M is the device's multiplier for an Int.
template <class Formula, class Int, class OnGpu = PortableMultiplier, class... Operands>
EC_INLINE auto call_formula(const Operands&... operands) {
  using Result = decltype(Formula::template of<PortableMultiplier>(operands...));
#ifdef __CUDA_ARCH__
  return call_portable<Formula, OnGpu, Result, Operands...>(operands...);
#else
#ifdef EC_X86_64
  if constexpr (std::is_same_v<Int, adx::Int>) {
    return call_x86<Formula, Result>(operands...);
  } else
#endif
  {
    return call_portable<Formula, PortableMultiplier, Result, Operands...>(operands...);
  }
#endif
}

}  // namespace ecbatch
