// The curve or field that a batch is for.
#pragma once

#include <stdexcept>

#include "core/curve/curve.hpp"
#include "core/op/runner/batch.hpp"

namespace ecbatch {

// Made when the library is loaded. A fork could inherit the lock around a local static.
template <class C>
inline const C loaded_curve;

// The one object of a tuned curve.
template <class C>
const C& the_curve() {
  return loaded_curve<C>;
}

inline const Domain& domain_of(const Batch& batch) {
  if (batch.domain == nullptr) throw std::invalid_argument("this suite needs a domain");
  return *batch.domain;
}

// The tuned curve, or one that is made from the batch's domain. That takes about thirty products,
// so none is kept.
template <class C>
decltype(auto) curve_of([[maybe_unused]] const Batch& batch) {
  if constexpr (C::kTuned) {
    return the_curve<C>();
  } else {
    return C(domain_of(batch));
  }
}

template <class C>
typename C::Base field_of([[maybe_unused]] const Batch& batch) {
  if constexpr (C::kTuned) {
    return the_curve<C>();
  } else {
    return typename C::Base(domain_of(batch));
  }
}

}  // namespace ecbatch
