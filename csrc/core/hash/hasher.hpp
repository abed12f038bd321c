// Padding and buffering for the hashes that take blocks of 16 big-endian words: SHA-2 and SM3.
// Only the length of the input decides a branch or an address.
#pragma once

#include "core/base.hpp"

namespace ecbatch {

template <class Word>
struct HashState {
  Word word[8];
};

template <class Word>
struct HashBlock {
  Word word[16];
};

// Big-endian 32-bit words, and zeros after them.
struct Digest {
  u32 word[16];
};

// One hash of a family, which provides Word and compress(state, block).
template <class Family>
struct Hash {
  HashState<typename Family::Word> initial;
  u32 words;  // of the digest
};

// The count is taken modulo the size of the word.
template <class Word>
EC_INLINE Word rotate_left(Word x, int count) {
  constexpr int kMask = 8 * sizeof(Word) - 1;
  return x << (count & kMask) | x >> (-count & kMask);
}

template <class Word>
EC_INLINE Word choose(Word x, Word y, Word z) {
  return z ^ (x & (y ^ z));
}

template <class Word>
EC_INLINE Word majority(Word x, Word y, Word z) {
  return (x & y) | (z & (x | y));
}

// Plain data, so that it can be stored after one piece of a message and resumed with the next.
template <class Family>
class alignas(16) Hasher {
  using Word = typename Family::Word;

 public:
  static constexpr u32 kBlockWords = 16 * sizeof(Word) / 4;

  Hasher() = default;
  EC_INLINE explicit Hasher(const Hash<Family>& hash) : state_(hash.initial), words_(hash.words) {}

  // Appends a big-endian value of 1 to 4 bytes.
  EC_INLINE void put(u32 value, u32 bytes) {
    const u32 held = u32(length_ % 4) + bytes;
    const u32 slot = u32(length_ / 4 % kBlockWords);
    const u64 bits = u64(pending_) << 8 * bytes | value;
    pending_ = u32(bits);
    length_ += bytes;
    if (held < 4) return;
    block_[slot] = u32(bits >> 8 * (held - 4));
    if (slot == kBlockWords - 1) compress();
  }

  EC_CALLED void put_words(const u32* words, u32 count) {
    EC_ROLLED for (u32 i = 0; i < count; ++i) put(words[i], 4);
  }

  // Appends the integer's bytes, most significant first.
  template <class Int>
  EC_INLINE void put_integer(const Int& value) {
    u32 words[Int::kLimbs];
    EC_UNROLL for (int i = 0; i < Int::kLimbs; ++i) words[i] = value.limb(Int::kLimbs - 1 - i);
    put_words(words, Int::kLimbs);
  }

  // `Bytes` has `size`, byte(i), and word(i) for the big-endian word that starts at byte i.
  template <class Bytes>
  EC_INLINE void put_bytes(const Bytes& bytes) {
    u64 i = 0;
    EC_ROLLED for (; i + 4 <= bytes.size; i += 4) put(bytes.word(i), 4);
    EC_ROLLED for (; i < bytes.size; ++i) put(bytes.byte(i), 1);
  }

  // The padding goes straight into the block, so that rows of different lengths compress together.
  EC_CALLED Digest finish() {
    const u32 slot = u32(length_ / 4 % kBlockWords);
    block_[slot] = (pending_ << 8 | 0x80) << 8 * (3 - length_ % 4);
    for (u32 i = slot + 1; i < kBlockWords; ++i) block_[i] = 0;
    if (slot >= kBlockWords - kBlockWords / 8) {
      compress();
      for (u32& word : block_) word = 0;
    }
    block_[kBlockWords - 2] = u32(length_ >> 29);
    block_[kBlockWords - 1] = u32(length_ << 3);
    compress();

    Digest digest{};
    EC_UNROLL for (u32 i = 0; i < 8 * kParts; ++i) {
      const Word word = state_.word[i / kParts] >> 32 * (kParts - 1 - i % kParts);
      if (i < words_) digest.word[i] = u32(word);
    }
    return digest;
  }

 private:
  static constexpr u32 kParts = sizeof(Word) / 4;

  EC_INLINE void compress() {
    HashBlock<Word> block{};
    EC_UNROLL for (u32 i = 0; i < kBlockWords; ++i) {
      block.word[i / kParts] |= Word(block_[i]) << 32 * (kParts - 1 - i % kParts);
    }
    state_ = Family::compress(state_, block);
  }

  HashState<Word> state_{};
  u32 block_[kBlockWords] = {};
  u64 length_ = 0;   // in bytes
  u32 pending_ = 0;  // its low length_ % 4 bytes are not in the block yet
  u32 words_ = 0;
};

// RFC 2104, for a key that is a digest of the same hash.
template <class Family>
class Hmac {
 public:
  EC_INLINE Hmac(const Hash<Family>& hash, const Digest& key)
      : inner_(hash), outer_(hash), words_(hash.words) {
    EC_ROLLED for (u32 i = 0; i < Hasher<Family>::kBlockWords; ++i) {
      const u32 word = i < words_ ? key.word[i] : 0;
      inner_.put(word ^ 0x36363636, 4);
      outer_.put(word ^ 0x5c5c5c5c, 4);
    }
  }

  EC_INLINE Hasher<Family> start() const { return inner_; }

  EC_CALLED Digest finish(Hasher<Family>& message) const {
    Hasher<Family> outer = outer_;
    outer.put_words(message.finish().word, words_);
    return outer.finish();
  }

 private:
  Hasher<Family> inner_;
  Hasher<Family> outer_;
  u32 words_;
};

// The integer that the leftmost bits of a digest spell: bits2int of RFC 6979.
template <class Int>
EC_INLINE Int leading_integer(const Digest& digest, u32 words) {
  const u32 used = words < Int::kLimbs ? words : Int::kLimbs;
  Int value{};
  EC_UNROLL for (int i = 0; i < Int::kLimbs; ++i) {
    if (u32(i) < used) value.set_limb(i, digest.word[used - 1 - i]);
  }
  return value;
}

}  // namespace ecbatch
