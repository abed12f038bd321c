// Multiplication of a point that is seen once, in constant time. Its odd multiples are made first,
// and brought to affine form by a single inversion, which a runner shares among rows.
#pragma once

#include "core/curve/digits.hpp"
#include "core/field/field.hpp"

namespace ecbatch {

constexpr int kVariableWindow = 4;
constexpr u32 kOddMultiples = 1U << (kVariableWindow - 1);

// An odd multiple in Jacobian form, with the ratio of its z to that of the one before it.
template <class Element>
struct alignas(kAlignmentOf<Element>) ChainLink {
  Element x, y, z_ratio;
};

// Calls put(j, link) for (2 j + 1) p, and returns the z of the last. `p` must be finite.
template <u32 kCount = kOddMultiples, class C, class Put>
EC_INLINE typename C::Element chain_odd_multiples(const C& curve, const typename C::Point& p,
                                                  Put put) {
  const auto group = curve.group();
  const auto doubled = group.twice(group.to_jacobian(p));
  typename C::Point step{doubled.x, doubled.y};
  auto multiple = group.scale(p.x, p.y, doubled.z);
  auto z = doubled.z;
  put(0, {multiple.x, multiple.y, z});
  EC_ROLLED for (u32 j = 1; j < kCount; ++j) {
    const auto ratio = group.add_same_z(step, multiple);
    z = curve.fp.mul(z, ratio);
    put(j, {multiple.x, multiple.y, ratio});
  }
  return z;
}

// Fills the table from the links that get(j) returns and the inverse of the last z.
template <u32 kCount = kOddMultiples, class C, class Get, class Table>
EC_INLINE void normalize_odd_multiples(const C& curve, typename C::Element z_inverse, Get get,
                                       Table& table) {
  EC_ROLLED for (u32 j = kCount; j-- > 0;) {
    const auto link = get(j);
    table.put(j, curve.group().scale(link.x, link.y, z_inverse));
    z_inverse = curve.fp.mul(z_inverse, link.z_ratio);
  }
}

// k p for k < n, where table.select(j) is (2 j + 1) p. The order must not be short: see
// bitwise.hpp.
//
// Each addition joins an even multiple of p to an odd one, so their sum and difference are not
// zero. Before the last window these are at most n / 16 + 32 in size, so not zero mod n either:
// only the last addition can meet equal or opposite points.
//
// With the endomorphism, read a multiple as a pair (u, v). The sum and the difference have an odd
// coordinate, the one being added to, so they are not (0, 0). Before the last window both
// coordinates are below 2^125, while every other pair that means zero has one above 2^127. Only
// the two additions of the last window need care, and the second may start from infinity.
template <class C, class Table>
EC_INLINE typename C::Sum multiply_variable(const C& curve, const typename C::Int& k,
                                            const Table& table) {
  using Int = typename C::Int;
  using Digits = DigitStream<Int, kVariableWindow>;
  const int terms = int(windows_of<kVariableWindow>(curve.n_length.bits()));
  constexpr int kTermsAWindow = C::kHasGlv ? 2 : 1;
  const auto group = curve.group();

  const auto term = [&](const Digit& digit, [[maybe_unused]] bool times_lambda) {
    auto point = group.negate_if(digit.negative, table.select(digit.index));
    if constexpr (C::kHasGlv) {
      if (times_lambda) point.x = curve.fp.mul(point.x, curve.glv.beta);
    }
    return point;
  };

  Digits digits{};
  typename C::Projective sum{};
  int done = 0;
  if constexpr (C::kHasGlv) {
    const auto parts = curve.glv.split(k);
    const OddScalar<Int> u = OddScalar<Int>::from_signed(parts.u);
    const OddScalar<Int> v = OddScalar<Int>::from_signed(parts.v);
    digits = Digits::interleaving(u, v);
    sum = group.add_distinct(group.to_jacobian(term({0, u.is_negative()}, false)),
                             term({0, v.is_negative()}, true));
  } else {
    digits = Digits::of(OddScalar<Int>::congruent_to(k, curve.order()), u32(terms));
    sum = group.to_jacobian(term(digits.take_highest(), false));
    done = 1;
  }

  const auto in_loop = curve.template group_for_loops<Loop::kCrowded>();
  EC_ROLLED for (; done < terms; ++done) {
    if (done % kTermsAWindow == 0) {
      EC_ROLLED for (int i = 0; i < kVariableWindow; ++i) sum = in_loop.twice(sum);
    }
    if (done == terms - kTermsAWindow) break;
    sum = in_loop.add_distinct(sum, term(digits.take_highest(), done % 2 != 0));
  }
  EC_ASSERT(!sum.is_infinity().vartime());
  auto total = group.to_xyzz(sum);
  EC_ROLLED for (int i = 0; i < kTermsAWindow; ++i) {
    const auto last = term(digits.take_highest(), i != 0);
    total = C::kHasGlv ? group.add_complete(total, last) : group.add_finite(total, last);
  }
  return total;
}

}  // namespace ecbatch
