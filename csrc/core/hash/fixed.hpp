// Hashing of input whose length is known at compile time, which is laid out at no cost.
#pragma once

#include "core/hash/hasher.hpp"

namespace ecbatch {

template <u32 kCount>
EC_INLINE Words<kCount> repeated(u32 word) {
  Words<kCount> words;
  EC_UNROLL for (u32 i = 0; i < kCount; ++i) words.word[i] = word;
  return words;
}

template <u32... kCounts>
EC_INLINE Words<(kCounts + ...)> joined(const Words<kCounts>&... parts) {
  Words<(kCounts + ...)> all;
  u32 at = 0;
  const auto append = [&](const u32* part, u32 count) {
    EC_UNROLL for (u32 i = 0; i < count; ++i) all.word[at++] = part[i];
  };
  (append(parts.word, kCounts), ...);
  return all;
}

// The byte, then the words, then three zero bytes.
template <u32 kCount>
EC_INLINE Words<kCount + 1> after_byte(u32 byte, const Words<kCount>& words) {
  Words<kCount + 1> shifted;
  EC_UNROLL for (u32 i = 0; i <= kCount; ++i) {
    shifted.word[i] =
        (i == 0 ? byte : words.word[i - 1]) << 24 | (i < kCount ? words.word[i] >> 8 : 0);
  }
  return shifted;
}

// The digest of the `blocks_before` that `hash.initial` has taken, and then all of `words` but its
// last kUnused bytes, which are zero.
template <u32 kUnused = 0, class Family, u32 kWords, u32 kCount>
EC_INLINE Words<kWords> hash_words(const Hash<Family, kWords>& hash, const Words<kCount>& words,
                                   u32 blocks_before = 0) {
  constexpr u32 kBlock = kBlockWords<Family>;
  constexpr u32 kBytes = 4 * kCount - kUnused;
  constexpr u32 kPadded = (kBytes / 4 + kBlock / 8) / kBlock * kBlock + kBlock;
  auto padded = joined(words, Words<kPadded - kCount>{});
  padded.word[kBytes / 4] |= 0x80000000 >> 8 * (kBytes % 4);
  padded.word[kPadded - 1] = 8 * (4 * kBlock * blocks_before + kBytes);
  auto state = hash.initial;
  EC_UNROLL for (u32 i = 0; i < kPadded; i += kBlock) state =
      compress<Family>(state, padded.word + i);
  return digest_of<kWords>(state);
}

// RFC 2104, for a key that is as long as a digest.
template <class Family, u32 kWords>
class Hmac {
 public:
  EC_INLINE Hmac(const Hash<Family, kWords>& hash, const Words<kWords>& key)
      : inner_(keyed(hash, key, 0x36363636)), outer_(keyed(hash, key, 0x5c5c5c5c)) {}

  template <u32 kUnused = 0, u32 kCount>
  EC_INLINE Words<kWords> of(const Words<kCount>& message) const {
    return hash_words(outer_, hash_words<kUnused>(inner_, message, 1), 1);
  }

  // The same for a message of any length, which goes to the hasher in between.
  EC_INLINE Hasher<Family> start() const { return Hasher<Family>(inner_, 1); }
  EC_INLINE Words<kWords> finish(Hasher<Family>& hasher) const {
    return hash_words(outer_, hasher.template finish<kWords>(), 1);
  }

  // Each has taken one block.
  const Hash<Family, kWords>& inner() const { return inner_; }
  const Hash<Family, kWords>& outer() const { return outer_; }

 private:
  EC_INLINE static Hash<Family, kWords> keyed(const Hash<Family, kWords>& hash,
                                              const Words<kWords>& key, u32 pad) {
    auto block = repeated<kBlockWords<Family>>(pad);
    EC_UNROLL for (u32 i = 0; i < kWords; ++i) block.word[i] ^= key.word[i];
    return {compress<Family>(hash.initial, block.word)};
  }

  Hash<Family, kWords> inner_;
  Hash<Family, kWords> outer_;
};

}  // namespace ecbatch
