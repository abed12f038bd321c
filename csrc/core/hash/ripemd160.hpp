// RIPEMD-160 of 32 bytes, as Bitcoin takes it of a SHA-256 digest (Dobbertin, Bosselaers and
// Preneel, "RIPEMD-160: a strengthened version of RIPEMD", 1996). Its words are little-endian.
#pragma once

#include "core/hash/hash.hpp"

namespace ecbatch::ripemd160 {

constexpr int kRounds = 5, kSteps = 16;

struct Line {
  u32 a, b, c, d, e;
};

EC_INLINE u32 mixed(int function, u32 x, u32 y, u32 z) {
  if (function == 0) return x ^ y ^ z;
  if (function == 1) return choose(x, y, z);
  if (function == 2) return (x | ~y) ^ z;
  return function == 3 ? choose(z, x, y) : x ^ (y | ~z);
}

// A table has a hex digit for each of its 16 entries, the first on the left.
EC_INLINE constexpr int entry(u64 table, int i) { return int(table >> (60 - 4 * i) & 15); }

// The word that a step reads. Each round applies the permutation rho once more, and the right line
// starts from 9 i + 5.
EC_INLINE constexpr int word_at(bool right, int round, int step) {
  int word = right ? (9 * step + 5) % 16 : step;
  for (int i = 0; i < round; ++i) word = entry(0x74d1a6f3c0952eb8, word);
  return word;
}

// The steps from kStep on. Each index is a constant, so a GPU keeps the block in registers.
template <bool kRight, int kStep = 0>
EC_INLINE Line run_line(const Line& line, const u32 (&block)[16]) {
  // By round and by word, the same for both lines.
  constexpr u64 kShifts[] = {0xbefc5879bdef6798, 0xcdbf6997cfbd7877, 0xdfeb7768dedc5569,
                             0xebce8655fcfe9986, 0xfcdd9586ebcb8655};
  // 2^30 times the square roots, and then the cube roots, of 2, 3, 5 and 7.
  constexpr u32 kLeft[] = {0, 0x5a827999, 0x6ed9eba1, 0x8f1bbcdc, 0xa953fd4e};
  constexpr u32 kOfRight[] = {0x50a28be6, 0x5c4dd124, 0x6d703ef3, 0x7a6d76e9, 0};
  constexpr int kRound = kStep / kSteps, kWord = word_at(kRight, kRound, kStep % kSteps);
  constexpr int kShift = entry(kShifts[kRound], kWord);
  constexpr u32 kAdded = kRight ? kOfRight[kRound] : kLeft[kRound];
  const u32 mix = mixed(kRight ? kRounds - 1 - kRound : kRound, line.b, line.c, line.d);
  const u32 next = rotate_left(line.a + mix + block[kWord] + kAdded, kShift) + line.e;
  const Line after{line.e, next, line.b, rotate_left(line.c, 10), line.d};
  if constexpr (kStep + 1 == kRounds * kSteps) {
    return after;
  } else {
    return run_line<kRight, kStep + 1>(after, block);
  }
}

EC_INLINE Words<5> of(const Words<8>& message) {
  u32 block[16] = {};
  EC_UNROLL for (int i = 0; i < 8; ++i) block[i] = swap_bytes(message.word[i]);
  block[8] = 0x80;
  block[14] = 256;
  const Line start{0x67452301, 0xefcdab89, 0x98badcfe, 0x10325476, 0xc3d2e1f0};
  const Line left = run_line<false>(start, block), right = run_line<true>(start, block);
  return {{swap_bytes(start.b + left.c + right.d), swap_bytes(start.c + left.d + right.e),
           swap_bytes(start.d + left.e + right.a), swap_bytes(start.e + left.a + right.b),
           swap_bytes(start.a + left.b + right.c)}};
}

}  // namespace ecbatch::ripemd160
