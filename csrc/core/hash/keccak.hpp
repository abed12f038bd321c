// Keccak-256 as Ethereum has it: the sponge of FIPS 202 with the original padding, which is not
// that of SHA3-256. Only the length of a message decides a branch or an address.
#pragma once

#include "core/hash/keccak_state.hpp"

namespace ecbatch {

// The 256 bits of a digest, with zeros after them.
template <u32 kWords>
EC_INLINE Words<kWords> digest_of(const KeccakState& state) {
  static_assert(kWords >= 8);
  Words<kWords> digest{};
  EC_UNROLL for (int i = 0; i < 8; ++i) {
    digest.word[i] = swap_bytes(u32(state.lane[i / 2] >> 32 * (i % 2)));
  }
  return digest;
}

// It is used as a Hasher is.
class alignas(16) Keccak256 {
 public:
  static constexpr int kRate = 136;  // in bytes

  template <class Bytes>
  EC_INLINE void put_bytes(const Bytes& bytes) {
    const i64 size = i64(bytes.size);
    // `block` is where the block that is being filled starts, counted from the first of `bytes`.
    EC_ROLLED for (i64 block = -i64(held_); block < size; block += kRate) {
      EC_UNROLL for (int i = 0; i < kRate / 8; ++i) state_.lane[i] ^= lane_at(bytes, block + 8 * i);
      if (block + kRate <= size) state_.permute();
    }
    held_ = (held_ + bytes.size) % kRate;
  }

  // For a whole message of fewer bytes than the rate.
  template <u32 kCount>
  EC_INLINE static Digest of(const Words<kCount>& words) {
    static_assert(kCount % 2 == 0 && 4 * kCount < kRate);
    Keccak256 sponge;
    EC_UNROLL for (u32 i = 0; i < kCount; i += 2) {
      sponge.state_.lane[i / 2] = lane_of(words.word[i], words.word[i + 1]);
    }
    sponge.held_ = 4 * kCount;
    return sponge.finish();
  }

  EC_INLINE Digest finish() {
    const u64 first_bit = u64{1} << 8 * (held_ % 8);
    EC_UNROLL for (u32 i = 0; i < kRate / 8; ++i) state_.lane[i] ^= i == held_ / 8 ? first_bit : 0;
    state_.lane[kRate / 8 - 1] ^= u64{1} << 63;
    state_.permute();
    return digest_of<kDigestWords>(state_);
  }

 private:
  EC_INLINE static u64 lane_of(u32 first, u32 second) {
    return u64(swap_bytes(second)) << 32 | swap_bytes(first);
  }

  // Zeros stand before and after the bytes.
  template <class Bytes>
  EC_CALLED static u64 lane_at(const Bytes bytes, i64 at) {
    const i64 size = i64(bytes.size);
    if (at >= 0 && at + 8 <= size) return lane_of(bytes.word(at), bytes.word(at + 4));
    u64 lane = 0;
    EC_ROLLED for (i64 i = at < 0 ? 0 : at; i < at + 8 && i < size; ++i) {
      lane |= u64(bytes.byte(i)) << 8 * (i - at);
    }
    return lane;
  }

  KeccakState state_;
  u64 held_ = 0;  // the bytes of the block that is being filled
};

}  // namespace ecbatch
