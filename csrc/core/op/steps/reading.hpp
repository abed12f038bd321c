// Steps that read and validate operands. Which rows are bad is public; the value of a secret is
// not. A bad row gets a stand-in that every later step can take.
#pragma once

#include <algorithm>

#include "core/curve/curve.hpp"
#include "core/op/runner/batch.hpp"
#include "core/op/steps/packs.hpp"
#include "core/scheme/der.hpp"

namespace ecbatch {

// Zero, unless the row has that many bytes; of more than an Int holds, the leading bits. In limb
// form the value may be larger than those bytes can be.
template <class Int>
EC_INLINE Int read_integer(const Column& column, u32 row, u32 bytes = Int::kBytes) {
  const Cell cell = column[row];
  const u32 room = cell.room_for(bytes);
  const bool fits = column.require(cell.size == room, row, Cause::kLength);
  return fits ? cell.integer<Int>(0, room) : Int{};
}

// Any value of that many bytes.
template <class Int, class R>
Scratch<Int> read_integers(R& run, u32 bytes, Column column) {
  const auto integers = run.template scratch<Int>();
  run.each(EC_STAGE(u32 row) { integers.put(row, read_integer<Int>(column, row, bytes)); });
  return integers;
}

template <class Int, class R>
Scratch<Int> read_leftmost_bits(R& run, u32 bytes, AnyLength length, Column column) {
  const auto integers = run.template scratch<Int>();
  const u32 kept = std::min(bytes, 4 * length.limbs());
  run.each(EC_STAGE(u32 row) {
    const Cell cell = column[row];
    const bool fits = column.require(cell.size == bytes, row, Cause::kLength);
    const Int string = fits ? cell.integer<Int>(cell.limbs ? bytes - kept : 0, kept) : Int{};
    integers.put(row, leftmost_bits(string, kept / 4, length));
  });
  return integers;
}

// Of each digest, which has whole limbs, as many leading bits as the order has.
template <class Int, class R, class Length>
Scratch<Int> read_digests(R& run, u32 bytes, Length length, Column column) {
  if constexpr (Length::kFull) {
    return read_integers<Int>(run, bytes, column);
  } else {
    return read_leftmost_bits<Int>(run, bytes, length, column);
  }
}

// Any value of as many bytes as n has, mod n.
template <class Fn, class Length>
EC_INLINE typename Fn::Int read_scalar(const Fn& fn, Length length, const Column& column, u32 row) {
  using Int = typename Fn::Int;
  const Int value = read_integer<Int>(column, row, length.bytes());
  if constexpr (Length::kFull) {
    return unscaled(fn, value).value;
  } else {
    // Only the limb form has room for more.
    const Cell cell = column[row];
    if (cell.limbs && length.bytes() % 4 != 0 && column.is_good(row)) {
      const u32 top = cell.integer<Uint<u32, 1>>(length.bytes() / 4 * 4)[0];
      const Mask fits = Mask::if_zero(top >> length.bytes() % 4 * 8);
      column.require(fits.declassify(Disclosure::kValidity), row, Cause::kRange);
    }
    return fn.decode(fn.encode(value));
  }
}

template <class R, class C>
Scratch<typename C::Int> read_scalars(R& run, const C& curve, Column column) {
  using Int = typename C::Int;
  const auto scalars = run.template scratch<Int>();
  const auto& fn = curve.fn;
  const auto length = curve.n_length;
  run.each(EC_STAGE(u32 row) { scalars.put(row, read_scalar(fn, length, column, row)); });
  return scalars;
}

// Keys and nonces: in [1, bound).
template <class R, class Int, class Length = FullLength<Int>>
Scratch<Int> read_secrets(R& run, Int bound, Column column, Length length = {}) {
  const auto secrets = run.template scratch<Int>();
  run.each(EC_STAGE(u32 row) {
    const Int value = read_integer<Int>(column, row, length.bytes());
    const Mask in_range = is_positive_below(value, bound);
    column.require(in_range.declassify(Disclosure::kValidity), row, Cause::kRange);
    secrets.put(row, select(in_range, value, Int{{1}}));
  });
  return secrets;
}

// An unusable nonce makes its row bad if the caller gave it. If it was drawn, the row is run again.
class NonceCheck {
 public:
  NonceCheck(const Column& given, const Column& out)
      : blamed_(given.present ? given : out), given_(given.present) {}

  EC_INLINE void require(Mask usable, u32 row) const {
    blamed_.require(usable.declassify(Disclosure::kRejection), row,
                    given_ ? Cause::kUnusableNonce : Cause::kRetry);
  }

