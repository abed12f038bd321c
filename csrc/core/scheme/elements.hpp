// The elements of DER (X.690), on the host. What they hold is public, so this branches freely.
#pragma once

#include <algorithm>
#include <bit>
#include <optional>
#include <span>

#include "core/base.hpp"

namespace ecbatch::elements {

using Bytes = std::span<const u8>;

constexpr u8 kInteger = 0x02, kBitString = 0x03, kOctetString = 0x04, kOid = 0x06, kSequence = 0x30;

// Of the long form, after its first byte.
inline std::size_t length_bytes(std::size_t length) {
  return length < 0x80 ? 0 : (std::size_t(std::bit_width(length)) + 7) / 8;
}

inline std::size_t element_size(std::size_t length) { return 2 + length_bytes(length) + length; }

// Takes an element off the front of `rest`, and gives its content. As a call it would pass both
// through memory, which takes longer than the rest.
[[gnu::always_inline]] inline std::optional<Bytes> take_element(Bytes& rest, u8 tag) {
  if (rest.size() < 2 || rest[0] != tag) return {};
  const std::size_t count = rest[1] < 0x80 ? 0 : rest[1] - 0x80;
  if (rest[1] == 0x80 || count > 8 || rest.size() < 2 + count) return {};
  std::size_t length = count == 0 ? rest[1] : 0;
  for (const u8 byte : rest.subspan(2, count)) length = length << 8 | byte;
  if (count != length_bytes(length) || length > rest.size() - 2 - count) return {};
  const Bytes content = rest.subspan(2 + count, length);
  rest = rest.subspan(2 + count + length);
  return content;
}

inline Bytes without_leading_zeros(Bytes value) {
  while (!value.empty() && value[0] == 0) value = value.subspan(1);
  return value;
}

// Of an integer with no leading zero. Its top bit is a sign, and even zero has a byte.
inline std::size_t integer_length(Bytes value) {
  return value.size() + (value.empty() || value[0] >= 0x80 ? 1 : 0);
}

// These return the end of what they wrote.

// GCC 12's ranges::copy takes constant bytes one at a time.
inline u8* write(u8* to, Bytes bytes) { return std::copy_n(bytes.data(), bytes.size(), to); }

inline u8* write_padded(u8* to, Bytes bytes, std::size_t length) {
  return write(std::fill_n(to, length - bytes.size(), 0), bytes);
}

inline u8* write_header(u8* to, u8 tag, std::size_t length) {
  const std::size_t count = length_bytes(length);
  *to++ = tag;
  *to++ = u8(count == 0 ? length : 0x80 + count);
  for (std::size_t i = count; i-- > 0;) *to++ = u8(length >> 8 * i);
  return to;
}

}  // namespace ecbatch::elements
