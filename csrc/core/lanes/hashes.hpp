// A block of each hash on a vector type V, by the family's own rounds.
#pragma once

#include "core/lanes/limbs.hpp"
#include "core/lanes/loops.hpp"

namespace ecbatch::lanes {

// A word of 32 bits in each half of each lane.
template <class V>
struct Halves {
  V v;

  EC_INLINE Halves operator+(const Halves& b) const { return {v.plus_halves(b.v)}; }
  EC_INLINE Halves operator+(u32 word) const { return *this + Halves{V::all(word * 0x100000001U)}; }
  EC_INLINE Halves operator&(const Halves& b) const { return {v & b.v}; }
  EC_INLINE Halves operator|(const Halves& b) const { return {v | b.v}; }
  EC_INLINE Halves operator^(const Halves& b) const { return {v ^ b.v}; }
  EC_INLINE Halves operator>>(u32 count) const { return {v.shift_halves(count)}; }
  EC_INLINE void operator+=(const Halves& b) { *this = *this + b; }
  EC_INLINE void operator^=(const Halves& b) { v ^= b.v; }

  EC_INLINE friend Halves rotate_left(const Halves& a, int count) {
    return {a.v.rotate_halves(u32(count & 31))};
  }
};

// For SHA-2 and SM3. With words of 32 bits, the second pack is in the high halves.
template <class V, class Family>
class HashLoopsOn final : public HashLoops<Family> {
  static constexpr bool kInHalves = HashLoops<Family>::kPacks == 2;
  using X = std::conditional_t<kInHalves, Halves<V>, V>;

 public:
  using Interface = HashLoops<Family>;
  using Vector = V;

  void absorb(const Pack<typename Interface::State>* states,
              const Pack<const u8>* blocks) const override {
    HashState<X> before;
    HashBlock<X> block;
    load(states, before.word);
    load(blocks, block.word);
    EC_UNROLL for (X& word : block.word) word = with_bytes_swapped(word);
    store(states, Family::rounds(before, block).word);
    V::wipe_registers();
  }

 private:
  // Swaps the high halves of a with the low halves of b.
  EC_INLINE static void transpose(V& a, V& b) {
    const V low = V::all(~0U), lows = low.select(a, b << 32);
    b = low.select(a >> 32, b);
    a = lows;
  }

  EC_INLINE static Halves<V> with_bytes_swapped(const Halves<V>& x) {
    return {V::all(0x00ff00ff00ff00ff).select(x.v.rotate_halves(8), x.v.rotate_halves(24))};
  }

  EC_INLINE static V with_bytes_swapped(const V& x) {
    return rotate_left(with_bytes_swapped(Halves<V>{x}).v, 32);
  }

  template <class T, int kCount>
  EC_INLINE static void load(const Pack<T>* packs, X (&to)[kCount]) {
    EC_UNROLL for (int i = 0; i < kCount; i += kInHalves ? 4 : 2) {
      if constexpr (kInHalves) {
        V::load_pair(packs[0], 4 * i, to[i].v, to[i + 2].v);
        V::load_pair(packs[1], 4 * i, to[i + 1].v, to[i + 3].v);
        transpose(to[i].v, to[i + 1].v);
        transpose(to[i + 2].v, to[i + 3].v);
      } else {
        V::load_pair(packs[0], 8 * i, to[i], to[i + 1]);
      }
    }
  }

  template <class T>
  EC_INLINE static void store(const Pack<T>* packs, const X (&from)[8]) {
    EC_UNROLL for (int i = 0; i < 8; i += kInHalves ? 4 : 2) {
      if constexpr (kInHalves) {
        V a = from[i].v, b = from[i + 1].v, c = from[i + 2].v, d = from[i + 3].v;
        transpose(a, b);
        transpose(c, d);
        V::store_pair(packs[0], 4 * i, a, c);
        V::store_pair(packs[1], 4 * i, b, d);
      } else {
        V::store_pair(packs[0], 8 * i, from[i], from[i + 1]);
      }
    }
  }
};

template <class V>
class HashLoopsOn<V, Keccak256> final : public HashLoops<Keccak256> {
 public:
  using Interface = HashLoops<Keccak256>;
  using Vector = V;

  void absorb(const Pack<KeccakState>* states, const Pack<const u8>* blocks) const override {
    auto words = load_words<V, 25>(*states);
    const auto block = load_words<V, kBlockBytes / 8>(*blocks);
    KeccakStateOf<V> state;
    EC_UNROLL for (int i = 0; i < 25; ++i) state.lane[i] = words[i];
    EC_UNROLL for (int i = 0; i < int(kBlockBytes / 8); ++i) state.lane[i] ^= block[i];
    state.permute();
    EC_UNROLL for (int i = 0; i < 25; ++i) words[i] = state.lane[i];
    store_words(*states, 0, words);
    V::wipe_registers();
  }
};

}  // namespace ecbatch::lanes
