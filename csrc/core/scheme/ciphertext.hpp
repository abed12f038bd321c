// The layouts of an SM2 or SM9 ciphertext. SM2's DER is that of GM/T 0009:
// SEQUENCE { INTEGER x, INTEGER y, OCTET STRING C3, OCTET STRING C2 }.
// SM9's is SEQUENCE { INTEGER 0, BIT STRING 04 || x || y, OCTET STRING C3, OCTET STRING C2 },
// where 0 names the KDF's stream as the cipher.
// Ciphertexts are public, so this branches freely. It runs on the host.
#pragma once

#include "core/scheme/elements.hpp"

namespace ecbatch::ciphertext {

enum class Layout : u8 { kC1C3C2, kC1C2C3, kDer, kSm9Der };

struct Format {
  Layout layout;
  bool prefix;              // whether 04 precedes C1, unless in DER
  bool compressed = false;  // whether reading also takes 02 or 03 there, and then x alone
};

using elements::Bytes;

constexpr std::size_t kWidth = 32;  // of x, y and C3

// x and y may lack their leading zeros.
struct Parts {
  Bytes x, y, c3, c2;
  u8 parity_prefix = 0;  // 02 or 03 if there is no y
};

namespace detail {

using namespace elements;

// All of SM9's sequence before x: the INTEGER, then the BIT STRING's header, its count of unused
// bits and the point's prefix.
constexpr u8 kSm9Start[] = {kInteger, 1, 0, kBitString, 2 + 2 * kWidth, 0, 4};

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

}  // namespace detail

// Nothing, unless `whole` is exactly one ciphertext, and in DER its only encoding. C2 is not empty.
inline std::optional<Parts> read(Bytes whole, Format format) {
  if (detail::is_der(format.layout)) return detail::read_der(whole, format.layout);
  const u8 first = format.prefix && !whole.empty() ? whole[0] : 4;
  const u8 parity = format.compressed && (first == 2 || first == 3) ? first : 0;
  const std::size_t y_width = parity != 0 ? 0 : kWidth;
  if (whole.size() <= format.prefix + 2 * kWidth + y_width || (first != 4 && parity == 0))
    return {};
  const Bytes c1 = whole.subspan(format.prefix), rest = c1.subspan(kWidth + y_width);
  const Bytes x = c1.first(kWidth), y = c1.subspan(kWidth, y_width);
  if (format.layout == Layout::kC1C3C2)
    return Parts{x, y, rest.first(kWidth), rest.subspan(kWidth), parity};
  return Parts{x, y, rest.last(kWidth), rest.first(rest.size() - kWidth), parity};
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
    to = elements::write(to, part);
  }
}

}  // namespace ecbatch::ciphertext
