// The two forms in which a long loop can compute, under the interface of DoubleField. Between
// stages, and in tables, an element is always a Residue.
#pragma once

#include "core/field/doubles.hpp"

namespace ecbatch {

// Its sums are reduced at once, so there is nothing to carry.
template <class Prime, class F>
class IntegerField : public F {
 public:
  using Element = Residue<Prime>;

  EC_INLINE explicit IntegerField(const F& field) : F(field) {}

  EC_INLINE Element from_residue(const Element& a) const { return a; }
  EC_INLINE Element to_residue(const Element& a) const { return a; }
  EC_INLINE Element carry(const Element& a) const { return a; }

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

// As Field::for_loops() does, it inlines short products on the GPU.
template <class Prime>
EC_INLINE auto on_doubles() {
#ifdef __CUDA_ARCH__
  return DoubleField<Prime, Prime::Int::kBits <= 256>();
#else
  return DoubleField<Prime, false>();
#endif
}

// Which rows take doubles. The two forms load different pipes of a multiprocessor, so it may serve
// some warps with each at once.
class FormShare {
 public:
  static constexpr u32 kAll = 8;

  explicit FormShare(u32 eighths_on_doubles) : eighths_(eighths_on_doubles) {}

  // Gives compute(form). Words of 64 bits are a CPU's, which has no use for doubles.
  template <class Prime, class Compute>
  EC_INLINE auto operator()(const Field<Prime>& field, u32 row, Compute compute) const {
    if constexpr (Prime::Int::kWordBits == 32) {
      if (takes_doubles(row)) return compute(on_doubles<Prime>());
    }
    return compute(on_integers(field.template for_loops<Loop::kCrowded>()));
  }

 private:
  // The threads of a block may wait for each other, so they take the same form. Multiples of the
  // golden ratio spread the forms evenly, however blocks are dealt to multiprocessors.
  EC_INLINE bool takes_doubles([[maybe_unused]] u32 row) const {
#ifdef __CUDA_ARCH__
    row = blockIdx.x;
#endif
    return row * 0x9e3779b9 >> 29 < eighths_;
  }

  u32 eighths_;
};

}  // namespace ecbatch
