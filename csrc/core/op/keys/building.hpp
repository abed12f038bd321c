// The tasks that build the combs of keys, on a curve of either model. Its Law has:
//
//   start(curve, point), twice(curve, it), tooth(curve, it)   a point on its way from tooth to
//   tooth sum_of(curve, point), add(curve, sum, point)              for points that are not equal
//   or
//                                                             opposite
//   affine(run, curve, sums)
#pragma once

#include "core/op/keys/census.hpp"

namespace ecbatch {

template <class Law, class R, class C>
void make_teeth(R& run, const C& curve, const Batch& batch, Scratch<typename C::Point> points) {
  const SharedKeys keys = *batch.keys;
  const Column status = batch.out;
  const u64 first = keys.first_key + run.first_row();
  run.each(EC_STAGE(u32 row) {
    const Comb comb = keys.combs[first + row];
    // No row takes the comb of a bad key, but the later tasks build it.
    const auto point =
        select(Mask::from_bit(status.is_good(row)), points.get(row), curve.generator);
    static_cast<typename C::Point*>(keys.points)[first + row] = point;
    auto* const teeth = static_cast<typename C::Sum*>(keys.teeth) + comb.first_tooth;
    auto running = Law::start(curve, point);
    // One loop, so that keys of different shapes double in step.
    EC_ROLLED for (u32 done = 0, gap = 0; done < comb.shape.all_teeth(); --gap) {
      if (gap == 0) {
        teeth[done++] = Law::tooth(curve, running);
        gap = comb.shape.spacing;
      }
      running = Law::twice(curve, running);
    }
  });
}

// It takes the place of the tooth's sum. A sum of Ed448 has 168 bytes, so every other one begins
// too early for the alignment of a point.
template <class C>
EC_INLINE typename C::Point& affine_tooth(const SharedKeys& keys, u64 index) {
  using Point = typename C::Point;
  constexpr u64 kSum = sizeof(typename C::Sum), kAlignment = alignof(Point);
  static_assert(sizeof(Point) + kAlignment <= kSum);
  const u64 gap = kSum % kAlignment == 0 ? 0 : (0 - index * kSum) % kAlignment;
  return *reinterpret_cast<Point*>(static_cast<u8*>(keys.teeth) + index * kSum + gap);
}

template <class Law, class R, class C>
void make_teeth_affine(R& run, const C& curve, const SharedKeys keys) {
  using Sum = typename C::Sum;
  const u64 first = run.first_row();
  const auto sums = run.template scratch<Sum>();
  run.each(EC_STAGE(u32 row) { sums.put(row, static_cast<const Sum*>(keys.teeth)[first + row]); });
  const auto points = Law::affine(run, curve, sums);
  run.each(EC_STAGE(u32 row) { affine_tooth<C>(keys, first + row) = points.get(row); });
}

// The last of the task's combs that does not begin after the entry.
EC_INLINE Comb comb_with_entry(const SharedKeys& keys, u32 entry) {
  u32 low = keys.first_key, high = keys.end_key;
  EC_ROLLED while (high - low > 1) {
    const u32 middle = (low + high) / 2;
    const bool after = keys.combs[middle].first_entry > entry;
    low = after ? low : middle;
    high = after ? middle : high;
  }
  return keys.combs[low];
}

template <class Law, class R, class C>
void make_entries(R& run, const C& curve, const SharedKeys keys) {
  const u64 first = run.first_row();
  const auto sums = run.template scratch<typename C::Sum>();
  run.each(EC_STAGE(u32 row) {
    const auto entry = u32(keys.combs[keys.first_key].first_entry + first + row);
    const Comb comb = comb_with_entry(keys, entry);
    const u32 index = entry - comb.first_entry, top = comb.shape.teeth - 1;
    const u32 lowest = comb.first_tooth + (index >> top) * comb.shape.teeth;
    auto sum = Law::sum_of(curve, affine_tooth<C>(keys, lowest + top));
    EC_ROLLED for (u32 i = top; i-- > 0;) {
      const Mask negative = ~Mask::from_bit(index >> i & 1);
      const auto tooth = curve.group().negate_if(negative, affine_tooth<C>(keys, lowest + i));
      sum = Law::add(curve, sum, tooth);
    }
    sums.put(row, sum);
  });
  const auto points = Law::affine(run, curve, sums);
  run.each(EC_STAGE(u32 row) {
    const u64 entry = keys.combs[keys.first_key].first_entry + first + row;
    static_cast<typename C::Point*>(keys.entries)[entry] = points.get(row);
  });
}

// The task of batch.keys. read(column) gives the points of keys, and marks the bad ones.
template <class Law, class R, class C, class Read>
void perform_key_task(R& run, const C& curve, const Batch& batch, Read read) {
  switch (batch.keys->task) {
    case KeyTask::kCount: return Census<R>::count(run, batch);
    case KeyTask::kTotal: return Census<R>::total(run, batch);
    case KeyTask::kTally: return Census<R>::tally(run, batch);
    case KeyTask::kAffine: return make_teeth_affine<Law>(run, curve, *batch.keys);
    case KeyTask::kEntries: return make_entries<Law>(run, curve, *batch.keys);
    case KeyTask::kTeeth: break;
  }
  const auto points = read(Census<R>::numbered_keys(run, batch));
  Census<R>::adopt_combs(run, batch);
  make_teeth<Law>(run, curve, batch, points);
}

// For KeyTask::kTeeth: keeps a value of each key.
template <class R, class T>
void keep_by_key(R& run, const SharedKeys& keys, Scratch<T> values, T* by_key) {
  const u64 first = keys.first_key + run.first_row();
  run.each(EC_STAGE(u32 row) { by_key[first + row] = values.get(row); });
}

}  // namespace ecbatch
