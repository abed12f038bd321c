// The compression function of SM3 (GB/T 32905).
#pragma once

#include "core/hash/hash.hpp"

namespace ecbatch {

struct Sm3 {
  using Word = u32;

  EC_INLINE static Hash<Sm3, 8> hash() {
    return {{{0x7380166f, 0x4914b2b9, 0x172442d7, 0xda8a0600, 0xa96f30bc, 0x163138aa, 0xe38dee4d,
              0xb0fb0e4e}}};
  }

  EC_CALLED static HashState<u32> compress(In<HashState<u32>> state, In<HashBlock<u32>> block) {
    return rounds(state, block);
  }

  // The same on any type that computes as a Word does, such as a vector of them.
  template <class X>
  EC_INLINE static HashState<X> rounds(const HashState<X>& state, HashBlock<X> schedule) {
    X* w = schedule.word;
    HashState<X> next = state;
    auto& [a, b, c, d, e, f, g, h] = next.word;
    EC_UNROLL for (int j = 0; j < 64; ++j) {
      if (const int t = j + 4; t >= 16) {
        const X x = w[t % 16] ^ w[(t - 9) % 16] ^ rotate_left(w[(t - 3) % 16], 15);
        w[t % 16] = permute(x, 15, 23) ^ rotate_left(w[(t - 13) % 16], 7) ^ w[(t - 6) % 16];
      }
      const bool early = j < 16;
      const X a12 = rotate_left(a, 12);
      const X ss1 = rotate_left(a12 + e + rotate_left(early ? 0x79cc4519U : 0x7a879d8aU, j), 7);
      const X tt1 =
          (early ? a ^ b ^ c : majority(a, b, c)) + d + (ss1 ^ a12) + (w[j % 16] ^ w[(j + 4) % 16]);
      const X tt2 = (early ? e ^ f ^ g : choose(e, f, g)) + h + ss1 + w[j % 16];
      next = {{tt1, a, rotate_left(b, 9), c, permute(tt2, 9, 17), e, rotate_left(f, 19), g}};
    }
    EC_UNROLL for (int i = 0; i < 8; ++i) next.word[i] ^= state.word[i];
    return next;
  }

 private:
  template <class X>
  EC_INLINE static X permute(X x, int first, int second) {
    return x ^ rotate_left(x, first) ^ rotate_left(x, second);
  }
};

}  // namespace ecbatch
