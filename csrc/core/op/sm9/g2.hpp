// The twist and its subgroup G2, a point a row.
#pragma once

#include "core/curve/twist.hpp"
#include "core/op/sm9/values.hpp"

namespace ecbatch::sm9 {

// Where a line goes: three items of a Scratch, from `first` on.
template <class E>
struct Line {
  Scratch<E> terms{nullptr, 0};
  u32 first = 0;
  bool wanted = false;

  EC_INLINE E get(u32 row, twist::LineTerm term) const { return terms.get(row, first + term); }

  EC_INLINE auto setter(u32 row) const {
    return [this, row](twist::LineTerm term, const E& value)
               EC_INLINE_LAMBDA { terms.put(row, value, first + term); };
  }
};

template <class R>
using LineOf = Line<Fp2Of<R>>;

template <class R>
class G2 : public Values<R> {
 public:
  using V = ValueOf<R>;
  using Values<R>::run, Values<R>::fresh;

  // x / w^2, y / w^3 and z
  explicit G2(R& its_run) : Values<R>(its_run, {3, {10, 9, 0}}) {}

  V generator() {
    V points = this->ones(kEntry.ones);
    const ViewOf<R> out = points;
    const Fp2Of<R> x = constants<R>().p2_x, y = constants<R>().p2_y;
    run.each(EC_STAGE(u32 row) {
      out[row].set(twist::kX, x);
      out[row].set(twist::kY, y);
    });
    return points;
  }

  V add(const V& a, const V& b) {
    V sum = fresh();
    const ViewOf<R> out = sum, p = a, q = b;
    run.each(EC_STAGE(u32 row) { twist::add(out[row], p[row], q[row]); });
    return sum;
  }

  V twice(const V& a, u32 times = 1) {
    V multiple = twice_along(a, {});
    while (--times > 0) multiple = twice_along(multiple, {});
    return multiple;
  }

  V twice_along(const V& a, LineOf<R> tangent) {
    V doubled = fresh();
    const ViewOf<R> out = doubled, p = a;
    run.each(
        EC_STAGE(u32 row) { twist::twice(out[row], p[row], tangent.wanted, tangent.setter(row)); });
    return doubled;
  }

  // The second point must be affine.
  V add_along(const V& a, const V& b, LineOf<R> chord) {
    const ViewOf<R> p = a, q = b;
    if (chord.wanted) {
      run.each(EC_STAGE(u32 row) { twist::chord(p[row], q[row], chord.setter(row)); });
    }
    return add(a, b);
  }

  // With Z = 1, or (0, 1, 0) for infinity.
  V to_affine(const V& a) {
    V points = fresh();
    const ViewOf<R> out = points, p = a;
    const FpOf<R>& fp = constants<R>().fp;
    const auto divisors = run.template scratch<ResidueOf<R>>();
    run.each(EC_STAGE(u32 row) {
      const Fp2Of<R> z = p[row][twist::kZ];
      const Fp2Of<R> other = ecbatch::conjugate(z);
      EC_ROLLED for (u32 i = 0; i < 3; ++i) out[row].set(i, reduced(p[row][i] * other));
      divisors.put(row, norm(fp, z));
    });
    divide(run, out, 1, divisors, twist::kY);
    return points;
  }

  // For powers.hpp. A table holds x and y.
  static constexpr Entry kEntry{.first = 0, .step = 1, .count = 2, .ones = 1U << twist::kZ};

  V to_entries(const V& a) { return to_affine(a); }
  V add_entry(const V& sum, const V& entry) { return add(sum, entry); }
  V from_entries(V sum) { return sum; }
};

}  // namespace ecbatch::sm9
