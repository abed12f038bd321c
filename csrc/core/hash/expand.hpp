// expand_message_xmd (RFC 9380, section 5.3.1). It comes in halves, so that the message can be
// taken in pieces between them.
#pragma once

#include "core/hash/hasher.hpp"

namespace ecbatch {

// As in python/ecbatch/_curves/weierstrass.py.
constexpr u64 kLongestTag = 65535;

template <class Family, u32 kWords>
EC_INLINE Hasher<Family> start_expanding(const Hash<Family, kWords>& hash) {
  Hasher hasher(hash);
  hasher.put_words(Words<kBlockWords<Family>>{});
  return hasher;
}

// What stands for a tag of more than 255 bytes (section 5.3.3).
template <class Family, u32 kWords, class Bytes>
EC_INLINE Words<kWords> shortened_tag(const Hash<Family, kWords>& hash, const Bytes& tag) {
  Hasher hasher(hash);
  hasher.put_words(Words<4>{{0x4832432d, 0x4f564552, 0x53495a45, 0x2d445354}});  // H2C-OVERSIZE-DST
  hasher.put('-', 1);
  hasher.put_few_bytes(tag);
  return hasher.template finish<kWords>();
}

// `hasher` has taken the message. Calls put(i, word) for each word of the result, which has
// `words`.
template <class Family, u32 kWords, class Bytes, class Put>
EC_INLINE void finish_expanding(const Hash<Family, kWords>& hash, Hasher<Family> hasher,
                                const Bytes& tag, u32 words, Put put) {
  const bool oversize = tag.size > 255;
  const Words<kWords> shortened = oversize ? shortened_tag(hash, tag) : Words<kWords>{};
  Words<kWords> b0{};
  hasher.put(4 * words, 2);
  EC_ROLLED for (u32 i = 0;; ++i) {
    hasher.put(i, 1);
    if (oversize) {
      hasher.put_words(shortened);
    } else {
      hasher.put_few_bytes(tag);
    }
    hasher.put(u32(oversize ? sizeof shortened : tag.size), 1);
    const Words<kWords> b = hasher.template finish<kWords>();
    EC_UNROLL for (u32 j = 0; j < kWords; ++j) {
      if (i != 0 && kWords * (i - 1) + j < words) put(kWords * (i - 1) + j, b.word[j]);
    }
    if (kWords * i >= words) return;
    hasher = Hasher(hash);
    hasher.put_words(b0 ^ b);
    if (i == 0) b0 = b;
  }
}

}  // namespace ecbatch
