// The functions of lanes_probing.hpp on a vector type V. Each takes the widest bounds that it may.
#pragma once

#include "core/curve/curve.hpp"
#include "core/curve/edwards_curve.hpp"
#include "core/lanes/field.hpp"
#include "testing/lanes_probing.hpp"

namespace ecbatch::lanes {

template <class V, class C>
class FieldProbeOn final : public FieldProbe<C> {
  using Prime = typename Setting<C>::Prime;
  using F = LaneField<V, Prime>;
  template <Bounds kBounds>
  using Value = typename F::template Value<kBounds>;

 public:
  using Interface = FieldProbe<C>;
  using Vector = V;

  // test_lane_field.py has the same bounds.
  void apply(const Constants<Prime>& constants, LaneFunction function,
             const Pack<ProbeRow>& rows) const override {
    const F f(constants);
    const auto m = modulus_of<V>(constants);
    typename F::Modulus::Number limbs[4];
    EC_ROLLED for (u32 i = 0; i < 4; ++i) limbs[i] =
        load_words<V, F::N>(rows, ProbeRow::kLimbs * i);
    const Value<kFactorBounds> a(limbs[0], m), b(limbs[1], m);
    const Value<Bounds{0, 10 * kUnit, 2000}> u(limbs[0], m), v(limbs[1], m), w(limbs[2], m),
        x(limbs[3], m);
    const Value<Bounds{-31 * kUnit, 31 * kUnit, 2000}> widest(limbs[0], m);
    const typename F::Entry entry(limbs[0], m);

    switch (function) {
      case LaneFunction::kMul: return put(rows, f.mul(a, b));
      case LaneFunction::kSqr: return put(rows, f.sqr(a));
      case LaneFunction::kMulSub: return put(rows, f.mul_sub(u, v, w, x));
      case LaneFunction::kMulSubSqr: return put(rows, f.mul_sub_sqr(u, v, w));
      case LaneFunction::kHalf: return put(rows, f.half(widest));
      case LaneFunction::kToElement: return put(rows, typename F::Element(widest));
      case LaneFunction::kToEntry:
        return put(rows, within<kEntryBounds>(Value<Bounds{0, 31 * kUnit, 125}>(limbs[0], m)));
      case LaneFunction::kNegateIfOdd:
        return put(rows, f.negate_if(Masks<V>::if_bit(limbs[1][0], 0), entry));
      case LaneFunction::kLoad: return put(rows, f.load(rows));
      case LaneFunction::kStore: {
        Pack<u64> results;
        EC_UNROLL for (u32 i = 0; i < kLanes; ++i) results.row[i] = rows.row[i]->result;
        return f.store(results, 0, typename F::Element(limbs[0], m));
      }
      case LaneFunction::kIsZero:
        return V::store_pair(rows, 8 * kResult, is_zero(widest).bits(), V::all(0));
      case LaneFunction::kMulSmall:
        if constexpr (!F::Modulus::kIsMontgomery) put(rows, f.template mul_small<121665>(a));
        return;
      case LaneFunction::kMultiplyAdds: return multiply_adds(rows, limbs[0][0], limbs[0][1]);
    }
  }

 private:
  static constexpr u32 kResult = 4 * ProbeRow::kLimbs;

  EC_CALLED static void multiply_adds(const Pack<ProbeRow>& rows, V a, V b) {
    V chains[16];
    EC_UNROLL for (u32 i = 0; i < 16; ++i) chains[i] = a >> i;
    EC_ROLLED for (u32 round = 0; round < 1 << 16; ++round) {
      EC_UNROLL for (V& chain : chains) chain = chain.plus_low(a, b);
    }
    EC_UNROLL for (u32 i = 1; i < 16; ++i) chains[0] = chains[0] + chains[i];
    V::store_pair(rows, 8 * kResult, chains[0], V::all(0));
  }

  template <class M, Bounds kBounds>
  EC_INLINE static void put(const Pack<ProbeRow>& rows, const Bounded<M, kBounds>& value) {
    put(rows, value.limbs, kBounds);
  }

  EC_CALLED static void put(const Pack<ProbeRow>& rows, const Limbs<V, F::N>& limbs,
                            Bounds bounds) {
    constexpr u32 kAt = 8 * (kResult + ProbeRow::kLimbs);
    store_words(rows, kResult, limbs);
    V::store_pair(rows, kAt, V::all(u64(bounds.low)), V::all(u64(bounds.high)));
    V::store_pair(rows, kAt + 16, V::all(u64(bounds.limb)), V::all(0));
  }
};

}  // namespace ecbatch::lanes
