// What the signature of an Ethereum transaction needs, from its RLP (the Yellow Paper, appendix B).
// It runs on the host, in one pass and to a fixed depth.
//
// The layouts are those of EIP-155, and of EIP-2930, 1559, 4844 and 7702 for the types 1 to 4.
#pragma once

#include <array>
#include <string_view>

#include "core/scheme/elements.hpp"

namespace ecbatch::transaction {

using elements::Bytes;

constexpr std::size_t kWordBytes = 32, kSignatureBytes = 2 * kWordBytes + 1;
using Word = std::array<u8, kWordBytes>;  // big-endian

enum class Verdict : u8 { kRead, kMalformed, kUnknownType, kBadV };

// The message that was signed is the type, if it has one, and then a list: the fields, and by
// EIP-155 the chain and two zeros.
struct Signed {
  Bytes fields;
  Word chain;
  u8 type;
  bool has_chain;
};

namespace detail {

constexpr u8 kString = 0x80, kList = 0xc0;
constexpr std::size_t kShort = 55;  // the most that a first byte can count
constexpr std::size_t kAddressBytes = 20, kBlobBytes = 131072, kKzgBytes = 48;
constexpr u8 kBlobType = 3, kLastType = 4;

// The fields before the signature, by type: i is an integer, t an address or nothing, a an address,
// d data, l an access list, h blob hashes and u authorizations.
constexpr std::string_view kLayouts[] = {"iiitid", "iiiitidl", "iiiiitidl", "iiiiiaidlih",
                                         "iiiiiaidlu"};

// Takes an item of that kind off the front of `rest`, and gives its content. Only the shortest
// encoding is taken.
[[gnu::always_inline]] inline std::optional<Bytes> take(Bytes& rest, u8 kind) {
  if (rest.empty()) return {};
  const u8 first = rest[0];
  if ((first >= kList) != (kind == kList)) return {};
  std::size_t start = first < kString ? 0 : 1, length = first < kString ? 1 : first - kind;
  if (length > kShort) {
    start += length - kShort;
    if (start > rest.size()) return {};
    const Bytes digits = rest.subspan(1, start - 1);
    length = 0;
    for (const u8 digit : digits) length = length << 8 | digit;
    if (digits[0] == 0 || length <= kShort) return {};
  }
  if (length > rest.size() - start) return {};
  const Bytes content = rest.subspan(start, length);
  if (first == kString + 1 && content[0] < kString) return {};
  rest = rest.subspan(start + length);
  return content;
}

// Gives its digits.
[[gnu::always_inline]] inline std::optional<Bytes> take_integer(Bytes& rest) {
  const auto digits = take(rest, kString);
  if (!digits || digits->size() > kWordBytes || (!digits->empty() && digits->front() == 0)) {
    return {};
  }
  return digits;
}

inline Word word_of(Bytes digits) {
  Word word;
  elements::write_padded(word.data(), digits, kWordBytes);
  return word;
}

inline bool take_sized(Bytes& rest, std::size_t size) {
  const auto content = take(rest, kString);
  return content && content->size() == size;
}

// A list of which `take_one` takes every item. Gives their number.
template <class TakeOne>
std::optional<std::size_t> take_each(Bytes& rest, TakeOne take_one) {
  auto items = take(rest, kList);
  if (!items) return {};
  std::size_t count = 0;
  for (; !items->empty(); ++count) {
    if (!take_one(*items)) return {};
  }
  return count;
}

inline std::optional<std::size_t> take_strings(Bytes& rest, std::size_t size) {
  return take_each(rest, [&](Bytes& items) { return take_sized(items, size); });
}

inline bool take_access(Bytes& rest) {
  auto entry = take(rest, kList);
  return entry && take_sized(*entry, kAddressBytes) && take_strings(*entry, kWordBytes) &&
         entry->empty();
}

// A chain, an address, a nonce and a signature, which is not verified.
inline bool take_authorization(Bytes& rest) {
  auto entry = take(rest, kList);
  if (!entry || !take_integer(*entry) || !take_sized(*entry, kAddressBytes)) return false;
  for (int i = 0; i < 4; ++i) {
    if (!take_integer(*entry)) return false;
  }
  return entry->empty();
}

inline bool take_field(Bytes& rest, char kind, std::size_t& blobs) {
  switch (kind) {
    case 'i': return take_integer(rest).has_value();
    case 'a': return take_sized(rest, kAddressBytes);
    case 'l': return take_each(rest, take_access).has_value();
    case 'u': return take_each(rest, take_authorization).has_value();
    case 'h': {
      const auto count = take_strings(rest, kWordBytes);
      blobs = count.value_or(0);
      return count.has_value();
    }
    default: {
      const auto content = take(rest, kString);
      return content && (kind == 'd' || content->empty() || content->size() == kAddressBytes);
    }
  }
}

// What follows a transaction on the network: its blobs, their commitments and their proofs. By
// EIP-7594 the version 1 comes first, and each blob has a proof for each of its 128 cells.
inline bool is_sidecar(Bytes rest, std::size_t blobs) {
  const bool has_cells = !rest.empty() && rest[0] == 1;
  if (has_cells) rest = rest.subspan(1);
  return take_strings(rest, kBlobBytes) == blobs && take_strings(rest, kKzgBytes) == blobs &&
         take_strings(rest, kKzgBytes) == (has_cells ? 128 : 1) * blobs && rest.empty();
}

inline std::optional<u8> as_byte(Bytes digits) {
  return digits.size() > 1 ? std::nullopt : std::optional<u8>(digits.empty() ? 0 : digits[0]);
}

// Of a legacy transaction, v is 27 plus the parity, or 35 plus that plus twice the chain.
inline std::optional<u8> split_v(Bytes digits, Signed& found) {
  const auto small = as_byte(digits);
  if (small && *small < 35) {
    return *small == 27 || *small == 28 ? std::optional(u8(*small - 27)) : std::nullopt;
  }
  Word v = word_of(digits);
  int borrow = 35;
  for (std::size_t i = kWordBytes; i-- > 0;) {
    const int difference = v[i] - borrow;
    v[i] = u8(difference);
    borrow = difference < 0 ? 1 : 0;
  }
  for (std::size_t i = 0; i < kWordBytes; ++i) {
    found.chain[i] = u8(v[i] >> 1 | (i == 0 ? 0 : v[i - 1] << 7));
  }
  found.has_chain = true;
  return u8(v.back() & 1);
}

// A chain's item and two zeros.
struct Tail {
  std::array<u8, kWordBytes + 3> bytes{};
  std::size_t size = 0;

