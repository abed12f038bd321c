// Where a text has certain bytes, such as line ends. The time depends on the text, so it is not for
// secrets.
#pragma once

#include <bit>
#include <cstring>
#include <span>
#include <vector>

#include "characters.hpp"

namespace ecbatch::text {

// Appends the index of each byte that is `one` or `other`, in order.
inline void add_places(std::span<const u8> text, u8 one, u8 other, std::vector<i64>& places) {
  static_assert(std::endian::native == std::endian::little);
  std::size_t at = 0;
  for (; text.size() - at >= sizeof(Characters); at += sizeof(Characters)) {
    Characters characters;
    std::memcpy(&characters, &text[at], sizeof characters);
    const auto found = Halves(((characters == one) | (characters == other)) & 1);
    if ((found[0] | found[1]) == 0) continue;
    for (std::size_t half = 0; half < 2; ++half) {
      for (u64 lanes = found[half]; lanes != 0; lanes &= lanes - 1) {
        places.push_back(i64(at + 8 * half + std::countr_zero(lanes) / 8));
      }
    }
  }
  for (; at < text.size(); ++at) {
    if (text[at] == one || text[at] == other) places.push_back(i64(at));
  }
}

}  // namespace ecbatch::text
