// A signature as SEQUENCE { INTEGER r, INTEGER s } in strict DER. Signatures are public, so this
// branches freely. `Bytes` is a Cell (op/column.hpp).
#pragma once

#include "core/scheme/signature.hpp"

namespace ecbatch::der {

template <class Int>
constexpr u32 kLongest = 2 + 2 * (3 + Int::kBytes);

// Reads a non-negative integer that fits an Int at `at`, and moves past it.
template <class Int, class Bytes>
EC_INLINE bool read_integer_vartime(const Bytes& bytes, u32& at, Int& value) {
  if (at + 3 > bytes.size || bytes.byte(at) != 0x02) return false;
  u32 length = bytes.byte(at + 1);
  at += 2;
  if (length == 0 || at + length > bytes.size || bytes.byte(at) >= 0x80) return false;
  if (length > 1 && bytes.byte(at) == 0) {
    if (bytes.byte(at + 1) < 0x80) return false;
    ++at;
    --length;
  }
  if (length > Int::kBytes) return false;
  value = bytes.template integer<Int>(at, length);
  at += length;
  return true;
}

template <class Int, class Bytes>
EC_INLINE bool read_vartime(const Bytes& bytes, Signature<Int>& signature) {
  static_assert(kLongest<Int> < 130, "longer sequences need the long form of a length");
  if (bytes.size < 2 || bytes.size > kLongest<Int>) return false;
  if (bytes.byte(0) != 0x30 || bytes.byte(1) != bytes.size - 2) return false;
  u32 at = 2;
  return read_integer_vartime(bytes, at, signature.r) &&
         read_integer_vartime(bytes, at, signature.s) && at == bytes.size;
}

// Returns the position after the integer.
template <class Int, class Bytes>
EC_INLINE u32 write_integer_vartime(const Bytes& bytes, u32 at, Int value) {
  const auto top_byte = [&] { return u8(top_bits<8>(value)); };
  u32 left = Int::kBytes;
  for (; left > 1 && top_byte() == 0; --left) value = shift_left<8>(value);
  const bool padded = top_byte() >= 0x80;
  bytes.set_byte(at++, 0x02);
  bytes.set_byte(at++, u8(left + (padded ? 1 : 0)));
  if (padded) bytes.set_byte(at++, 0);
  EC_ROLLED for (; left > 0; --left, value = shift_left<8>(value)) bytes.set_byte(at++, top_byte());
  return at;
}

// Needs room for kLongest<Int> bytes, and returns how many it wrote.
template <class Int, class Bytes>
EC_INLINE u32 write_vartime(const Bytes& bytes, const Signature<Int>& signature) {
  const u32 end =
      write_integer_vartime(bytes, write_integer_vartime(bytes, 2, signature.r), signature.s);
  bytes.set_byte(0, 0x30);
  bytes.set_byte(1, u8(end - 2));
  return end;
}

}  // namespace ecbatch::der
