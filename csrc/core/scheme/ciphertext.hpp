// The layouts of an SM2 or SM9 ciphertext. SM2's DER is that of GM/T 0009:
// SEQUENCE { INTEGER x, INTEGER y, OCTET STRING C3, OCTET STRING C2 }.
// SM9's is SEQUENCE { INTEGER 0, BIT STRING 04 || x || y, OCTET STRING C3, OCTET STRING C2 },
// where 0 names the KDF's stream as the cipher.
// Ciphertexts are public, so this branches freely. It runs on the host.
#pragma once

#include <algorithm>
#include <bit>
#include <optional>
#include <span>

#include "core/base.hpp"

namespace ecbatch::ciphertext {

enum class Layout : u8 { kC1C3C2, kC1C2C3, kDer, kSm9Der };

struct Format {
  Layout layout;
  bool prefix;  // whether 04 precedes C1, unless in DER
};

using Bytes = std::span<const u8>;

constexpr std::size_t kWidth = 32;  // of x, y and C3

// x and y may lack their leading zeros.
struct Parts {
  Bytes x, y, c3, c2;
};

namespace detail {

constexpr u8 kInteger = 0x02, kOctetString = 0x04, kSequence = 0x30;

// All of SM9's sequence before x: the INTEGER, then the BIT STRING's header, its count of unused
// bits and the point's prefix.
constexpr u8 kSm9Start[] = {kInteger, 1, 0, 0x03, 2 + 2 * kWidth, 0, 4};

// Of the long form, after its first byte.
inline std::size_t length_bytes(std::size_t length) {
  return length < 0x80 ? 0 : (std::size_t(std::bit_width(length)) + 7) / 8;
}

inline std::size_t element_size(std::size_t length) { return 2 + length_bytes(length) + length; }

// Takes an element off the front of `rest`, and gives its content.
inline std::optional<Bytes> take_element(Bytes& rest, u8 tag) {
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

inline std::optional<Bytes> take_coordinate(Bytes& rest) {
  const auto content = take_element(rest, kInteger);
  if (!content) return {};
  const Bytes value = without_leading_zeros(*content);
  if (value.size() > kWidth || content->size() != integer_length(value)) return {};
  return value;
}

// These two take C1 off the front of a sequence's content.

inline std::optional<Parts> take_sm2_point(Bytes& rest) {
  const auto x = take_coordinate(rest);
  const auto y = take_coordinate(rest);
  if (!x || !y) return {};
  return Parts{*x, *y, {}, {}};
}

inline std::optional<Parts> take_sm9_point(Bytes& rest) {
  if (rest.size() < sizeof kSm9Start + 2 * kWidth) return {};
  if (!std::ranges::equal(rest.first(sizeof kSm9Start), kSm9Start)) return {};
  const Bytes c1 = rest.subspan(sizeof kSm9Start, 2 * kWidth);
  rest = rest.subspan(sizeof kSm9Start + 2 * kWidth);
  return Parts{c1.first(kWidth), c1.last(kWidth), {}, {}};
}

inline bool is_der(Layout layout) { return layout == Layout::kDer || layout == Layout::kSm9Der; }

inline std::optional<Parts> read_der(Bytes whole, Layout layout) {
  auto rest = take_element(whole, kSequence);
  if (!rest || !whole.empty()) return {};
  const auto c1 = layout == Layout::kSm9Der ? take_sm9_point(*rest) : take_sm2_point(*rest);
  const auto c3 = take_element(*rest, kOctetString);
  const auto c2 = take_element(*rest, kOctetString);
  if (!c1 || !c3 || !c2 || c3->size() != kWidth || c2->empty() || !rest->empty()) return {};
  return Parts{c1->x, c1->y, *c3, *c2};
}

inline std::size_t sequence_length(const Parts& parts, Layout layout) {
  const std::size_t strings = element_size(kWidth) + element_size(parts.c2.size());
  if (layout == Layout::kSm9Der) return sizeof kSm9Start + 2 * kWidth + strings;
  return element_size(integer_length(without_leading_zeros(parts.x))) +
         element_size(integer_length(without_leading_zeros(parts.y))) + strings;
}

// These return the end of what they wrote.

inline u8* write_padded(u8* to, Bytes bytes, std::size_t length) {
  return std::ranges::copy(bytes, std::fill_n(to, length - bytes.size(), 0)).out;
}

inline u8* write_header(u8* to, u8 tag, std::size_t length) {
  const std::size_t count = length_bytes(length);
  *to++ = tag;
  *to++ = u8(count == 0 ? length : 0x80 + count);
  for (std::size_t i = count; i-- > 0;) *to++ = u8(length >> 8 * i);
  return to;
}

}  // namespace detail

// Nothing, unless `whole` is exactly one ciphertext, and in DER its only encoding. C2 is not empty.
inline std::optional<Parts> read(Bytes whole, Format format) {
  if (detail::is_der(format.layout)) return detail::read_der(whole, format.layout);
  if (whole.size() <= 3 * kWidth + format.prefix || (format.prefix && whole[0] != 4)) return {};
  const Bytes c1 = whole.subspan(format.prefix), rest = c1.subspan(2 * kWidth);
  const Bytes x = c1.first(kWidth), y = c1.subspan(kWidth, kWidth);
  if (format.layout == Layout::kC1C3C2)
    return Parts{x, y, rest.first(kWidth), rest.subspan(kWidth)};
  return Parts{x, y, rest.last(kWidth), rest.first(rest.size() - kWidth)};
}

inline std::size_t size(const Parts& parts, Format format) {
  using namespace detail;
  if (is_der(format.layout)) return element_size(sequence_length(parts, format.layout));
  return format.prefix + 3 * kWidth + parts.c2.size();
}

// x || y || C3, each of its full width.
inline void write_fixed_parts(u8* to, const Parts& parts) {
  for (const Bytes part : {parts.x, parts.y, parts.c3}) to = detail::write_padded(to, part, kWidth);
}

// Needs room for size() bytes.
inline void write(u8* to, const Parts& parts, Format format) {
  using namespace detail;
  const bool der = is_der(format.layout), as_integers = format.layout == Layout::kDer;
  if (der) to = write_header(to, kSequence, sequence_length(parts, format.layout));
  if (format.layout == Layout::kSm9Der) to = std::ranges::copy(kSm9Start, to).out;
  if (!der && format.prefix) *to++ = 4;
  for (const Bytes coordinate : {parts.x, parts.y}) {
    const Bytes value = without_leading_zeros(coordinate);
    if (as_integers) to = write_header(to, kInteger, integer_length(value));
    to = write_padded(to, value, as_integers ? integer_length(value) : kWidth);
  }
  const bool c2_first = format.layout == Layout::kC1C2C3;
  for (const Bytes part : {c2_first ? parts.c2 : parts.c3, c2_first ? parts.c3 : parts.c2}) {
    if (der) to = write_header(to, kOctetString, part.size());
    to = std::ranges::copy(part, to).out;
  }
}

}  // namespace ecbatch::ciphertext
