// What the steps that run in the lanes have in common. A step asks for its curve's loops, and runs
// its scalar stages if there are none:
//
//   if constexpr (HasLanes<R>) {
//     if (const auto* loops = loops_for<C>(run)) return ...;
//   }
#pragma once

#include <algorithm>
#include <memory>
#include <optional>

#include "core/curve/fixed_base.hpp"
#include "core/lanes/loops.hpp"
#include "core/op/runner/batch.hpp"

namespace ecbatch {

template <class R>
concept HasLanes = R::kHasLanes;

// Null if the processor has no lanes, or for a single row. A pack takes about as long as one and a
// half rows of scalar code. The answer is the same in the pass that measures the scratch.
template <class C, HasLanes R>
const lanes::Loops<C>* loops_for(R& run) {
  const auto* loops = run.most_rows() >= 2 ? lanes::chosen<lanes::Loops<C>>() : nullptr;
  if (loops != nullptr) run.will_use_stack(lanes::Loops<C>::kStackBytes);
  return loops;
}

// Up to eight rows. The spare lanes of a short pack repeat its last row.
struct PackRows {
  u32 first, count;

  u32 row(u32 lane) const { return first + std::min(lane, count - 1); }

  template <class T>
  lanes::Pack<T> of(Scratch<T> values, u32 item = 0) const {
    lanes::Pack<T> pack;
    for (u32 lane = 0; lane < lanes::kLanes; ++lane) pack.row[lane] = &values.at(row(lane), item);
    return pack;
  }

  // Of an array with a value for each of these rows alone.
  template <class T>
  lanes::Pack<T> in(T* values) const {
    lanes::Pack<T> pack;
    for (u32 lane = 0; lane < lanes::kLanes; ++lane) pack.row[lane] = values + row(lane) - first;
    return pack;
  }
};

// Calls visit(rows) for the packs of the rows from `first` to `end`. A hash and a fixed
// point's loop take more than eight at once.
template <u32 kRows = lanes::kLanes, class Visit>
void each_pack(u32 first, u32 end, Visit visit) {
  for (; first < end; first += kRows) visit(PackRows{first, std::min(kRows, end - first)});
}

// Working space for the loops, which is wiped with the rest of the scratch.
template <class R>
lanes::Line* scratch_lines(R& run, u32 count) {
  std::size_t bytes = (count + 1) * sizeof(lanes::Line);
  void* start = run.with_rows(1, [&] { return run.template scratch<u8>(u32(bytes)); }).data();
  if (start == nullptr) return nullptr;
  return static_cast<lanes::Line*>(
      std::align(alignof(lanes::Line), count * sizeof(lanes::Line), start, bytes));
}

// Calls put(row, sum) with each scalar below n times the base of a table for secrets. Inlined, its
// arrays would push the caller's scalar code below the part of the stack that is wiped.
template <class R, class C, class Put>
__attribute__((noinline)) void multiply_base_in_lanes(R& run, const lanes::Loops<C>& loops,
                                                      const C& curve,
                                                      const typename C::Point* table,
                                                      Scratch<typename C::Int> scalars, Put put) {
  using Odd = OddScalar<typename C::Int>;
  constexpr u32 kAtOnce = lanes::kFixedPacks * lanes::kLanes;
  const lanes::Setting<C> setting{curve};
  each_pack<kAtOnce>(0, run.rows(), [&](PackRows rows) {
    Odd odd[kAtOnce];
    typename C::Sum sums[kAtOnce];
    for (u32 i = 0; i < rows.count; ++i) {
      odd[i] = Odd::congruent_to(scalars.get(rows.first + i), curve.order());
    }
    lanes::Pack<const Odd> odd_packs[lanes::kFixedPacks];
    lanes::Pack<typename C::Sum> sum_packs[lanes::kFixedPacks];
    u32 count = 0;
    each_pack(0, rows.count, [&](PackRows pack) {
      odd_packs[count] = pack.in(odd + pack.first);
      sum_packs[count++] = pack.in(sums + pack.first);
    });
    loops.multiply_fixed(setting, table, odd_packs, sum_packs, count);
    for (u32 i = 0; i < rows.count; ++i) put(rows.first + i, sums[i]);
  });
}

// The entries that the loops are to add up for a pack, at most kMost for each row.
template <class Point, u32 kMost>
class EntryList {
 public:
  // Also fetches it into the cache, while the others are found.
  void set(u32 position, u32 lane, const Point* entry, Mask negated) {
    EC_ASSERT(position < kMost);
    entries_[position].points.row[lane] = entry;
    entries_[position].negated[lane] = negated.as<u64>();
    __builtin_prefetch(entry);
  }

  // The terms of a public scalar in a table of curve/fixed_base.hpp.
  template <int kWindow, class Int>
  void set_windows(u32 lane, const Point* table, OddScalar<Int> scalar, u32 windows) {
    for (u32 i = 0; i < windows; ++i) {
      const Digit digit = scalar.template take_lowest<kWindow>(i + 1 == windows);
      set(i, lane, table + kEntries<kWindow> * i + digit.index, digit.negative);
    }
  }

  const lanes::Entries<Point>* data() const { return entries_; }

 private:
  lanes::Entries<Point> entries_[kMost];
};

// Sets powers[row] to base(row)^exponent for each row that has a base, and tells which have.
template <class R, class C, class Base>
Scratch<u8> raise_in_lanes(R& run, const lanes::Loops<C>& loops, const typename C::Fp& fp,
                           const typename C::Int& exponent, Base base,
                           Scratch<typename C::Element> powers) {
  using Element = typename C::Element;
  constexpr u32 kAtOnce = 2 * lanes::kLanes;
  const auto raised = run.template scratch<u8>();
  lanes::Line* work = scratch_lines(run, loops.kPowerLines);
  const lanes::Constants constants(fp);
  lanes::Pack<Element> packs[2];
  u32 waiting = 0;
  run.each([&](u32 row) {
    const std::optional<Element> value = base(row);
    raised.put(row, value.has_value());
    if (value) {
      powers.put(row, *value);
      // Until later rows take them, the lanes after it repeat this one.
      auto& pack = packs[waiting / lanes::kLanes].row;
      std::fill(pack + waiting++ % lanes::kLanes, std::end(pack), &powers.at(row));
    }
    if (waiting == kAtOnce || (waiting != 0 && row + 1 == run.rows())) {
      loops.power(constants, exponent, packs, waiting > lanes::kLanes ? 2 : 1, work);
      waiting = 0;
    }
  });
  return raised;
}

// Runs a stage that spends its time on one power with a public exponent, as a square root does.
// With lanes, that is made first: base(row) gives what to raise, or nothing, and the stage is
// called with a pointer to the power after the row. Otherwise it has to make its own.
template <class C, class R, class Base, class Stage>
void each_with_power(R& run, [[maybe_unused]] const typename C::Fp& fp,
                     [[maybe_unused]] const typename C::Int& exponent, [[maybe_unused]] Base base,
                     const Stage& stage) {
  if constexpr (HasLanes<R>) {
    if (const auto* loops = loops_for<C>(run)) {
      const auto powers = run.template scratch<typename C::Element>();
      const auto raised = raise_in_lanes<R, C>(run, *loops, fp, exponent, base, powers);
      return run.each([&](u32 row) { stage(row, raised.get(row) ? &powers.get(row) : nullptr); });
    }
  }
  run.each(stage);
}

}  // namespace ecbatch
