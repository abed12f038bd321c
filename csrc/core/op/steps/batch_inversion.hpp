// Batch inversion, which is one inversion for many rows: Montgomery's trick as gather, apply and
// scatter (Xiong et al., "gECC", arXiv 2501.03245). It costs three products a row.
#pragma once

#include "core/op/runner/batch.hpp"

namespace ecbatch {

// Inverts a denominator of each row. Only running products are stored: the caller computes each
// denominator twice.
template <class Element>
class BatchInversion {
 public:
  template <class R>
  static BatchInversion from(R& run) {
    return {run.template scratch<Element>(), run.template group_scratch<Element>(),
            run.template group_scratch<Element>()};
  }

  // Multiplies up denominator(row) over the group. None may be zero.
  template <class F, class Denominator>
  EC_INLINE void gather(const F& field, RowGroup group, Denominator denominator) const {
    if (group.empty()) return;
    Element running{};
    group.each([&](u32 row) {
      const Element value = denominator(row);
      EC_ASSERT(!is_zero(value).vartime());
      if (row != group.first) before_.put(row, running);
      running = row == group.first ? value : field.mul(running, value);
    });
    totals_.put(group.first, running);
  }

  // Inverts each group's product.
  template <class R, class F>
  void apply(R& run, const F& field) const {
    run.invert_groups(field, totals_, products_);
  }

  // Calls finish(row, 1 / denominator), which returns the denominator.
  template <class F, class Finish>
  EC_INLINE void scatter(const F& field, RowGroup group, Finish finish) const {
    if (group.empty()) return;
    Element running = totals_.get(group.first);
    EC_ROLLED for (u32 row = group.last();; row -= group.step) {
      const bool first = row == group.first;
      const Element value = finish(row, first ? running : field.mul(running, before_.get(row)));
      if (first) return;
      running = field.mul(running, value);
    }
  }

 private:
  BatchInversion(Scratch<Element> before, Scratch<Element> totals, Scratch<Element> products)
      : before_(before), totals_(totals), products_(products) {}

  Scratch<Element> before_;  // the product of the denominators of the group's earlier rows
  Scratch<Element> totals_;
  Scratch<Element> products_;
};

// The stand-in for a denominator of zero.
template <class F>
EC_INLINE typename F::Element or_one(const F& field, const typename F::Element& value) {
  return select(is_zero(value), field.one(), value);
}

// Inverts a value of each row in place; zero stays zero.
template <class R, class F>
void invert(R& run, const F& field, Scratch<typename F::Element> values) {
  using Element = typename F::Element;
  const auto inversion = BatchInversion<Element>::from(run);
  run.each_group(EC_STAGE(RowGroup group) {
    inversion.gather(field, group, [&](u32 row) { return or_one(field, values.get(row)); });
  });
  inversion.apply(run, field);
  run.each_group(EC_STAGE(RowGroup group) {
    inversion.scatter(field, group, [&](u32 row, const Element& inverse) {
      const Element value = values.get(row);
      values.put(row, select(is_zero(value), value, inverse));
      return or_one(field, value);
    });
  });
}

}  // namespace ecbatch
