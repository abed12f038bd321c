// Hashing of a message of any length. Only that length decides a branch or an address.
#pragma once

#include "core/hash/hash.hpp"

namespace ecbatch {

// Room for the longest. A shorter one is the first words of this.
using Digest = Words<16>;

// Plain data, so that it can be stored after one piece of a message and resumed with the next.
template <class Family>
class alignas(16) Hasher {
 public:
  Hasher() = default;

  template <u32 kWords>
  EC_INLINE explicit Hasher(const Hash<Family, kWords>& hash) : state_(hash.initial) {}

  // Appends a big-endian value of 1 to 4 bytes.
  EC_INLINE void put(u32 value, u32 bytes) {
    EC_ASSERT(bytes >= 1 && bytes <= 4 && u64(value) >> 8 * bytes == 0);
    const u32 held = u32(length_ % 4) + bytes;
    const u32 slot = u32(length_ / 4 % kBlock);
    const u64 bits = u64(pending_) << 8 * bytes | value;
    pending_ = u32(bits);
    length_ += bytes;
    if (held < 4) return;
    block_[slot] = u32(bits >> 8 * (held - 4));
    if (slot == kBlock - 1) state_ = compress<Family>(state_, block_);
  }

  EC_CALLED void put_words(const u32* words, u32 count) {
    EC_ROLLED for (u32 i = 0; i < count; ++i) put(words[i], 4);
  }

  // `Bytes` has `size`, byte(i), and word(i) for the big-endian word that starts at byte i.
  template <class Bytes>
  EC_INLINE void put_bytes(const Bytes& bytes) {
    u64 i = 0;
#ifndef __CUDA_ARCH__
    // A CPU can compress a block in the time that `put` takes to fill it.
    for (; length_ % (4 * kBlock) == 0 && i + 4 * kBlock <= bytes.size; length_ += 4 * kBlock) {
      u32 words[kBlock];
      for (u32 j = 0; j < kBlock; ++j, i += 4) words[j] = bytes.word(i);
      state_ = compress<Family>(state_, words);
    }
#endif
    EC_ROLLED for (; i + 4 <= bytes.size; i += 4) put(bytes.word(i), 4);
    EC_ROLLED for (; i < bytes.size; ++i) put(bytes.byte(i), 1);
  }

  // The padding goes straight into the block, so that rows of different lengths compress together.
  EC_INLINE Digest finish() {
    const u32 slot = u32(length_ / 4 % kBlock);
    block_[slot] = (pending_ << 8 | 0x80) << 8 * (3 - length_ % 4);
    for (u32 i = slot + 1; i < kBlock; ++i) block_[i] = 0;
    if (slot >= kBlock - kBlock / 8) {
      state_ = compress<Family>(state_, block_);
      for (u32& word : block_) word = 0;
    }
    block_[kBlock - 2] = u32(length_ >> 29);
    block_[kBlock - 1] = u32(length_ << 3);
    return digest_of<16>(compress<Family>(state_, block_));
  }

 private:
  static constexpr u32 kBlock = kBlockWords<Family>;

  HashState<typename Family::Word> state_{};
  u32 block_[kBlock] = {};
  u64 length_ = 0;   // in bytes
  u32 pending_ = 0;  // its low length_ % 4 bytes are not in the block yet
};

}  // namespace ecbatch
