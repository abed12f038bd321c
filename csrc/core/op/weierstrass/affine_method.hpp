// Multiplication by batched affine additions (Xiong et al., "gECC", arXiv 2501.03245). All rows
// take each step together and share its inversion, so an addition costs 5M + 1S.
//
// Both loops go from the lowest digit up, so the argument at multiply_fixed() holds for them: only
// the last addition can meet equal or opposite points. Each stage ends one step and begins the
// next. Only the tuned curves have this method.
#pragma once

#include "core/curve/fixed_base.hpp"
#include "core/op/weierstrass/affine.hpp"

namespace ecbatch {

// The digits of each row's scalar, for stages that need one at a time.
template <class Int>
class StoredDigits {
 public:
  template <class R>
  explicit StoredDigits(R& run) : limbs_(run.template scratch<u32>(Int::kLimbs + 1)) {}

  EC_INLINE void put(u32 row, const OddScalar<Int>& k) const {
    EC_UNROLL for (int i = 0; i < Int::kLimbs; ++i) limbs_.put(row, k.half.limb(i), i);
    limbs_.put(row, k.is_negative().template as<u32>(), Int::kLimbs);
  }

  template <int kWindow>
  EC_INLINE Digit get(u32 row, u32 window) const {
    const u32 bit = kWindow * window;
    u64 bits = limbs_.get(row, bit / 32);
    if (bit % 32 + kWindow > 32) bits |= u64(limbs_.get(row, bit / 32 + 1)) << 32;
    const bool last = window == windows_of<kWindow>(Int::kBits) - 1;
    return Digit::from_bits<kWindow>(u32(bits >> bit % 32) ^ (last ? 1U << (kWindow - 1) : 0));
  }

 private:
  Scratch<u32> limbs_;
};

// A stage of multiply_fixed_affine().
template <int kWindow, class Window, bool kKeepsTerms, class C>
struct FixedStep {
  static constexpr u32 kWindows = windows_of<kWindow>(C::Int::kBits);
  using Point = typename C::Point;
  using Element = typename C::Element;

  C curve;
  const Point* table;
  Scratch<typename C::Int> scalars;
  StoredDigits<typename C::Int> digits;
  Scratch<Point> sums, terms;
  BatchInversion<Element> inversion;
  u32 window = 0;

  EC_INLINE void operator()(RowGroup group) const {
    const auto fp = curve.fp.for_loops();
    const Window current{table + kEntries<kWindow> * window};
    if (window == 0) {
      group.each([&](u32 row) {
        digits.put(row, OddScalar<typename C::Int>::congruent_to(scalars.get(row), curve.order()));
        sums.put(row, term(current, window, row));
      });
    } else {
      inversion.scatter(fp, group, [&](u32 row, const Element& inverse) {
        const Point p = sums.get(row);
        const Point q = kKeepsTerms ? terms.get(row) : term(current, window, row);
        sums.put(row, curve.group_for_loops().add_distinct(p, q, inverse));
        return fp.sub(q.x, p.x);
      });
    }

    const Window next{table + kEntries<kWindow> * (window + 1)};
    if (window + 2 == kWindows) {
      group.each([&](u32 row) { terms.put(row, term(next, window + 1, row)); });
    } else {
      inversion.gather(fp, group, [&](u32 row) {
        const Point q = term(next, window + 1, row);
        if (kKeepsTerms) terms.put(row, q);
        return fp.sub(q.x, sums.get(row).x);
      });
    }
  }

  EC_INLINE Point term(const Window& entries, u32 position, u32 row) const {
    const Digit digit = digits.template get<kWindow>(row, position);
    return curve.group().negate_if(digit.negative, entries.select(digit.index));
  }
};

// Scalars below n times the base of a table, one addition a window. A CPU keeps each entry for the
// second half of its addition; a GPU is short of bandwidth, and selects it again.
template <int kWindow, class Window, class R, class C>
void multiply_fixed_affine(R& run, const C& curve, const typename C::Point* table,
                           Scratch<typename C::Int> scalars, PointSink<C> sink) {
  using Point = typename C::Point;
  using Step = FixedStep<kWindow, Window, !R::kInLockstep, C>;
  Step step{curve,
            table,
            scalars,
            StoredDigits<typename C::Int>(run),
            run.template scratch<Point>(),
            run.template scratch<Point>(),
            BatchInversion<typename C::Element>::from(run)};
  for (; step.window + 1 < Step::kWindows; ++step.window) {
    if (step.window != 0) step.inversion.apply(run, curve.fp);
    if constexpr (std::is_same_v<Window, PublicWindow<Point>>) {
      run.each_group(step);
    } else {
      run.each_group_selecting(step);
    }
  }
  add_points(run, curve, step.sums, step.terms, sink);
}

// Scalars below n times any points, one bit a step. The addition of a bit's power of the point and
// the doubling of that power share one denominator. Infinity is multiplied as 0 G. Uses up
// `points`.
template <class R, class C>
void multiply_points_affine(R& run, const C& curve, Scratch<typename C::Int> scalars,
                            Scratch<typename C::Point> points, PointSink<C> sink) {
  using Int = typename C::Int;
  using Element = typename C::Element;
  constexpr u32 kLast = Int::kBits - 1;
  const StoredDigits<Int> digits(run);
  const auto sums = run.template scratch<typename C::Point>();
  const auto powers = points;

  run.each(EC_STAGE(u32 row) {
    const auto point = powers.get(row);
    const auto finite = select(point.is_infinity(), curve.generator, point);
    digits.put(
        row, OddScalar<Int>::congruent_to(scalars.get(row) & ~point.is_infinity(), curve.order()));
    sums.put(row, curve.group().negate_if(digits.template get<1>(row, 0).negative, finite));
    powers.put(row, finite);
  });
  add_points(run, curve, powers, powers, PointSink<C>(powers));

  const auto inversion = BatchInversion<Element>::from(run);
  for (u32 bit = 0; bit < kLast; ++bit) {
    if (bit != 0) inversion.apply(run, curve.fp);
    run.each_group(EC_STAGE(RowGroup group) {
      const auto fp = curve.fp.template for_loops<Loop::kCrowded>();
      const auto law = curve.template group_for_loops<Loop::kCrowded>();
      const auto signed_power = [&](u32 row, u32 position, const typename C::Point& power) {
        return law.negate_if(digits.template get<1>(row, position).negative, power);
      };
      if (bit != 0) {
        inversion.scatter(fp, group, [&](u32 row, const Element& inverse) {
          const auto sum = sums.get(row), power = powers.get(row);
          const Element dx = fp.sub(power.x, sum.x);
          sums.put(row,
                   law.add_distinct(sum, signed_power(row, bit, power), fp.mul(inverse, power.y)));
          powers.put(row, law.twice(power, fp.mul(inverse, dx)));
          return fp.mul(dx, power.y);
        });
      }
      if (bit + 1 == kLast) {
        group.each([&](u32 row) { powers.put(row, signed_power(row, kLast, powers.get(row))); });
      } else {
        inversion.gather(fp, group, [&](u32 row) {
          const auto power = powers.get(row);
          return fp.mul(fp.sub(power.x, sums.get(row).x), power.y);
        });
      }
    });
  }
  add_points(run, curve, sums, powers, sink);
}

}  // namespace ecbatch
