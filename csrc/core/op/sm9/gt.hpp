// Fp12 and its subgroup GT, a value a row.
#pragma once

#include "core/field/tower.hpp"
#include "core/op/sm9/values.hpp"

namespace ecbatch::sm9 {

// Few rows leave most of a GPU idle, and take as long as one thread's chain of products. So several
// threads can share each row. Only a call on public data may ask for that: the checks of constant
// time have few rows too, and must see the kernels of a large call.
enum class Threads : u8 { kOneARow, kSeveralIfFewRows };

// Gives stage(row, share) a thread for each of so many shares of each row.
template <class R, class Stage>
void each_share(R& run, u32 shares, Stage stage) {
  const u32 rows = run.rows();
  run.each_of(shares * rows, EC_STAGE(u32 thread) { stage(thread % rows, thread / rows); });
}

template <class R>
class Gt : public Values<R> {
 public:
  using V = ValueOf<R>;
  using Values<R>::run, Values<R>::fresh, Values<R>::frobenius, Values<R>::conjugate;

  // The pass that measures scratch has no rows. It has a thread a row, which takes the more.
  explicit Gt(R& its_run, Threads threads = Threads::kOneARow)
      : Values<R>(its_run, {6, {0, 1, 2, 3, 4, 5}}),
        shares_rows_(threads == Threads::kSeveralIfFewRows && its_run.rows() != 0 &&
                     its_run.rows() <= kFewRows) {}

  bool shares_rows() const { return R::kInLockstep && shares_rows_; }

  V one() { return this->ones(1); }

  V mul(const V& a, const V& b) {
    if (shares_rows()) return mul_by_terms(a, b, kAllPowers, false);
    V product = fresh();
    const ViewOf<R> out = product, left = a, right = b;
    run.each(EC_STAGE(u32 row) { tower::multiply(out[row], left[row], right[row]); });
    return product;
  }

  V sqr(const V& a) {
    V square = fresh();
    const ViewOf<R> out = square, x = a;
    if (shares_rows()) {
      const auto coefficient = EC_STAGE(u32 row, u32 i) {
        out[row].set(i, tower::square_coefficient(x[row], i));
      };
      each_share(run, 6, coefficient);
      return square;
    }
    run.each(EC_STAGE(u32 row) { tower::square(out[row], x[row]); });
    return square;
  }

  // a / conjugate(a), or zero for zero.
  V over_conjugate(const V& a) {
    const V inverse = fp6_inverse(mul(a, conjugate(a)));
    return mul_by_fp6(sqr(a), inverse, false);
  }

  // The power (p^12 - 1) / n, exactly. That is (p^6 - 1) (p^2 + 1), which leads to the cyclotomic
  // subgroup, times a cubic in p. The chain for that is from Scott et al., "On the final
  // exponentiation for calculating pairings on ordinary elliptic curves", Pairing 2009:
  //   y0 y1^2 y2^6 y3^12 y4^18 y5^30 y6^36.
  V final_power(V f) {
    f = over_conjugate(conjugate(f));
    f = mul(frobenius(f, 2), f);
    const V ft = power_t(f), ft2 = power_t(ft);
    V y6 = power_t(ft2);
    y6 = mul(frobenius(y6, 1), y6);
    // Most of the y are inverses. So these are the inverses of the paper's values, until the end.
    V t0 = mul(twice(y6), ft2);                // y6^2 y5
    t0 = mul(mul(frobenius(ft2, 1), ft), t0);  // y4
    V t1 = mul(frobenius(ft, 1), ft2);         // y3 y5
    t1 = mul(t1, t0);
    t0 = mul(frobenius(ft2, 8), t0);  // y2
    t1 = twice(mul(twice(t1), t0));
    t0 = twice(mul(t1, f));  // y1
    t1 = conjugate(mul(t1, t0));
    for (u32 times = 1; times <= 3; ++times) t1 = mul(frobenius(f, times), t1);  // y0
    return t1;
  }

  // The group law under the names that powers.hpp uses. Only in the cyclotomic subgroup.

  V add(const V& a, const V& b) { return mul(a, b); }

  V twice(const V& a, u32 times = 1) {
    // Below this, finding the first third again costs more than squaring it.
    constexpr u32 kLongRun = 8;
    V power = fresh();
    const ViewOf<R> out = power, x = a;
    if (shares_rows()) {
      const auto thirds = EC_STAGE(u32 row, u32 share) {
        if (share == 0) return tower::square_other_thirds(out[row], x[row], times);
        tower::square_first_third(out[row], x[row], times);
      };
      each_share(run, 2, thirds);
      return power;
    }
    run.each(EC_STAGE(u32 row) {
      tower::square_other_thirds(out[row], x[row], times);
      if (times < kLongRun) tower::square_first_third(out[row], x[row], times);
    });
    if (times >= kLongRun) restore_first_third(out);
    return power;
  }

  // A table holds x = a + b w as the h = b / (1 + a) for which x = over_conjugate(1 + h w). That is
  // half the size, and a third less work to multiply by (Rubin and Silverberg, "Torus-based
  // cryptography", CRYPTO 2003). Only -1 has no such h, and it is not in GT.
  static constexpr Entry kEntry{.first = 1, .step = 2, .count = 3, .ones = 1};

