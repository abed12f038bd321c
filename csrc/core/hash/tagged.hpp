// The tagged hashes of BIP-340.
#pragma once

#include <string_view>

#include "core/hash/fixed.hpp"
#include "core/hash/sha2.hpp"

namespace ecbatch {

// SHA-256 once it has taken the first block, which is the tag's digest twice. For the host.
inline Hash<Sha2<u32>, 8> after_tag(std::string_view tag) {
  const auto sha256 = Sha2<u32>::hash<8>();
  Hasher hasher(sha256);
  for (const char letter : tag) hasher.put(u8(letter), 1);
  const auto digest = hasher.finish<8>();
  return {compress<Sha2<u32>>(sha256.initial, joined(digest, digest).word)};
}

}  // namespace ecbatch
