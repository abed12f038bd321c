// The three parts of a JWS in its compact form (RFC 7515, 7.1).
#pragma once

#include <optional>
#include <string_view>

#include "base64.hpp"

namespace ecbatch::token {

// Each is still base64url. The message is the header, a dot and the payload.
struct Parts {
  std::string_view header, message, signature;
};

// Whether it has the digits and the length of base64url without padding.
inline bool is_base64url(std::string_view part) {
  if (part.size() % 4 == 1) return false;
  text::Characters strays{};
  const auto take = [&](const text::Characters& some) {
    const auto in = [&](u8 first, u8 last) {
      return text::spread(text::within(some, first, last));
    };
    strays |= ~(in('A', 'Z') | in('a', 'z') | in('0', '9') | in('-', '-') | in('_', '_'));
  };
  text::Characters some;
  for (; part.size() >= sizeof some; part.remove_prefix(sizeof some)) {
    std::memcpy(&some, part.data(), sizeof some);
    take(some);
  }
  std::memset(&some, 'A', sizeof some);
  std::ranges::copy(part, reinterpret_cast<char*>(&some));
  take(some);
  return text::none_of(strays).vartime();
}

// Whether the bits that are left over in the last digit are zero. Otherwise several texts would
// stand for one signature, which nothing else covers.
inline bool is_canonical(std::string_view part) {
  constexpr std::string_view kLastOfTwo = "AQgw", kLastOfThree = "AEIMQUYcgkosw048";
  if (part.size() % 4 == 0) return true;
  return (part.size() % 4 == 2 ? kLastOfTwo : kLastOfThree).find(part.back()) != part.npos;
}

inline std::optional<Parts> read(std::string_view text) {
  const std::size_t first = text.find('.'), last = text.rfind('.');
  if (first == last) return {};
  const Parts parts{text.substr(0, first), text.substr(0, last), text.substr(last + 1)};
  const bool is_whole = is_base64url(parts.header) &&
                        is_base64url(parts.message.substr(first + 1)) &&
                        is_base64url(parts.signature) && is_canonical(parts.signature);
  return is_whole ? std::optional(parts) : std::nullopt;
}

}  // namespace ecbatch::token
