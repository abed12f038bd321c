// The key derivation function of SM2 and SM9 (GB/T 32918.4, section 5.4.3), as a stream cipher.
#pragma once

#include "core/field/mask.hpp"
#include "core/hash/fixed.hpp"
#include "core/hash/sm3.hpp"

namespace ecbatch {

// A secret has block(counter), which is SM3(secret || counter).

// Of exactly one block, as SM2's is.
class BlockSecret {
 public:
  BlockSecret() = default;
  EC_INLINE explicit BlockSecret(const Words<kBlockWords<Sm3>>& secret)
      : keyed_{compress<Sm3>(Sm3::hash().initial, secret.word)} {}

  EC_INLINE Words<8> block(u32 counter) const { return hash_words(keyed_, Words<1>{{counter}}, 1); }

 private:
  Hash<Sm3, 8> keyed_{};
};

// Of any length.
struct HashedSecret {
  Hasher<Sm3> hasher;

  EC_INLINE Words<8> block(u32 counter) const {
    Hasher<Sm3> copy = hasher;
    copy.put(counter, 4);
    return copy.finish<8>();
  }
};

// Bytes to apply a stream to, to get the stream itself.
struct Zeros {
  u64 size;

  EC_INLINE static u32 word(u64 /*at*/) { return 0; }
  EC_INLINE static u8 byte(u64 /*at*/) { return 0; }
};

// Plain data, so that it can be stored after one piece of a message and resumed with the next.
template <class Secret>
class alignas(16) KeyStream {
 public:
  KeyStream() = default;
  EC_INLINE explicit KeyStream(const Secret& secret) : secret_(secret) {}

  // Writes as many bytes to `to` as `from` has; they may be the same memory. Every piece but the
  // last must be a multiple of 32 bytes.
  template <class From, class To>
  EC_INLINE void apply(const From& from, const To& to) {
    Words<8> digest{};
    EC_ROLLED for (u64 at = 0; at < from.size; at += 4) {
      if (at % sizeof digest == 0) digest = block_at(length_ + at);
      u32 word = digest.word[0];
      shift_in(digest, 0);
      if (at + 4 <= from.size) {
        to.set_word(at, from.word(at) ^ word);
        bits_used_ |= word;
        continue;
      }
      EC_ROLLED for (u64 i = at; i < from.size; ++i, word <<= 8) {
        to.set_byte(i, u8(from.byte(i) ^ word >> 24));
        bits_used_ |= word >> 24;
      }
    }
    length_ += from.size;
  }

  // The standards refuse such a stream, which one message of one byte in 256 meets.
  EC_INLINE Mask was_all_zero() const { return Mask::if_zero(bits_used_); }

  // The 32 bytes that come after those that were applied.
  EC_INLINE Words<8> following() const {
    auto both = joined(block_at(length_), block_at(length_ + 32));
    EC_ROLLED for (u32 used = 0; used < length_ % 32; ++used) {
      EC_UNROLL for (u32 i = 0; i < 16; ++i) {
        both.word[i] = both.word[i] << 8 | (i < 15 ? both.word[i + 1] >> 24 : 0);
      }
    }
    Words<8> first;
    EC_UNROLL for (u32 i = 0; i < 8; ++i) first.word[i] = both.word[i];
    return first;
  }

 private:
  EC_INLINE Words<8> block_at(u64 position) const { return secret_.block(u32(position / 32 + 1)); }

  Secret secret_{};
  u64 length_ = 0;
  u32 bits_used_ = 0;
};

}  // namespace ecbatch
