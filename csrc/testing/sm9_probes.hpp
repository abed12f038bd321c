// The probe that a test build adds to the suite of SM9.
#pragma once

#include "core/op/sm9/encoding.hpp"
#include "testing/probe_settings.hpp"

namespace ecbatch::sm9 {

template <class R>
struct Probes {
  static constexpr const char* kName = Parameters::kName;

  static OperationTable<R> operations() { return {{"fp12", fp12}}; }

  // Takes any two elements of Fp12. The functions are in the order of FUNCTIONS in
  // test_sm9_field.py.
  static void fp12(R& run, const Batch& batch) {
    Gt<R> gt(run);
    const auto give = [&](const ValueOf<R>& result) {
      write(run, batch.out, 0, encoded(run, result));
    };
    ValueOf<R> a = read_fp12(gt, batch.in[1], false);
    switch (const u32 function = ProbeSettings::of(batch).function) {
      case 0: return give(gt.mul(a, read_fp12(gt, batch.in[2], false)));
      case 1: return give(gt.sqr(a));
      case 2: return give(gt.over_conjugate(gt.conjugate(a)));
      case 6: return give(gt.final_power(std::move(a)));
      default: return give(gt.frobenius(a, function - 2));
    }
  }
};

}  // namespace ecbatch::sm9
