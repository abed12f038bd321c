// SHAKE256 (FIPS 202), for at most a block of output. Only the length of a message decides a branch
// or an address.
#pragma once

#include "core/assertion.hpp"
#include "core/hash/keccak_state.hpp"

namespace ecbatch {

// It is used as a Hasher is.
class alignas(16) Shake256 {
 public:
  // Appends a big-endian value of 1 to 4 bytes.
  EC_INLINE void put(u32 value, u32 bytes) {
    EC_ASSERT(bytes >= 1 && bytes <= 4 && u64(value) >> 8 * bytes == 0);
    const u32 held = held_ % 4 + bytes, slot = held_ / 4;
    const u64 bits = u64(pending_) << 8 * bytes | value;
    pending_ = u32(bits);
    held_ += bytes;
    if (held < 4) return;
    absorb(slot, u32(bits >> 8 * (held - 4)));
    if (slot != kRate - 1) return;
    permute();
    held_ -= 4 * kRate;
  }

  template <u32 kWords>
  EC_INLINE Words<kWords> finish() {
    static_assert(kWords <= kRate);
    absorb(held_ / 4, (pending_ << 8 | 0x1f) << 8 * (3 - held_ % 4));
    EC_ROLLED for (u32 slot = held_ / 4 + 1; slot < kRate; ++slot) absorb(slot, 0);
    word_[kRate - 1] ^= 1U << 31;
    permute();
    Words<kWords> output;
    EC_UNROLL for (u32 i = 0; i < kWords; ++i) output.word[i] = swap_bytes(word_[i]);
    return output;
  }

 private:
  static constexpr u32 kRate = 34;  // in words

  // Slots are filled in order. On the GPU the words of the rate go round instead, for the reason
  // that Hasher gives, and are back in place when the block is full.
  EC_INLINE void absorb([[maybe_unused]] u32 slot, u32 word) {
#ifdef __CUDA_ARCH__
    const u32 sum = word_[0] ^ swap_bytes(word);
    EC_UNROLL for (u32 i = 1; i < kRate; ++i) word_[i - 1] = word_[i];
    word_[kRate - 1] = sum;
#else
    word_[slot] ^= swap_bytes(word);
#endif
  }

  EC_INLINE void permute() {
    KeccakState state;
    EC_UNROLL for (int i = 0; i < 50; ++i) state.lane[i / 2] |= u64(word_[i]) << i % 2 * 32;
    state.permute();
    EC_UNROLL for (int i = 0; i < 50; ++i) word_[i] = u32(state.lane[i / 2] >> i % 2 * 32);
  }

  u32 word_[50] = {};  // the low half of each lane, and then its high half
  u32 held_ = 0;       // the bytes of the block that is being filled
  u32 pending_ = 0;    // its low held_ % 4 bytes are not in the state yet
};

}  // namespace ecbatch
