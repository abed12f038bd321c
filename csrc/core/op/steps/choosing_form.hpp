// Chooses the form of the field in which a stage's loop computes. A stage is compiled for each,
// since with both in one kernel the integers would be held to the few warps that doubles leave room
// for.
#pragma once

#include "core/field/forms.hpp"
#include "core/op/runner/batch.hpp"

namespace ecbatch {

// Gives step(OnIntegers()) or step(OnDoubles()). Words of 64 bits are a CPU's, which has no use for
// doubles, and takes radix 2^56 for 448.
template <class Prime, class R, class Step>
auto in_form(const R& run, FieldForm form, Step step) {
  if constexpr (sizeof(typename R::Word) == 4) {
    const bool faster = Prime::Radix::kIsFaster && run.has_fast_doubles();
    if (form == FieldForm::kFastest ? faster : form == FieldForm::kDoubles)
      return step(OnDoubles());
  }
#ifndef __CUDACC__
  using Usual = std::conditional_t<std::is_same_v<Prime, Radix56Field::Prime>,
                                   OnCpuForm<Radix56Field>, OnIntegers>;
#else
  using Usual = OnIntegers;
#endif
  return step(Usual());
}

// The same for the ladder, which has one form more.
template <class Prime, class R, class Step>
void in_form_for_ladder(const R& run, FieldForm form, Step step) {
#ifdef EC_X86_64
  if constexpr (std::is_same_v<Prime, adx::LazyField25519::Prime>) {
    if (cpu_features.adx) return step(OnCpuForm<adx::LazyField25519>());
  }
#endif
  in_form<Prime>(run, form, step);
}

}  // namespace ecbatch
