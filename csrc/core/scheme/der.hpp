// A signature as SEQUENCE { INTEGER r, INTEGER s } in strict DER. Signatures are public, so this
// branches freely. `Bytes` is a Cell (op/runner/column.hpp), and `width` the most bytes of r or s.
#pragma once

#include "core/scheme/signature.hpp"

namespace ecbatch::der {

// From here on, the length of the sequence follows the byte kOneMore.
constexpr u32 kLongForm = 0x80, kOneMore = 0x81;

EC_INLINE constexpr u32 header_bytes(u32 length) { return length < kLongForm ? 2 : 3; }

EC_INLINE constexpr u32 longest(u32 width) {
  return header_bytes(2 * (3 + width)) + 2 * (3 + width);
}

// Reads a non-negative integer at `at`, and moves past it.
template <class Int, class Bytes>
EC_INLINE bool read_integer_vartime(const Bytes& bytes, u32 width, u32& at, Int& value) {
  if (at + 3 > bytes.size || bytes.byte(at) != 0x02) return false;
  u32 length = bytes.byte(at + 1);
  at += 2;
  if (length == 0 || at + length > bytes.size || bytes.byte(at) >= 0x80) return false;
  if (length > 1 && bytes.byte(at) == 0) {
    if (bytes.byte(at + 1) < 0x80) return false;
    ++at;
    --length;
  }
  if (length > width) return false;
  value = bytes.template integer<Int>(at, length);
  at += length;
  return true;
}

template <class Int, class Bytes>
EC_INLINE bool read_vartime(const Bytes& bytes, u32 width, Signature<Int>& signature) {
  static_assert(longest(Int::kBytes) < 3 + 256, "a length has only one byte here");
  EC_ASSERT(width <= Int::kBytes);
  if (bytes.size < 3 || bytes.size > longest(width) || bytes.byte(0) != 0x30) return false;
  u32 at = bytes.byte(1) == kOneMore ? 3 : 2;
  const u32 length = bytes.byte(at - 1);
  if (at != header_bytes(length) || at + length != bytes.size) return false;
  return read_integer_vartime(bytes, width, at, signature.r) &&
         read_integer_vartime(bytes, width, at, signature.s) && at == bytes.size;
}

// An integer without its leading zeros, though zero keeps one.
template <class Int>
class Trimmed {
 public:
  EC_INLINE explicit Trimmed(const Int& value) : at_top_(value) {
    for (; count_ > 1 && top_bits<8>(at_top_) == 0; --count_) at_top_ = shift_left<8>(at_top_);
  }

  // With the tag and the length.
  EC_INLINE u32 size() const { return 2 + top_bits<1>(at_top_) + count_; }

  template <class Bytes>
  EC_INLINE void write(const Bytes& bytes, u32 at) const {
    const u32 end = at + size();
    bytes.set_byte(at, 0x02);
    bytes.set_byte(at + 1, u8(size() - 2));
    bytes.set_byte(at + 2, 0);
    Int rest = at_top_;
    EC_ROLLED for (at = end - count_; at < end; ++at, rest = shift_left<8>(rest)) {
      bytes.set_byte(at, u8(top_bits<8>(rest)));
    }
  }

 private:
  Int at_top_;
  u32 count_ = Int::kBytes;
};

// Needs room for longest() bytes, and returns how many it wrote.
template <class Int, class Bytes>
EC_INLINE u32 write_vartime(const Bytes& bytes, const Signature<Int>& signature) {
  const Trimmed<Int> r(signature.r), s(signature.s);
  const u32 length = r.size() + s.size(), start = header_bytes(length);
  bytes.set_byte(0, 0x30);
  bytes.set_byte(1, kOneMore);
  bytes.set_byte(start - 1, u8(length));
  r.write(bytes, start);
  s.write(bytes, start + r.size());
  return start + length;
}

}  // namespace ecbatch::der
