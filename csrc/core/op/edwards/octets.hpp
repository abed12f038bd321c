// Reading and writing the byte strings of the curves of RFC 7748 and RFC 8032.
#pragma once

#include "core/field/octets.hpp"
#include "core/op/runner/batch.hpp"

namespace ecbatch::edwards {

template <u32 kBytes>
EC_INLINE Octets<kBytes> octets_at(const Cell& cell, u32 start) {
  static_assert(kBytes % 4 <= 1);
  auto value = slice<Octets<kBytes>>(byte_reversed(cell.integer<Uint<u32, kBytes / 4>>(start)));
  if constexpr (kBytes % 4 != 0) value[kBytes / 4] = cell.byte(start + kBytes - 1);
  return value;
}

// Zero, unless the row has that many bytes.
template <u32 kBytes>
EC_INLINE Octets<kBytes> read_octets(const Column& column, u32 row) {
  const Cell cell = column[row];
  const bool fits = column.require(cell.size == kBytes, row, Cause::kLength);
  return fits ? octets_at<kBytes>(cell, 0) : Octets<kBytes>{};
}

// Reads a private key. Any bytes are one, but for the 0xFF that fills a bad row: everyone knows the
// key that a masked conversion would make of a damaged one.
template <u32 kBytes>
EC_INLINE Octets<kBytes> read_private_key(const Column& column, u32 row) {
  const Octets<kBytes> key = read_octets<kBytes>(column, row);
  u32 zeros = 0;
  EC_UNROLL for (u32 i = 0; i < kBytes / 4; ++i) zeros |= ~key[i];
  if constexpr (kBytes % 4 != 0) zeros |= u8(~key[kBytes / 4]);
  column.require(!Mask::if_zero(zeros).declassify(Disclosure::kValidity), row, Cause::kFiller);
  return key;
}

// The first kBytes of the value.
template <u32 kBytes, class Value>
EC_INLINE void write_octets(const Cell& cell, u32 start, const Value& value) {
  static_assert(kBytes % 4 <= 1);
  cell.set_integer(start, byte_reversed(limbs_from<Uint<u32, kBytes / 4>>(value)));
  if constexpr (kBytes % 4 != 0) {
    cell.set_byte(start + kBytes - 1, u8(limbs_from<Octets<kBytes>>(value)[kBytes / 4]));
  }
}

}  // namespace ecbatch::edwards
