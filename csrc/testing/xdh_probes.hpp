// The probes that a test build adds to the suite of X25519 or X448.
#pragma once

#include "core/curve/edwards_curve.hpp"
#include "core/op/steps/subject.hpp"
#include "core/scheme/eddsa.hpp"
#include "testing/cpu_form_probes.hpp"
#include "testing/form_probes.hpp"
#include "testing/lanes_probing.hpp"

namespace ecbatch::edwards {

template <class R, class S>
struct XdhProbes {
  static constexpr const char* kName = S::Parameters::kMontgomeryName;
  using C = Curve<typename S::Parameters, typename R::Word>;

  static OperationTable<R> operations() {
    OperationTable<R> all = {
        {"mod_p", mod_p}, {"chain_mod_p", chain_mod_p}, {"lane_field", lane_field}};
    if constexpr (sizeof(typename R::Word) == 4) {
      all.push_back({"doubles", apply_doubles_function<typename C::Prime, S::Parameters::kA24>});
    }
#ifndef __CUDACC__
    if constexpr (sizeof(typename R::Word) == 8) {
      all.push_back({"cpu_form", apply_cpu_form_function<typename C::Prime>});
    }
#endif
    return all;
  }

  static void mod_p(R& run, const Batch& batch) {
    apply_field_function(run, the_curve<C>().fp, batch);
  }

  static void lane_field(R& run, const Batch& batch) {
    lanes::apply_lane_function<C>(run, the_curve<C>().fp, batch);
  }

  static void chain_mod_p(R& run, const Batch& batch) {
    chain_in_form(run, the_curve<C>().fp, batch);
  }
};

}  // namespace ecbatch::edwards