 private:
  Column blamed_;
  bool given_;
};

// The stand-in is r = s = 1. `trailing` bytes follow a raw signature.
template <class R, class Int, class Length>
Scratch<Signature<Int>> read_signatures(R& run, Int n, Length length, bool is_der, Column column,
                                        u32 trailing = 0) {
  const auto signatures = run.template scratch<Signature<Int>>();
  run.each(EC_STAGE(u32 row) {
    const Cell cell = column[row];
    const u32 room = cell.room_for(length.bytes());
    Signature<Int> signature{};
    if (is_der) {
      column.require(der::read_vartime(cell, length.bytes(), signature), row, Cause::kEncoding);
    } else if (column.require(cell.size == 2 * room + trailing, row, Cause::kLength)) {
      signature = {cell.integer<Int>(0, room), cell.integer<Int>(room, room)};
    }
    const bool in_range = column.require(signature.in_range(n).vartime(), row, Cause::kRange);
    signatures.put(row, in_range ? signature : Signature<Int>{{{1}}, {{1}}});
  });
  return signatures;
}

enum class Infinity : u8 { kRefused, kAllowed };

// x || y, 04 || x || y or 02 || x, 03 || x, told apart by length; all zeros is infinity, which is
// also the stand-in. `power` is for solve_y().
template <class C>
EC_INLINE typename C::Point read_point(const C& curve, const Column& column, u32 row,
                                       Infinity infinity,
                                       const typename C::Element* power = nullptr) {
  using Int = typename C::Int;
  const Cell cell = column[row];
  const u32 room = cell.room_for(curve.p_length.bytes());
  const bool bare = cell.size == 2 * room;
  // A coordinate of one byte has no compressed form: the two lengths are the same.
  const bool compressed = cell.size == room + 1 && !bare;
  if (!column.require(bare || compressed || cell.size == 2 * room + 1, row, Cause::kLength)) {
    return {};
  }

  const u32 start = bare ? 0 : 1;
  const u32 prefix = bare ? 0 : cell.byte(0);
  Coordinates<Int> xy{cell.integer<Int>(start, room),
                      compressed ? Int{} : cell.integer<Int>(start + room, room)};
  if ((Mask::if_zero(prefix) & is_zero(xy.x) & is_zero(xy.y)).declassify(Disclosure::kInfinity)) {
    column.require(infinity == Infinity::kAllowed, row, Cause::kInfinity);
    return {};
  }
  // The low bit of 02 and 03 is part of the point, which may be secret.
  const u32 stray = compressed ? (prefix | 1) ^ 3 : prefix ^ 4;
  const bool known = bare || Mask::if_zero(stray).declassify(Disclosure::kValidity);
  if (!column.require(known, row, Cause::kEncoding)) return {};

  if (compressed) xy.y = curve.solve_y(xy.x, Mask::from_bit(prefix & 1U), power);
  typename C::Point point;
  const bool on_curve = curve.from_coordinates(xy, point).declassify(Disclosure::kValidity);
  return column.require(on_curve, row, Cause::kNotOnCurve) ? point : typename C::Point{};
}

// Runs a stage that may call solve_y() on x(row), as each_with_power() does. x(row) is nothing if
// it will not.
template <class R, class C, class X, class Stage>
void each_solving_y(R& run, const C& curve, X x, const Stage& stage) {
  const auto base = [&](auto row) -> std::optional<typename C::Element> {
    const std::optional<typename C::Int> given = x(row);
    return given ? std::optional(curve.y_squared(*given)) : std::nullopt;
  };
  each_with_power<C>(run, curve.fp, curve.roots.exponent(curve.fp), base, stage);
}

template <class R, class C>
Scratch<typename C::Point> read_points(R& run, const C& curve, Column column, Infinity infinity) {
  const auto points = run.template scratch<typename C::Point>();
  const auto x = [&](auto row) -> std::optional<typename C::Int> {
    const Cell cell = column[row];
    const u32 room = cell.room_for(curve.p_length.bytes());
    if (cell.size != room + 1 || room == 1) return std::nullopt;
    return cell.integer<typename C::Int>(1, room);
  };
  each_solving_y(
      run, curve, x, EC_STAGE(u32 row, const typename C::Element* power = nullptr) {
        points.put(row, read_point(curve, column, row, infinity, power));
      });
  return points;
}

// Whether every row is x || y, so that reading one again costs less than keeping it.
template <class C>
bool is_bare(const Column& column) {
  return column.offsets == nullptr && column.width == 2 * C::Int::kBytes;
}

// For such a row, which read_point() has accepted.
template <class C>
EC_INLINE typename C::Point reread_point(const C& curve, const Cell& cell) {
  using Int = typename C::Int;
  const auto fp = curve.fp.for_loops();
  return {fp.encode(cell.integer<Int>()), fp.encode(cell.integer<Int>(Int::kBytes))};
}

// The point with that x and parity of y; infinity if there is none. For public points.
template <class C>
EC_INLINE typename C::Point lift_vartime(const C& curve, const typename C::Int& x, bool odd,
                                         const typename C::Element* power = nullptr) {
  static_assert(C::kTuned);
  const auto root = curve.roots.candidate(curve.fp.for_loops(), curve.y_squared(x), power);
  typename C::Point point;
  const Mask found =
      curve.from_coordinates({x, curve.solve_y(x, Mask::from_bit(odd), &root)}, point);
  return found.vartime() ? point : typename C::Point{};
}

// Infinity if there is none or it is bad.
template <class C>
typename C::Point read_single_point(const C& curve, const Cell& cell) {
  u8 status = 0;
  return read_point(curve, column_of(cell, status), 0, Infinity::kRefused);
}

}  // namespace ecbatch
