// Miller's loop for the R-ate pairing, and the test for G2 that comes with it.
//
// The loop walks from a point Q of the twist to (6 t + 2) Q + F(Q) - F^2(Q), where F is Frobenius's
// map, and multiplies up the lines of its steps. One more step adds F^3(Q). The walk then ends at
// infinity if and only if Q is in G2, since the degree of that sum of maps is a multiple of n and
// is prime to the twist's cofactor.
#pragma once

#include <array>

#include "core/op/sm9/g2.hpp"
#include "core/op/sm9/gt.hpp"

namespace ecbatch::sm9 {

// A step doubles, or adds this power of F, where the sixth negates.
constexpr int kDoubling = -1;
constexpr u32 kLines = 77;

// From the non-adjacent form of 6 t + 2, which is that of 3 t + 1 and a zero.
constexpr std::array<int, kLines> kWalk = [] {
  std::array<int, kLines> steps{};
  u32 left = kLines;
  steps[--left] = 2 + 6;
  steps[--left] = 1;
  steps[--left] = kDoubling;
  // 3 t + 1 has 65 bits, and is odd.
  constexpr u64 kHalf = kT + kT / 2;
  static_assert(kT % 2 == 0 && kHalf % 2 == 1);
  steps[--left] = 6;
  steps[--left] = kDoubling;
  for (u64 rest = kHalf + 1; rest != 1; rest /= 2) {
    if (rest % 2 != 0) steps[--left] = rest % 4 == 1 ? 0 : 6;
    rest += rest % 4 == 3 ? 1 : 0;
    steps[--left] = kDoubling;
  }
  return steps;
}();
static_assert(kWalk[0] == kDoubling, "the steps must fill the array");

// Takes affine points. Line i goes to line_of(i), and then use(i) is called. Gives the end point.
template <class R, class LineOfStep, class Use>
ValueOf<R> walk(G2<R>& g2, const ValueOf<R>& q, LineOfStep line_of, Use use) {
  ValueOf<R> point;
  for (u32 i = 0; i < kLines; ++i) {
    if (kWalk[i] == kDoubling) {
      point = g2.twice_along(i == 0 ? q : point, line_of(i));
    } else {
      point = g2.add_along(point, g2.frobenius(q, kWalk[i]), line_of(i));
    }
    use(i);
  }
  return g2.add(point, g2.frobenius(q, 3));
}

template <class R>
void require_infinity(R& run, ViewOf<R> ends, Column blamed) {
  run.each(EC_STAGE(u32 row) {
    const Mask in_g2 = is_zero(ends[row][twist::kZ]);
    blamed.require(in_g2.declassify(Disclosure::kValidity), row, Cause::kNotInSubgroup);
  });
}

template <class R>
ValueOf<R> end_of_walk(G2<R>& g2, const ValueOf<R>& q) {
  return walk(g2, q, [](u32) { return LineOf<R>{}; }, [](u32) {});
}

template <class R>
void require_in_g2(G2<R>& g2, const ValueOf<R>& q, const Column& blamed) {
  require_infinity(g2.run, end_of_walk(g2, q), blamed);
}

// The product of a walk's lines at points of G1.
template <class R>
class LineProduct {
 public:
  LineProduct(Gt<R>& gt, Scratch<PointOf<R>> points) : gt_(gt), points_(points), f_(gt.one()) {}

  void take(u32 step, LineOf<R> line) {
    if (step != 0 && kWalk[step] == kDoubling) f_ = gt_.sqr(f_);
    ValueOf<R> product = gt_.fresh();
    const ViewOf<R> out = product, f = f_;
    const auto points = points_;
    const FpOf<R>& fp = constants<R>().fp;
    if (gt_.shares_rows()) {
      const auto coefficient = EC_STAGE(u32 row, u32 i) {
        constexpr u32 kPowers = 0b1101;
        const auto term = [&](u32 j) EC_INLINE_LAMBDA -> Fp2Of<R> {
          if (j == 0) return line.get(row, twist::kL0);
          if (j == 2) return scaled(fp, line.get(row, twist::kL2), points.get(row).x);
          return scaled(fp, line.get(row, twist::kL3), points.get(row).y);
        };
        out[row].set(i, tower::product_coefficient(f[row], i, kPowers, term));
      };
      each_share(gt_.run, 6, coefficient);
    } else {
      gt_.run.each(EC_STAGE(u32 row) {
        const auto l2 = scaled(fp, line.get(row, twist::kL2), points.get(row).x);
        const auto l3 = scaled(fp, line.get(row, twist::kL3), points.get(row).y);
        tower::multiply_by_line(out[row], f[row], line.get(row, twist::kL0), l2, l3);
      });
    }
    f_ = std::move(product);
  }

  ValueOf<R> pairing() { return gt_.final_power(std::move(f_)); }

 private:
  Gt<R>& gt_;
  Scratch<PointOf<R>> points_;
  ValueOf<R> f_;
};

template <class R>
struct Paired {
  ValueOf<R> value;  // of no use unless both points are finite, and the second is in G2
  ValueOf<R> end;    // of the walk
};

template <class R>
Paired<R> pair(Gt<R>& gt, G2<R>& g2, Scratch<PointOf<R>> p, const ValueOf<R>& q) {
  const LineOf<R> line{gt.run.template scratch<Fp2Of<R>>(3), 0, true};
  LineProduct<R> product(gt, p);
  ValueOf<R> end = walk(g2, q, [&](u32) { return line; }, [&](u32 i) { product.take(i, line); });
  return {product.pairing(), std::move(end)};
}

}  // namespace ecbatch::sm9
