// Multiplication on an Edwards curve, in constant time if the table selects in constant time. The
// loops compute in the form `f`, and take and give residues.
//
// The scalar k is odd, with |k| <= n, and is used as the integer that it is, so the point p may
// have any order that n divides. As in fixed_base.hpp and variable_base.hpp, each addition joins an
// odd multiple of p to an even one, and before the last window their difference is below n in size.
// So n divides the order of that difference too, and only the last addition has to be complete.
#pragma once

#include "core/curve/edwards_curve.hpp"
#include "core/curve/fixed_base.hpp"
#include "core/curve/variable_base.hpp"

namespace ecbatch::edwards {

template <class F, class Point>
EC_INLINE Affine<typename F::Element> from_residues(const F& f, const Point& p) {
  return {f.from_residue(p.x), f.from_residue(p.y)};
}

template <class C, class F>
EC_INLINE typename C::Sum to_residues(const F& f, const Projective<typename F::Element>& p) {
  return {f.to_residue(p.x), f.to_residue(p.y), f.to_residue(p.z)};
}

// The sum of all of the FixedTerms but the last.
template <class C, class F, class Terms>
EC_INLINE typename C::Sum sum_before_last(const F& f, Terms& terms) {
  const Group<F, C::Parameters::kA> group(f);
  auto sum = group.to_extended(from_residues(f, terms.take()));
  EC_ROLLED while (terms.left() > 1) sum =
      group.add_distinct(sum, from_residues(f, terms.take()), true);
  return to_residues<C>(f, sum);
}

// The signed entries for the windows of k, from the top, where table.select(j) is (2 j + 1) p.
template <class C, class Table>
class VariableTerms {
 public:
  static constexpr u32 kCount = windows_of<kVariableWindow>(C::Parameters::kNBits);

  EC_INLINE VariableTerms(const C& curve, const Table& table, const OddScalar<typename C::Int>& k)
      : curve_(curve), table_(table), digits_(Digits::of(k, kCount)) {}

  EC_INLINE typename C::Point take() {
    const Digit digit = digits_.take_highest();
    return curve_.group().negate_if(digit.negative, table_.select(digit.index));
  }

 private:
  using Digits = DigitStream<typename C::Int, kVariableWindow>;

  const C& curve_;
  const Table& table_;
  Digits digits_;
};

// k p, but for the last of the terms.
template <class C, class F, class Table>
EC_INLINE typename C::Sum horner_before_last(const F& f, VariableTerms<C, Table>& terms) {
  const Group<F, C::Parameters::kA> group(f);
  Extended<typename F::Element> sum{group.to_projective(from_residues(f, terms.take())), {}};
  EC_ROLLED for (u32 done = 1;; ++done) {
    EC_ROLLED for (int i = 1; i <= kVariableWindow; ++i) sum =
        group.twice(sum, i == kVariableWindow);
    if (done == terms.kCount - 1) return to_residues<C>(f, sum);
    sum = group.add_distinct(sum, from_residues(f, terms.take()), false);
  }
}

// Calls put(j, link) for (2 j + 1) p, and returns the product of their z. A link has its x and y
// times the z of all links before it, and its own z.
template <class C, class Put>
EC_INLINE typename C::Element chain_odd_multiples(const C& curve, const typename C::Point& p,
                                                  Put put) {
  const auto& f = curve.fp;
  auto multiple = curve.group().to_projective(p);
  const typename C::Sum step = curve.group().twice(multiple, false);
  auto before = f.one();
  put(0, {p.x, p.y, before});
  EC_ROLLED for (u32 j = 1; j < kOddMultiples; ++j) {
    multiple = curve.add(multiple, step);
    put(j, {f.mul(multiple.x, before), f.mul(multiple.y, before), multiple.z});
    before = f.mul(before, multiple.z);
  }
  return before;
}

// Fills the table from the links that get(j) returns, and the inverse of that product.
template <class C, class Get, class Table>
EC_INLINE void normalize_odd_multiples(const C& curve, typename C::Element inverse, Get get,
                                       Table& table) {
  EC_ROLLED for (u32 j = kOddMultiples; j-- > 0;) {
    const auto link = get(j);
    table.put(j, curve.to_affine({link.x, link.y}, inverse));
    inverse = curve.fp.mul(inverse, link.z_ratio);
  }
}

}  // namespace ecbatch::edwards
