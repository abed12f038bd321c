// Steps that read and write SM9's values. Each is a run of 32-byte integers, the highest
// coefficient first. As in op/steps/reading.hpp, which rows are bad is public. A bad point gets a
// stand-in; the arithmetic of Fp12 and of the twist needs none, as it takes any value.
#pragma once

#include "core/op/sm9/g2.hpp"
#include "core/op/sm9/gt.hpp"
#include "core/op/steps/reading.hpp"

namespace ecbatch::sm9 {

constexpr u32 kIntBytes = 32;

// So many integers a row, as its items.
template <class R>
struct Encoded {
  Scratch<IntOf<R>> integers;
  u32 count = 1;
};

// The power of w whose coefficient comes at each place in the encoding of an element of Fp12.
EC_INLINE u32 power_at(u32 place) { return 2 - place / 2 + (place % 2 == 0 ? 3 : 0); }

// Whether the cell has the coordinates of a finite point, with or without 04 before them. They may
// still be off the curve.
template <class Int, int kCount>
EC_INLINE bool read_coordinates(const Column& column, u32 row, const Cell& cell, Infinity infinity,
                                Int (&integers)[kCount]) {
  const bool bare = cell.size == kCount * kIntBytes;
  if (!column.require(bare || cell.size == kCount * kIntBytes + 1, row, Cause::kLength)) {
    return false;
  }
  const u32 prefix = bare ? 0 : cell.byte(0);
  Mask zeros = Mask::if_zero(prefix), in_range = Mask::from_bit(1);
  EC_UNROLL for (int i = 0; i < kCount; ++i) {
    integers[i] = cell.integer<Int>(i * kIntBytes + (bare ? 0 : 1));
    zeros = zeros & is_zero(integers[i]);
    in_range = in_range & is_below(integers[i], Prime<typename Int::Word>::modulus());
  }
  if (zeros.declassify(Disclosure::kInfinity)) {
    column.require(infinity == Infinity::kAllowed, row, Cause::kInfinity);
    return false;
  }
  const bool known = bare || Mask::if_zero(prefix ^ 4).declassify(Disclosure::kValidity);
  return column.require(known, row, Cause::kEncoding) &&
         column.require(in_range.declassify(Disclosure::kValidity), row, Cause::kNotOnCurve);
}

// From byte `start` of each cell. The stand-in is infinity, or the generator if that is refused.
template <class R>
Scratch<PointOf<R>> read_g1(R& run, Column column, Infinity infinity, u32 start = 0) {
  const G1Of<R>& curve = the_curve<G1Of<R>>();
  const FpOf<R>& fp = curve.fp;
  const ResidueOf<R> b = curve.b;
  const PointOf<R> stand_in = infinity == Infinity::kAllowed ? PointOf<R>{} : curve.generator;
  const auto points = run.template scratch<PointOf<R>>();
  run.each(EC_STAGE(u32 row) {
    points.put(row, stand_in);
    IntOf<R> xy[2];
    if (!read_coordinates(column, row, column[row].part(start, ~u64{0}), infinity, xy)) return;
    const ResidueOf<R> x = fp.encode(xy[0]), y = fp.encode(xy[1]);
    const Mask on_curve = is_equal(fp.mul(y, y), fp.add(fp.mul(fp.mul(x, x), x), b));
    if (column.require(on_curve.declassify(Disclosure::kValidity), row, Cause::kNotOnCurve)) {
      points.put(row, {x, y});
    }
  });
  return points;
}

// Affine points of the twist, which may be outside G2. The stand-in is infinity.
template <class R>
ValueOf<R> read_twist(G2<R>& g2, Column column, Infinity infinity) {
  ValueOf<R> points = g2.ones(1U << twist::kY);
  const ViewOf<R> out = points;
  const FpOf<R>& fp = constants<R>().fp;
  const Fp2Of<R> b = constants<R>().twist_b, one = constants<R>().one;
  g2.run.each(EC_STAGE(u32 row) {
    IntOf<R> xy[4];
    if (!read_coordinates(column, row, column[row], infinity, xy)) return;
    const Fp2Of<R> x{fp.encode(xy[1]).value, fp.encode(xy[0]).value};
    const Fp2Of<R> y{fp.encode(xy[3]).value, fp.encode(xy[2]).value};
    const Mask on_curve = twist::is_on_curve(x, y, b);
    if (column.require(on_curve.declassify(Disclosure::kValidity), row, Cause::kNotOnCurve)) {
      out[row].set(twist::kX, x);
      out[row].set(twist::kY, y);
      out[row].set(twist::kZ, one);
    }
  });
  return points;
}

// Any elements. With `nonzero`, zero is bad, as no test for GT would find it so.
template <class R>
ValueOf<R> read_fp12(Gt<R>& gt, Column column, bool nonzero) {
  ValueOf<R> elements = gt.fresh();
  const ViewOf<R> out = elements;
  const FpOf<R>& fp = constants<R>().fp;
  gt.run.each(EC_STAGE(u32 row) {
    using Int = IntOf<R>;
    const Cell cell = column[row];
    const bool fits = column.require(cell.size == 12 * kIntBytes, row, Cause::kLength);
    Mask in_range = Mask::from_bit(1), zero = in_range;
    EC_ROLLED for (u32 place = 0; place < 6; ++place) {
      const Int c1 = fits ? cell.integer<Int>(2 * place * kIntBytes) : Int{};
      const Int c0 = fits ? cell.integer<Int>((2 * place + 1) * kIntBytes) : Int{};
      in_range = in_range & is_below(c0, fp.modulus()) & is_below(c1, fp.modulus());
      zero = zero & is_zero(c0) & is_zero(c1);
      out[row].set(power_at(place), {fp.encode(c0).value, fp.encode(c1).value});
    }
    column.require(in_range.declassify(Disclosure::kValidity), row, Cause::kRange);
    column.require(!nonzero || !zero.declassify(Disclosure::kValidity), row, Cause::kNotInSubgroup);
  });
  return elements;
}

template <class R>
Encoded<R> encoded(R& run, Scratch<PointOf<R>> points) {
  const FpOf<R>& fp = constants<R>().fp;
  const auto integers = run.template scratch<IntOf<R>>(2);
  run.each(EC_STAGE(u32 row) {
    const PointOf<R> point = points.get(row);
    integers.put(row, fp.decode(point.x), 0);
    integers.put(row, fp.decode(point.y), 1);
  });
  return {integers, 2};
}

// Elements of Fp12, or affine points of the twist.
template <class R>
Encoded<R> encoded(R& run, ViewOf<R> values) {
  const FpOf<R>& fp = constants<R>().fp;
  const bool is_point = values.shape.count == 3;
  const u32 places = is_point ? 2 : 6;
  const auto integers = run.template scratch<IntOf<R>>(2 * places);
  run.each(EC_STAGE(u32 row) {
    const Mask kept = is_point ? ~is_zero(values[row][twist::kZ]) : Mask::from_bit(1);
    EC_ROLLED for (u32 place = 0; place < places; ++place) {
      const Fp2Of<R> part = values[row][is_point ? place : power_at(place)];
      integers.put(row, fp.decode({part.c1}) & kept, 2 * place);
      integers.put(row, fp.decode({part.c0}) & kept, 2 * place + 1);
    }
  });
  return {integers, 2 * places};
}

// Into the result, from byte `start` on. Returns where they end.
template <class R>
u32 write(R& run, Column out, u32 start, Encoded<R> values) {
  run.each(EC_STAGE(u32 row) {
    EC_ROLLED for (u32 i = 0; i < values.count; ++i) {
      out[row].set_integer(start + i * kIntBytes, values.integers.get(row, i));
    }
  });
  return start + values.count * kIntBytes;
}

}  // namespace ecbatch::sm9
