// The probes that a test build adds to the suite of a Weierstrass curve.
#pragma once

#include "core/op/weierstrass/suite.hpp"
#include "testing/field_probes.hpp"
#include "testing/lanes_probing.hpp"

namespace ecbatch {

// Takes the arguments of the CurveSuite that it adds to.
template <class R, class Parameters, class Scheme, template <class, class> class... Others>
struct CurveProbes {
  static constexpr const char* kName = Parameters::kName;
  using C = Curve<Parameters, typename R::Word>;

  static OperationTable<R> operations() {
    OperationTable<R> all = {
        {"mod_p", mod_p},
        {"mod_n", mod_n},
        {"chain_mod_p", chain_mod_p},
        {"chain_mod_n", chain_mod_n},
        {"lane_field", lane_field},
    };
    if constexpr ((std::is_same_v<Others<R, C>, Mapping<R, C>> || ...)) {
      all.push_back({"map_to_curve", map_to_curve});
    }
    return all;
  }

  static void mod_p(R& run, const Batch& batch) {
    apply_field_function(run, field_of<C>(batch).fp, batch);
  }
  static void mod_n(R& run, const Batch& batch) {
    apply_field_function(run, curve_of<C>(batch).fn, batch);
  }
  static void chain_mod_p(R& run, const Batch& batch) { chain(run, field_of<C>(batch).fp, batch); }
  static void chain_mod_n(R& run, const Batch& batch) { chain(run, curve_of<C>(batch).fn, batch); }
  static void lane_field(R& run, const Batch& batch) {
    lanes::apply_lane_function<C>(run, field_of<C>(batch).fp, batch);
  }

  // hash_to_curve from what the messages expand to, so that tests can reach the cases that no hash
  // will give. It has no settings.
  static void map_to_curve(R& run, const Batch& batch) {
    const C& curve = curve_of<C>(batch);
    const Column column = batch.in[0];
    const u32 count = Mapping<R, C>::element_bytes(curve, batch) / 2;
    const auto words = run.template scratch<u32>(count);
    run.each(EC_STAGE(u32 row) {
      const Cell cell = column[row];
      const bool fits = column.require(cell.size == u64{4} * count, row, Cause::kLength);
      EC_ROLLED for (u32 i = 0; i < count; ++i) words.put(row, fits ? cell.word(u64{4} * i) : 0, i);
    });
    Mapping<R, C>::add_images(run, curve, batch, words);
  }
};

}  // namespace ecbatch