  explicit Tail(const Signed& found) {
    if (found.type != 0 || !found.has_chain) return;
    const Bytes digits = elements::without_leading_zeros(found.chain);
    if (digits.size() != 1 || digits[0] >= kString) bytes[size++] = u8(kString + digits.size());
    for (const u8 digit : digits) bytes[size++] = digit;
    bytes[size++] = kString;
    bytes[size++] = kString;
  }
};

inline std::size_t length_digits(std::size_t length) {
  return length <= kShort ? 0 : (std::size_t(std::bit_width(length)) + 7) / 8;
}

}  // namespace detail

// Sets `signature` to r || s || the parity of y. The numbers are not compared with the order.
inline Verdict read(Bytes encoded, Signed& found, std::span<u8, kSignatureBytes> signature) {
  using namespace detail;
  found = {};
  if (encoded.empty()) return Verdict::kMalformed;
  if (encoded[0] < kString) {
    found.type = encoded[0];
    encoded = encoded.subspan(1);
    if (found.type == 0 || found.type > kLastType) return Verdict::kUnknownType;
  }
  auto rest = take(encoded, kList);
  if (!rest || !encoded.empty()) return Verdict::kMalformed;
  std::optional<Bytes> sidecar;
  if (found.type == kBlobType && !rest->empty() && rest->front() >= kList) {
    sidecar = rest;
    rest = take(*sidecar, kList);
    if (!rest) return Verdict::kMalformed;
  }

  const Bytes all = *rest;
  std::size_t blobs = 0;
  for (const char kind : kLayouts[found.type]) {
    if (!take_field(*rest, kind, blobs)) return Verdict::kMalformed;
  }
  found.fields = all.first(all.size() - rest->size());
  const auto v = take_integer(*rest), r = take_integer(*rest), s = take_integer(*rest);
  if (!v || !r || !s || !rest->empty() || (sidecar && !is_sidecar(*sidecar, blobs))) {
    return Verdict::kMalformed;
  }

  const auto parity = found.type == 0 ? split_v(*v, found) : as_byte(*v);
  if (!parity || *parity > 1) return Verdict::kBadV;
  if (found.type != 0) {
    Bytes first = all;
    found.chain = word_of(take_integer(first).value_or(Bytes{}));
    found.has_chain = true;
  }
  elements::write_padded(signature.data(), *r, kWordBytes);
  elements::write_padded(signature.data() + kWordBytes, *s, kWordBytes);
  signature.back() = *parity;
  return Verdict::kRead;
}

inline std::size_t message_size(const Signed& found) {
  const std::size_t length = found.fields.size() + detail::Tail(found).size;
  return (found.type == 0 ? 1 : 2) + detail::length_digits(length) + length;
}

inline void write_message(u8* to, const Signed& found) {
  using namespace detail;
  const Tail tail(found);
  const std::size_t length = found.fields.size() + tail.size, digits = length_digits(length);
  if (found.type != 0) *to++ = found.type;
  *to++ = u8(kList + (digits == 0 ? length : kShort + digits));
  for (std::size_t i = digits; i-- > 0;) *to++ = u8(length >> 8 * i);
  std::copy_n(tail.bytes.begin(), tail.size, elements::write(to, found.fields));
}

}  // namespace ecbatch::transaction
