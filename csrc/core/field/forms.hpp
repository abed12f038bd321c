// The forms in which a long loop can compute, under the interface of DoubleField. Between
// stages, and in tables, an element is always a Residue.
#pragma once

#include "core/field/doubles.hpp"
#include "core/field/radix56.hpp"
#include "core/field/x86/lazy25519.hpp"

namespace ecbatch {

// A field on whole words. Its sums are reduced at once, so there is nothing to normalize.
template <class Prime, class F>
class IntegerField : public F {
 public:
  using Element = Residue<Prime>;

  EC_INLINE explicit IntegerField(const F& field) : F(field) {}

  EC_INLINE Element from_residue(const Element& a) const { return a; }
  EC_INLINE Element to_residue(const Element& a) const { return a; }
  EC_INLINE Element normalize(const Element& a) const { return a; }

  template <u32 kFactor>
  EC_INLINE Element mul_small(const Element& a) const {
    static_assert(kFactor < 1U << 20);
    typename F::Int low{};
    const auto top = add_multiple(low, a.value, typename F::Int::Word{kFactor});
    return {Prime::reduce_short(low, top)};
  }
};

template <class Prime, class Inlined>
EC_INLINE auto on_integers(const Field<Prime, Inlined>& field) {
  return IntegerField<Prime, Field<Prime, Inlined>>(field);
}

// Each gives a field in its form, for a loop that inlines short products on the GPU.
struct OnIntegers {
  template <Loop kLoop = Loop::kPlain, class Prime>
  EC_INLINE static auto of(const Field<Prime>& field) {
    return on_integers(field.template for_loops<kLoop>());
  }
};

struct OnDoubles {
  template <Loop kLoop = Loop::kPlain, class Prime>
  EC_INLINE static auto of(const Field<Prime>& /*field*/) {
#ifdef __CUDA_ARCH__
    constexpr Products kIfShort = kLoop == Loop::kCrowded ? Products::kFenced : Products::kInlined;
    return DoubleField<Prime, Prime::Int::kBits <= 256 ? kIfShort : Products::kCalled>();
#else
    return DoubleField<Prime>();
#endif
  }
};

// A form that only a 64-bit CPU has, for one prime.
template <class F>
struct OnCpuForm {
  template <Loop kLoop = Loop::kPlain>
  EC_INLINE static F of(const Field<typename F::Prime>& /*field*/) {
    return {};
  }
};

}  // namespace ecbatch
