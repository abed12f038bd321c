// Hashing of a message of any length. Only that length decides a branch or an address.
#pragma once

#include "core/hash/hash.hpp"

namespace ecbatch {

// Plain data, so that it can be stored after one piece of a message and resumed with the next. The
// host may start one for the GPU, but only with whole blocks: see `hold`.
template <class Family>
class alignas(16) Hasher {
 public:
  Hasher() = default;

  // `hash.initial` has taken so many blocks already.
  template <u32 kWords>
  EC_INLINE explicit Hasher(const Hash<Family, kWords>& hash, u32 blocks_before = 0)
      : state_(hash.initial), length_(u64{4} * kBlock * blocks_before) {}

  // Appends a big-endian value of 1 to 4 bytes.
  EC_INLINE void put(u32 value, u32 bytes) {
    EC_ASSERT(bytes >= 1 && bytes <= 4 && u64(value) >> 8 * bytes == 0);
    const u32 held = u32(length_ % 4) + bytes;
    const u32 slot = u32(length_ / 4 % kBlock);
    const u64 bits = u64(pending_) << 8 * bytes | value;
    pending_ = u32(bits);
    length_ += bytes;
    if (held < 4) return;
    hold(slot, u32(bits >> 8 * (held - 4)));
    if (slot != kBlock - 1) return;
    state_ = compress<Family>(state_, block_.word);
#ifdef __CUDA_ARCH__
    block_ = {};  // or it would take registers through the call
#endif
  }

  template <u32 kCount>
  EC_INLINE void put_words(Words<kCount> words) {
    EC_ROLLED for (u32 i = 0; i < kCount; ++i) {
      put(words.word[0], 4);
      shift_in(words, 0);
    }
  }

  // `Bytes` has `size`, byte(i), and word(i) for the big-endian word that starts at byte i.
  template <class Bytes>
  EC_INLINE void put_bytes(const Bytes& bytes) {
    u64 i = 0;
    // A CPU can compress a block in the time that `put` takes to fill it.
    EC_ROLLED while (i < bytes.size) {
      EC_ROLLED while (is_between_blocks() && i + 4 * kBlock <= bytes.size) {
        u32 words[kBlock];
        EC_UNROLL for (u32 j = 0; j < kBlock; ++j, i += 4) words[j] = bytes.word(i);
        put_block(words);
      }
      EC_ROLLED for (const u64 end = end_of_block(i, bytes.size); i < end;) {
        const u32 count = i + 4 <= end ? 4 : 1;
        put(count == 4 ? bytes.word(i) : bytes.byte(i), count);
        i += count;
      }
    }
  }

  // Where the block ends that byte `i` of `size` would go into next, or else `size`.
  EC_INLINE u64 end_of_block(u64 i, u64 size) const {
    const u64 end = i + 4 * kBlock - length_ % (4 * kBlock);
    return end < size ? end : size;
  }

  EC_INLINE bool is_between_blocks() const { return length_ % (4 * kBlock) == 0; }

  EC_INLINE void put_block(const u32* words) {
    EC_ASSERT(is_between_blocks());
    state_ = compress<Family>(state_, words);
    length_ += 4 * kBlock;
  }

  // As put_bytes(), in less code.
  template <class Bytes>
  EC_INLINE void put_few_bytes(const Bytes& bytes) {
    u64 i = 0;
    EC_ROLLED for (; i + 4 <= bytes.size; i += 4) put(bytes.word(i), 4);
    EC_ROLLED for (; i < bytes.size; ++i) put(bytes.byte(i), 1);
  }

  // The padding goes straight into the block, so that rows of different lengths compress together.
  template <u32 kWords = kDigestWords>
  EC_INLINE Words<kWords> finish() {
    const u32 slot = u32(length_ / 4 % kBlock);
    hold(slot, (pending_ << 8 | 0x80) << 8 * (3 - length_ % 4));
    EC_ROLLED for (u32 i = slot + 1; i < kBlock; ++i) hold(i, 0);
    if (slot >= kBlock - kBlock / 8) {
      state_ = compress<Family>(state_, block_.word);
      block_ = {};
    }
    block_.word[kBlock - 2] = u32(length_ >> 29);
    block_.word[kBlock - 1] = u32(length_ << 3);
    return digest_of<kWords>(compress<Family>(state_, block_.word));
  }

 private:
  static constexpr u32 kBlock = kBlockWords<Family>;

  // Slots are filled in order. An index would move the GPU's block from its registers to memory
  // that is never wiped, so there a word reaches its slot by the shifts of those that follow it.
  EC_INLINE void hold([[maybe_unused]] u32 slot, u32 word) {
#ifdef __CUDA_ARCH__
    shift_in(block_, word);
#else
    block_.word[slot] = word;
#endif
  }

  HashState<typename Family::Word> state_{};
  Words<kBlock> block_{};
  u64 length_ = 0;   // in bytes
  u32 pending_ = 0;  // its low length_ % 4 bytes are not in the block yet
};

// Two hashers that have taken equally many bytes, and take the rest from one reading. So they see
// the same message even if another thread is writing to it.
template <class Family>
struct HasherPair {
  Hasher<Family> first, second;

  template <class Bytes>
  EC_INLINE void put_bytes(const Bytes& bytes) {
    constexpr u32 kBlock = kBlockWords<Family>;
    u64 i = 0;
    EC_ROLLED while (i < bytes.size) {
      EC_ROLLED while (first.is_between_blocks() && i + 4 * kBlock <= bytes.size) {
        u32 words[kBlock];
        EC_UNROLL for (u32 j = 0; j < kBlock; ++j, i += 4) words[j] = read_once(bytes.word(i));
        first.put_block(words);
        second.put_block(words);
      }
      EC_ROLLED for (const u64 end = first.end_of_block(i, bytes.size); i < end;) {
        const u32 count = i + 4 <= end ? 4 : 1;
        const u32 value = read_once(count == 4 ? bytes.word(i) : bytes.byte(i));
        first.put(value, count);
        second.put(value, count);
        i += count;
      }
    }
  }

 private:
  // Hides where the value came from, so that the compiler cannot load it again for its second use.
  EC_INLINE static u32 read_once(u32 value) {
    asm volatile("" : "+r"(value));
    return value;
  }
};

}  // namespace ecbatch