  V to_entries(const V& a) {
    V one_more = this->copy(a);
    const ViewOf<R> x = one_more;
    const Fp2Of<R> one = constants<R>().one;
    run.each(EC_STAGE(u32 row) { x[row].set(0, x[row][0] + one); });
    return mul_by_fp6(one_more, fp6_inverse(one_more), false);
  }

  V add_entry(const V& sum, const V& entry) { return mul_by_fp6(sum, entry, true); }
  V from_entries(const V& sum) { return over_conjugate(sum); }

  // x is in GT if and only if it is in the cyclotomic subgroup and
  //   x^(t + 1) (x^t)^p (x^t)^(p^2) = (x^(2 t))^(p^3)
  // (Dai, Lin, Zhao and Zhou, "Fast subgroup membership testings for G1, G2 and GT on
  // pairing-friendly curves", 2023): that exponent is a multiple of n, and prime to the cofactor.
  // Zero passes both tests.
  void require_member_or_zero(const V& x, const Column& blamed) {
    require_equal(mul(frobenius(x, 4), x), frobenius(x, 2), blamed);
    const V xt = power_t(x);
    const V left = mul(mul(mul(xt, x), frobenius(xt, 1)), frobenius(xt, 2));
    require_equal(left, frobenius(twice(xt), 3), blamed);
  }

  // The rest are steps. They are public because nvcc allows no stage in a private function.

  V power_t(const V& x) {
    struct Step {
      u32 squarings;
      int digit;
    };
    static constexpr Step kSteps[] = {{39, 1}, {3, 3}, {3, 1}, {5, -1}, {4, 3}, {4, 1}, {2, 1}};
    static_assert([] {
      u64 exponent = 3;
      for (const Step step : kSteps) exponent = (exponent << step.squarings) + step.digit;
      return 2 * exponent == kT;
    }());
    const V cube = mul(twice(x), x), inverse = conjugate(x);
    V power;
    for (const Step& step : kSteps) {
      power =
          mul(twice(&step == kSteps ? cube : power, step.squarings), step.digit == 3   ? cube
                                                                     : step.digit == 1 ? x
                                                                                       : inverse);
    }
    return twice(power);
  }

  // Multiplies by the even half of h, or by 1 plus its odd half.
  V mul_by_fp6(const V& a, const V& h, bool odd) {
    if (shares_rows()) return mul_by_terms(a, h, odd ? kEvenPowers << 1 : kEvenPowers, odd);
    V product = fresh();
    const ViewOf<R> out = product, x = a, half = h;
    run.each(EC_STAGE(u32 row) {
      tower::multiply_by_fp6(out[row], x[row], odd ? half[row].odd() : half[row], odd);
    });
    return product;
  }

  // Multiplies by the terms of b whose bits are set in `powers`, or by 1 plus them. Each
  // coefficient has a thread.
  V mul_by_terms(const V& a, const V& b, u32 powers, bool plus_one) {
    V product = fresh();
    const ViewOf<R> out = product, left = a, right = b;
    const auto coefficient = EC_STAGE(u32 row, u32 i) {
      const auto term = [&](u32 j) EC_INLINE_LAMBDA { return right[row][j]; };
      const Fp2Of<R> sum = tower::product_coefficient(left[row], i, powers, term);
      out[row].set(i, plus_one ? sum + left[row][i] : sum);
    };
    each_share(run, 6, coefficient);
    return product;
  }

  // Inverts in Fp6: only the even halves of the operand and the result count.
  V fp6_inverse(const V& a) {
    V inverse = fresh();
    const ViewOf<R> out = inverse, x = a;
    const FpOf<R>& fp = constants<R>().fp;
    const auto divisors = run.template scratch<ResidueOf<R>>();
    run.each(
        EC_STAGE(u32 row) { divisors.put(row, tower::scaled_fp6_inverse(fp, out[row], x[row])); });
    divide(run, out, 2, divisors);
    return inverse;
  }

  void restore_first_third(ViewOf<R> x) {
    const FpOf<R>& fp = constants<R>().fp;
    const auto divisors = run.template scratch<ResidueOf<R>>();
    run.each(EC_STAGE(u32 row) { divisors.put(row, tower::scaled_first_third(fp, x[row])); });
    divide(run, x, 3, divisors, 0);
  }

  void require_equal(ViewOf<R> a, ViewOf<R> b, Column blamed) {
    run.each(EC_STAGE(u32 row) {
      Mask same = Mask::from_bit(1);
      EC_ROLLED for (u32 i = 0; i < 6; ++i) same = same & is_equal(a[row][i], b[row][i]);
      blamed.require(same.declassify(Disclosure::kValidity), row, Cause::kNotInSubgroup);
    });
  }

 private:
  // Six threads for each of so many rows give every scheduler of an H100 one or two warps.
  static constexpr u32 kFewRows = 4096;
  static constexpr u32 kAllPowers = 0b111111, kEvenPowers = 0b010101;

  bool shares_rows_;
};

}  // namespace ecbatch::sm9
