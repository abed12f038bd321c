// Steps that write results.
#pragma once

#include "core/curve/curve.hpp"
#include "core/op/runner/batch.hpp"
#include "core/scheme/der.hpp"

namespace ecbatch {

// Where a step leaves its points: in the result if that is present, and otherwise in scratch.
template <class C>
class PointSink {
 public:
  explicit PointSink(const Column& out) : out_(out) {}
  explicit PointSink(Scratch<typename C::Point> points) : points_(points) {}

  // The width of the result chooses the form: x, 02/03 || x, x || y or 04 || x || y.
  EC_INLINE void put(const C& curve, u32 row, const typename C::Point& point) const {
    if (!out_.present) return points_.put(row, point);
    const auto xy = curve.coordinates(point);
    const Cell cell = out_[row];
    const u32 room = cell.room_for(curve.p_length.bytes());
    const bool with_y = cell.size >= 2 * room;
    const u32 start = u32(cell.size) - (with_y ? 2 * room : room);
    if (start != 0) cell.set_byte(0, u8(with_y ? 4 : 2 + (xy.y.limb(0) & 1)));
    cell.set_integer(start, room, xy.x);
    if (with_y) cell.set_integer(start + room, room, xy.y);
  }

 private:
  Column out_;
  Scratch<typename C::Point> points_{nullptr, 0};
};

// A row of DER is padded with zeros, and its last byte is the length of what counts.
template <class R, class Int, class Length>
void write_signatures(R& run, Scratch<Signature<Int>> signatures, Length length, bool as_der,
                      Column out) {
  run.each(EC_STAGE(u32 row) {
    // What a stand-in nonce gives would reveal the key, and DER is written in variable time.
    if (!out.is_good(row)) return;
    const Signature<Int> signature = signatures.get(row);
    const Cell cell = out[row];
    if (as_der) {
      const auto published = declassify(Disclosure::kPublished, signature);
      cell.fill(0);
      cell.set_byte(der::longest(length.bytes()), u8(der::write_vartime(cell, published)));
    } else {
      const u32 room = cell.room_for(length.bytes());
      cell.set_integer(0, room, signature.r);
      cell.set_integer(room, room, signature.s);
    }
  });
}

// At the width of the result.
template <class Int>
EC_INLINE void write_integer(const Column& out, u32 row, const Int& value) {
  out[row].set_integer(0, u32(out.width), value);
}

template <class R, class Int>
void write_integers(R& run, Scratch<Int> integers, Column out) {
  run.each(EC_STAGE(u32 row) { write_integer(out, row, integers.get(row)); });
}

}  // namespace ecbatch
