// The field of the lanes as tests reach it, from the portable side.
#pragma once

#include "core/op/steps/packs.hpp"
#include "testing/probe_settings.hpp"

namespace ecbatch::lanes {

// In the order of FUNCTIONS in test_lane_field.py.
enum class LaneFunction : u8 {
  kMul,
  kSqr,
  kMulSub,
  kMulSubSqr,
  kHalf,
  kToElement,
  kToEntry,
  kNegateIfOdd,
  kLoad,
  kStore,
  kIsZero,
  kMulSmall,
  kMultiplyAdds  // for benchmarks/lanes_limit.py
};

// Operands and the result are limbs, or the words of a residue, so that tests can put each at its
// bound. The result is followed by the Bounds of its type.
struct ProbeRow {
  static constexpr u32 kLimbs = 12;

  u64 operand[4][kLimbs];
  u64 result[kLimbs + 4];
};

template <class C>
class FieldProbe {
 public:
  virtual void apply(const Constants<typename Setting<C>::Prime>& constants, LaneFunction function,
                     const Pack<ProbeRow>& rows) const = 0;

 protected:
  ~FieldProbe() = default;
};

// The second operand is a ProbeRow's operands, as the host's words.
template <class C, class R>
void apply_lane_function(R& run, const typename C::Fp& fp, const Batch& batch) {
  if constexpr (!HasLanes<R>) {
    throw std::invalid_argument("this device has no lanes");
  } else {
    const FieldProbe<C>* probe = chosen<FieldProbe<C>>();
    if (probe == nullptr) throw std::invalid_argument("the lanes are not in use");
    const auto function = LaneFunction(ProbeSettings::of(batch).function);
    const Constants constants(fp);
    each_pack(0, run.rows(), [&](PackRows rows) {
      ProbeRow all[kLanes] = {};
      for (u32 i = 0; i < rows.count; ++i) {
        const Cell cell = batch.in[1][rows.first + i];
        u8* bytes = reinterpret_cast<u8*>(all[i].operand);
        for (u64 at = 0; at < std::min<u64>(cell.size, sizeof all[i].operand); ++at) {
          bytes[at] = cell.byte(at);
        }
      }
      probe->apply(constants, function, rows.in(all));
      for (u32 i = 0; i < rows.count; ++i) {
        const Cell cell = batch.out[rows.first + i];
        const u8* bytes = reinterpret_cast<const u8*>(all[i].result);
        for (u64 at = 0; at < std::min<u64>(cell.size, sizeof all[i].result); ++at) {
          cell.set_byte(at, bytes[at]);
        }
      }
    });
  }
}

}  // namespace ecbatch::lanes
