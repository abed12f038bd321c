// Chooses the form of the field in which a stage's loop computes. A stage is compiled for each,
// since with both in one kernel the integers would be held to the few warps that doubles leave room
// for.
#pragma once

#include "core/field/forms.hpp"
#include "core/op/runner/batch.hpp"

namespace ecbatch {

// Gives step(OnIntegers()) or step(OnDoubles()). Words of 64 bits are a CPU's, which has no use for
// doubles.
template <class Prime, class R, class Step>
auto in_form(const R& run, FieldForm form, Step step) {
  if constexpr (sizeof(typename R::Word) == 4) {
    const bool faster = Prime::Radix::kIsFaster && run.has_fast_doubles();
    if (form == FieldForm::kFastest ? faster : form == FieldForm::kDoubles)
      return step(OnDoubles());
  }
  return step(OnIntegers());
}

}  // namespace ecbatch
