// The compression function of SHA-512 or SM3 on a vector type V, by the family's own rounds.
#pragma once

#include "core/lanes/limbs.hpp"
#include "core/lanes/loops.hpp"

namespace ecbatch::lanes {

// A word of 32 bits in the low half of each lane. The high halves are of no account.
template <class V>
struct HalfWord {
  V v;

  EC_INLINE HalfWord operator+(const HalfWord& b) const { return {v.plus_halves(b.v)}; }
  EC_INLINE HalfWord operator+(u32 word) const { return {v.plus_halves(V::all(word))}; }
  EC_INLINE HalfWord operator&(const HalfWord& b) const { return {v & b.v}; }
  EC_INLINE HalfWord operator|(const HalfWord& b) const { return {v | b.v}; }
  EC_INLINE HalfWord operator^(const HalfWord& b) const { return {v ^ b.v}; }
  EC_INLINE void operator^=(const HalfWord& b) { v = v ^ b.v; }

  EC_INLINE friend HalfWord rotate_left(const HalfWord& a, int count) {
    return {a.v.rotate_halves(u32(count))};
  }
};

template <class V, class Family>
class HashLoopsOn final : public HashLoops<Family> {
  using Word = typename Family::Word;
  static constexpr bool kIsHalf = sizeof(Word) == 4;
  using X = std::conditional_t<kIsHalf, HalfWord<V>, V>;

 public:
  using Interface = HashLoops<Family>;
  using Vector = V;

  void compress(const Pack<HashState<Word>>& states,
                const Pack<const HashBlock<Word>>& blocks) const override {
    HashState<X> before;
    HashBlock<X> block;
    load(states, before.word);
    load(blocks, block.word);
    const HashState<X> after = Family::rounds(before, block);
    constexpr int kCount = kIsHalf ? 4 : 8;
    Limbs<V, kCount> words;
    EC_UNROLL for (int i = 0; i < kCount; ++i) {
      if constexpr (kIsHalf) {
        words[i] = (after.word[2 * i].v & V::all(~0U)) | after.word[2 * i + 1].v << 32;
      } else {
        words[i] = after.word[i];
      }
    }
    store_words(states, 0, words);
    V::wipe_registers();
  }

 private:
  template <class T, int kCount>
  EC_INLINE static void load(const Pack<T>& pack, X (&to)[kCount]) {
    constexpr int kParts = kIsHalf ? 2 : 1;
    const auto words = load_words<V, kCount / kParts>(pack);
    EC_UNROLL for (int i = 0; i < kCount; ++i) to[i] = {words[i / kParts] >> u32(i % kParts * 32)};
  }
};

}  // namespace ecbatch::lanes
