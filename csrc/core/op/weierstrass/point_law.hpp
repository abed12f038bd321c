// The points of a curve, as the steps of buckets.hpp and summing.hpp add them.
#pragma once

#include "core/op/weierstrass/summing.hpp"

namespace ecbatch {

// Every addition is complete, and constant time.
template <class C>
struct PointLaw {
  using Term = typename C::Point;
  using Total = typename C::Sum;

  static constexpr bool kIsLong = C::Int::kBits > 448;  // for a GPU thread's registers

  C curve;

  EC_INLINE Total add_term(const Total& total, const Term& term) const {
    if (term.is_infinity().declassify(Disclosure::kInfinity)) return total;
    return add_finite_term(total, term);
  }

  EC_INLINE Total add_finite_term(const Total& total, const Term& term) const {
    if constexpr (kIsLong) {
      return curve.group().add_complete_lean(total, term);
    } else {
      return curve.template group_for_loops<Loop::kCrowded>().add_complete(total, term);
    }
  }

  EC_INLINE Total add(const Total& p, const Total& q) const {
    return curve.group().add_loaded([&] { return p; }, [&] { return q; });
  }

  EC_INLINE void add_into(Scratch<Total> values, u32 lower, u32 upper) const {
    const auto loader = [&](u32 at) {
      return [&values, at] {
        // Otherwise both points would be loaded once, and then kept in registers.
        if constexpr (kIsLong) asm volatile("" : : : "memory");
        return values.get(at);
      };
    };
    values.put(lower, curve.group().add_loaded(loader(lower), loader(upper)));
  }

  // Multiplies a value by 2^bits.
  EC_INLINE void shift(Scratch<Total> values, u32 at, u32 bits) const {
    const auto group = curve.group();
    auto point = group.to_jacobian(values.get(at));
    EC_ROLLED for (u32 bit = 0; bit < bits; ++bit) point = curve.group_for_loops().twice(point);
    values.put(at, group.to_xyzz(point));
  }

  EC_INLINE Term negate_if(bool negated, const Term& term) const {
    return {term.x, select(Mask::from_bit(negated), curve.fp.neg(term.y), term.y)};
  }

  // A partial sum is its four coordinates as integers, which every device reads alike.

  EC_INLINE u32 width() const { return 4 * curve.p_length.bytes(); }

  EC_INLINE void write(const Cell& cell, const Total& total) const {
    const u32 bytes = curve.p_length.bytes();
    cell.set_integer(0, bytes, curve.fp.decode(total.x));
    cell.set_integer(bytes, bytes, curve.fp.decode(total.y));
    cell.set_integer(2 * bytes, bytes, curve.fp.decode(total.zz));
    cell.set_integer(3 * bytes, bytes, curve.fp.decode(total.zzz));
  }

  EC_INLINE Total read(const Cell& cell) const {
    return {coordinate(cell, 0), coordinate(cell, 1), coordinate(cell, 2), coordinate(cell, 3)};
  }

  EC_INLINE typename C::Element coordinate(const Cell& cell, u32 place) const {
    const u32 bytes = curve.p_length.bytes();
    return curve.fp.encode(cell.integer<typename C::Int>(place * bytes, bytes));
  }
};

// Horner's rule, from the value at `top` down to the first, for `count` sums that are `stride`
// apart.
struct HornerSteps {
  u32 top;
  u32 gap;  // to the next value; if zero, that is at half the place
  u32 bits, count, stride;

  EC_INLINE u32 below(u32 upper) const { return gap != 0 ? upper - gap : upper / 2; }

  // Where places are halved, the last two values have the same weight.
  EC_INLINE u32 bits_at(u32 upper) const { return gap == 0 && upper == 1 ? 0 : bits; }
};

// On a GPU a stage may have to wait for another chunk's long kernel, so all steps make one where a
// thread has the registers.
template <class R, class C>
void apply_horner(R& run, PointLaw<C> law, Scratch<typename C::Sum> values, HornerSteps steps) {
  if constexpr (PointLaw<C>::kIsLong) {
    for (u32 upper = steps.top; upper > 0; upper = steps.below(upper)) {
      run.each_of(
          steps.count,
          EC_STAGE(u32 i) { law.shift(values, i * steps.stride + upper, steps.bits_at(upper)); });
      add_pairs(run, law, values, {steps.below(upper), upper, steps.count, steps.stride});
    }
  } else {
    run.each_of(
        steps.count, EC_STAGE(u32 i) {
          const u32 first = i * steps.stride;
          EC_ROLLED for (u32 upper = steps.top; upper > 0; upper = steps.below(upper)) {
            law.shift(values, first + upper, steps.bits_at(upper));
            law.add_into(values, first + steps.below(upper), first + upper);
          }
        });
  }
}

// `count` windows of `bits` bits, whose values are `stride` apart, for each of so many sums in
// turn.
struct WindowLayout {
  u32 count, stride, bits, sums = 1;
};

// Leaves in each sum's first value that of window w times 2^(w * bits), added up.
template <class R, class C>
void join_windows(R& run, const PointLaw<C>& law, Scratch<typename C::Sum> values,
                  WindowLayout windows) {
  apply_horner(run, law, values,
               {.top = (windows.count - 1) * windows.stride,
                .gap = windows.stride,
                .bits = windows.bits,
                .count = windows.sums,
                .stride = windows.count * windows.stride});
}

}  // namespace ecbatch
