// Reading base64, in either alphabet of RFC 4648 (sections 4 and 5). The text may be a key, so
// neither a branch nor a table sees a character.
#pragma once

#include <algorithm>
#include <span>
#include <string_view>

#include "characters.hpp"
#include "runtime/memory.hpp"

namespace ecbatch::base64 {

// Turns the values of 16 digits into 12 bytes. Neighbours are joined three times, and each time the
// first becomes the more significant.
EC_INLINE void join(text::Characters values, u8* out) {
  const auto pairs = text::Pairs(values);
  const auto quads = text::Quads((pairs & 0xff) << 6 | pairs >> 8);
  const auto halves = text::Halves((quads & 0xffff) << 12 | quads >> 16);
  const text::Halves bits = halves << 32 << 8 | halves >> 32 << 16;
  const u64 first_eight = __builtin_bswap64(bits[0] | bits[1] >> 48);
  const u32 last_four = __builtin_bswap32(u32(bits[1] >> 16));
  std::memcpy(out, &first_eight, sizeof first_eight);
  std::memcpy(out + sizeof first_eight, &last_four, sizeof last_four);
}

// Turns digits into bytes, 16 into 12.
class Reader {
 public:
  // Whether all were digits of one alphabet.
  Mask all_were_digits() const {
    return text::none_of(refused_) & (text::none_of(standard_) | text::none_of(url_safe_));
  }

  EC_INLINE void read(std::span<const char, 16> digits, u8* out) {
    Characters characters;
    std::memcpy(&characters, digits.data(), sizeof characters);
    join(values_of(characters), out);
  }

 private:
  using Characters = text::Characters;

  EC_INLINE Characters values_of(Characters characters) {
    // All ones in the lanes that are in the range.
    const auto in = [&](u8 first, u8 last) {
      return text::spread(text::within(characters, first, last));
    };
    const Characters upper = in('A', 'Z'), lower = in('a', 'z'), decimal = in('0', '9');
    const Characters plus = in('+', '+'), slash = in('/', '/');
    const Characters minus = in('-', '-'), underscore = in('_', '_');
    standard_ |= plus | slash;
    url_safe_ |= minus | underscore;
    refused_ |= ~(upper | lower | decimal | plus | slash | minus | underscore);
    return (upper & (characters - 'A')) | (lower & (characters - ('a' - 26))) |
           (decimal & (characters + (52 - '0'))) | ((plus | minus) & 62) |
           ((slash | underscore) & 63);
  }

  Characters refused_{}, standard_{}, url_safe_{};  // in the top bits
};

// Padding counts only where it completes the last four characters. Any other = is a bad digit.
inline std::string_view without_padding(std::string_view text) {
  if (text.empty() || text.size() % 4 != 0) return text;
  for (int i = 0; i < 2; ++i) {
    // No digit is an =, so this tells nothing but the length.
    if (!Mask::if_zero(u32(u8(text.back()) ^ '=')).declassify(Disclosure::kValidity)) break;
    text.remove_suffix(1);
  }
  return text;
}

inline std::size_t size_of(std::size_t digits) { return digits / 4 * 3 + digits % 4 * 3 / 4; }

// Writes size_of(digits.size()) bytes. The bits that are left over must be zero (section 3.5), or
// several texts would stand for one signature.
inline bool read(std::string_view digits, u8* out) {
  if (digits.size() % 4 == 1) return false;
  Reader reader;
  for (; digits.size() >= 16; digits.remove_prefix(16), out += 12)
    reader.read(std::span(digits).first<16>(), out);

  char padded[16];
  u8 last[12];
  std::ranges::fill(padded, 'A');
  std::ranges::copy(digits, padded);
  reader.read(padded, last);
  const std::size_t size = size_of(digits.size());
  std::copy_n(last, size, out);
  const Mask good = reader.all_were_digits() & Mask::if_zero(u32(last[size]));
  wipe(padded, sizeof padded);
  wipe(last, sizeof last);
  return good.declassify(Disclosure::kValidity);
}

}  // namespace ecbatch::base64
