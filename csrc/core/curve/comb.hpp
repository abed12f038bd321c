// Multiplication by a signed comb (Lim and Lee, "More flexible exponentiation with
// precomputation", 1994; Hamburg, "Fast and compact elliptic-curve cryptography", 2012). Its shape
// is chosen at run time, so that a point's table can be as large as the point's rows pay for.
//
// Tooth i is 2^(spacing i) times the point, and each table has `teeth` of them in a row. An entry
// is the table's top tooth plus or minus each of the others, by the bits of its index. With the
// scalar as the signed bits of digits.hpp, a column is those that lie `spacing` apart. It takes one
// doubling, and an addition from each table.
#pragma once

#include "core/curve/digits.hpp"
#include "core/field/field.hpp"

namespace ecbatch {

struct CombShape {
  u8 teeth = 0;  // of each table; none if there is no comb
  u8 tables = 0;
  u8 spacing = 0;

  EC_INLINE constexpr u32 all_teeth() const { return u32(teeth) * tables; }
  EC_INLINE constexpr u32 entries() const { return (u32(tables) << teeth) / 2; }
  EC_INLINE constexpr u32 terms() const { return u32(tables) * spacing; }
  EC_INLINE constexpr u32 bits() const { return all_teeth() * spacing; }

  // Whether it serves an order of so many bits. The second bound keeps its digits within one limb
  // more than a scalar has. By the third, an entry and each sum on the way to it is a power of two
  // times an odd multiple below n, so that none is zero.
  constexpr bool fits(u32 order_bits) const {
    return bits() >= order_bits && bits() <= order_bits + 32 &&
           u32(spacing) * (teeth - 1) + 2 <= order_bits;
  }

  bool operator==(const CombShape&) const = default;
};

// Of the limbs that comb_limb() gives.
template <class Int>
constexpr u32 kCombLimbs = Int::kLimbs + 1;

// No comb has fewer than four teeth in a table.
template <class Int>
constexpr u32 kMostCombTerms = 32 * kCombLimbs<Int> / 4;

// Limb i of the scalar's signed bits, for a comb of that shape.
template <class Int>
EC_INLINE u32 comb_limb(const OddScalar<Int>& k, CombShape shape, u32 i) {
  const u32 top = shape.bits() - 1;
  const u32 limb = i < Int::kLimbs ? k.half.limb(int(i)) : k.is_negative().template as<u32>();
  return limb ^ (i == top / 32 ? 1U << top % 32 : 0);
}

// The digits of a comb, column by column from the highest. limbs(i) is comb_limb(). It is read at
// positions that depend on the shape alone.
template <class Limbs>
class CombDigits {
 public:
  EC_INLINE CombDigits(CombShape shape, Limbs limbs)
      : limbs_(limbs), shape_(shape), column_(shape.spacing - 1) {}

  EC_INLINE bool any_left() const { return column_ >= 0; }
  EC_INLINE bool is_last() const { return column_ == 0 && table_ + 1 == shape_.tables; }

  // Whether the sum is to be doubled before the next digit.
  EC_INLINE bool starts_column() const { return table_ == 0; }

  // Its index is among the entries of all tables.
  EC_INLINE Digit take() {
    u32 index = 0, negative = 0;
    take(index, negative);
    return {index, Mask(negative)};
  }

  // The same where a limb is a u32, or a vector of them with a row in each place. `negative` is all
  // ones or all zeros.
  template <class Word>
  EC_INLINE void take(Word& index, Word& negative) {
    const u32 teeth = shape_.teeth;
    u32 position = u32(column_) + shape_.spacing * teeth * table_;
    Word bits{};
    EC_ROLLED for (u32 i = 0; i < teeth; ++i, position += shape_.spacing) {
      bits |= (limbs_(position / 32) >> position % 32 & 1) << i;
    }
    negative = (bits >> (teeth - 1)) - 1;
    // A u32 may be of a secret scalar, and a Mask hides that it has just two values.
    if constexpr (sizeof(Word) == sizeof(u32)) negative = Mask(negative).as<u32>();
    index = table_ << (teeth - 1) | ((bits ^ negative) & ((1U << (teeth - 1)) - 1));
    if (++table_ == shape_.tables) {
      table_ = 0;
      --column_;
    }
  }

 private:
  Limbs limbs_;
  CombShape shape_;
  int column_;
  u32 table_ = 0;
};

template <class C, class Digits, class Entries>
EC_INLINE typename C::Point comb_term(const C& curve, Digits& digits, const Entries& entries) {
  const Digit digit = digits.take();
  return curve.group().negate_if(digit.negative, entries.select(digit.index));
}

// On a Weierstrass curve, for a public scalar. Whoever chooses it can make an addition meet equal
// or opposite points. The short formula then gives infinity, and the sum starts again.
template <class C, class Digits, class Entries>
EC_INLINE typename C::Sum multiply_comb_vartime(const C& curve, Digits digits,
                                                const Entries& entries) {
  const auto group = curve.group();
  const auto in_loop = curve.group_for_loops();
  Digits again = digits;
  // The first column has no doubling, and the largest combs have no other.
  auto column = group.to_xyzz(comb_term(curve, digits, entries));
  EC_ROLLED while (!digits.starts_column()) {
    column = in_loop.add_distinct(column, comb_term(curve, digits, entries));
  }
  if (!digits.any_left() && !column.is_infinity().vartime()) return column;

  auto sum = group.to_jacobian(column);
  EC_ROLLED while (digits.any_left() && !sum.is_infinity().vartime()) {
    if (digits.starts_column()) sum = in_loop.twice(sum);
    sum = in_loop.add_distinct(sum, comb_term(curve, digits, entries));
  }
  if (sum.is_infinity().vartime()) {
    EC_ROLLED while (again.any_left()) {
      if (again.starts_column()) sum = group.twice(sum);
      sum = group.add_vartime(sum, comb_term(curve, again, entries));
    }
  }
  return group.to_xyzz(sum);
}

// The one shape for secret scalars, below an order of 256 bits. Its entries are few enough to be
// selected in constant time.
constexpr CombShape kSecretComb{4, 1, 64};

// On a Weierstrass curve, in constant time if the entries are selected in constant time.
//
// In column c the doubled sum has an even multiple of each tooth, and the entry an odd one. So
// their sum and difference are odd, and they are below 2^(256 - c) in size, which is less than n
// except in the last column. Only there can the points be equal or opposite.
template <class C, class Digits, class Entries>
EC_INLINE typename C::Sum multiply_comb(const C& curve, Digits digits, const Entries& entries) {
  const auto group = curve.group();
  const auto in_loop = curve.template group_for_loops<Loop::kCrowded>();
  auto sum = group.to_jacobian(comb_term(curve, digits, entries));
  EC_ROLLED for (;;) {
    sum = in_loop.twice(sum);
    if (digits.is_last()) break;
    sum = in_loop.add_distinct(sum, comb_term(curve, digits, entries));
  }
  EC_ASSERT(!sum.is_infinity().vartime());
  return group.add_finite(group.to_xyzz(sum), comb_term(curve, digits, entries));
}

}  // namespace ecbatch
