// The three parts of a JWS in its compact form (RFC 7515, 7.1).
#pragma once

#include <array>
#include <optional>
#include <string_view>

#include "base64.hpp"

namespace ecbatch::token {

// Each is still base64url. The message is the header, a dot and the payload.
struct Parts {
  std::string_view header, message, signature;
};

// Fewer than 16 digits, and then zeros.
inline std::array<char, 16> padded(std::string_view digits) {
  std::array<char, 16> all{};
  all.fill('A');
  std::ranges::copy(digits, all.begin());
  return all;
}

// Whether all are digits of base64url, or dots. A token is public, so they may be compared.
inline bool has_only_digits_and_dots(std::string_view all) {
  text::Characters strays{};
  const auto take = [&](const char* sixteen) {
    text::Characters some;
    std::memcpy(&some, sixteen, sizeof some);
    const auto letter = (some | 0x20) - 'a' < 26, decimal = some - '0' < 10;
    strays |= ~text::Characters(letter | decimal | (some - '-' < 2) | (some == '_'));
  };
  if (all.size() < 16) {
    take(padded(all).data());
  } else {
    for (std::size_t at = 0; at + 16 < all.size(); at += 16) take(&all[at]);
    take(&all[all.size() - 16]);  // They may overlap the ones before.
  }
  return text::none_of(strays).vartime();
}

// Whether base64url without padding can have so many digits.
inline bool is_possible_length(std::size_t digits) { return digits % 4 != 1; }

// Whether the bits that are left over in the last digit are zero. Otherwise several texts would
// stand for one signature, which nothing else covers.
inline bool is_canonical(std::string_view part) {
  constexpr std::string_view kLastOfTwo = "AQgw", kLastOfThree = "AEIMQUYcgkosw048";
  if (part.size() % 4 == 0) return true;
  return (part.size() % 4 == 2 ? kLastOfTwo : kLastOfThree).find(part.back()) != part.npos;
}

inline std::optional<Parts> read(std::string_view text) {
  const std::size_t first = text.find('.');
  const std::size_t last = first == text.npos ? first : text.find('.', first + 1);
  if (last == text.npos || text.find('.', last + 1) != text.npos) return {};
  const Parts parts{text.substr(0, first), text.substr(0, last), text.substr(last + 1)};
  const bool is_whole = is_possible_length(first) && is_possible_length(last - first - 1) &&
                        is_possible_length(parts.signature.size()) &&
                        has_only_digits_and_dots(text) && is_canonical(parts.signature);
  return is_whole ? std::optional(parts) : std::nullopt;
}

// Writes base64::size_of(part.size()) bytes, for a part from read(). Its digits have been checked
// and are public, so it needs fewer steps than base64::read().
inline void decode(std::string_view part, u8* out) {
  using Signed = std::int8_t __attribute__((vector_size(16)));
  const auto decode_sixteen = [](const char* digits, u8* to) {
    Signed some;
    std::memcpy(&some, digits, sizeof some);
    const Signed shift = ((some >= 'a') & (26 - 'a' + 'A')) | ((some <= '9') & (52 - '0' + 'A'));
    const Signed others =
        ((some == '-') & (62 - 52 - '-' + '0')) | ((some == '_') & (63 - '_' + 'A'));
    base64::join(text::Characters(some) - 'A' + text::Characters(shift) + text::Characters(others),
                 to);
  };
  // These are copied first, since loading what was just stored in pieces would stall.
  const std::size_t rest = part.size() % 16;
  const auto last_digits = padded(part.substr(part.size() - rest));
  for (; part.size() >= 16; part.remove_prefix(16), out += 12) decode_sixteen(part.data(), out);
  u8 last[12];
  decode_sixteen(last_digits.data(), last);
  std::copy_n(last, base64::size_of(rest), out);
}

}  // namespace ecbatch::token
