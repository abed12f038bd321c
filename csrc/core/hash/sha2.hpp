// The compression functions of SHA-2 (FIPS 180-4).
#pragma once

#include "core/hash/hash.hpp"
#include "core/hash/sha256_x86.hpp"

namespace ecbatch {

// SHA-224 and SHA-256 for 32-bit words; SHA-384 and SHA-512 for 64-bit words.
template <class W>
struct Sha2 {
  using Word = W;
  static constexpr bool kLong = sizeof(Word) == 8;

  // The one whose digest has 32 * kWords bits.
  template <u32 kWords>
  EC_INLINE static Hash<Sha2, kWords> hash() {
    // The first 64 bits of the fractional parts of the square roots of the first 16 primes.
    constexpr u64 kRoots[16] = {
        0x6a09e667f3bcc908, 0xbb67ae8584caa73b, 0x3c6ef372fe94f82b, 0xa54ff53a5f1d36f1,
        0x510e527fade682d1, 0x9b05688c2b3e6c1f, 0x1f83d9abfb41bd6b, 0x5be0cd19137e2179,
        0xcbbb9d5dc1059ed8, 0x629a292a367cd507, 0x9159015a3070dd17, 0x152fecd8f70e5939,
        0x67332667ffc00b31, 0x8eb44a8768581511, 0xdb0c2e0d64f98fa7, 0x47b5481dbefa4fa4};
    constexpr bool kTruncated = 4 * kWords < sizeof(HashState<Word>);
    Hash<Sha2, kWords> hash{};
    EC_UNROLL for (int i = 0; i < 8; ++i) {
      hash.initial.word[i] = Word(kTruncated ? kRoots[8 + i] : kRoots[i] >> (kLong ? 0 : 32));
    }
    return hash;
  }

  EC_INLINE static HashState<Word> compress(const HashState<Word>& state,
                                            const HashBlock<Word>& block) {
#ifdef EC_X86_64
    if constexpr (!kLong) {
      static constexpr Constants kConstants = constants();
      if (cpu_features.sha) return x86::compress_sha256(state, block, kConstants.word);
    }
#endif
    return compress_portable(state, block);
  }

  // The same on any type that computes as a Word does, such as a vector of them.
  template <class X>
  EC_INLINE static HashState<X> rounds(const HashState<X>& state, HashBlock<X> schedule) {
    constexpr Constants kConstants = constants();
    X* w = schedule.word;
    HashState<X> next = state;
    auto& [a, b, c, d, e, f, g, h] = next.word;
    EC_UNROLL for (int t = 0; t < kRounds; ++t) {
      if (t >= 16) {
        const X x = w[(t - 15) % 16];
        const X y = w[(t - 2) % 16];
        w[t % 16] += w[(t - 7) % 16] + (kLong ? mix(x, 1, 8) ^ x >> 7 : mix(x, 7, 18) ^ x >> 3) +
                     (kLong ? mix(y, 19, 61) ^ y >> 6 : mix(y, 17, 19) ^ y >> 10);
      }
      const X t1 = h + (kLong ? mix(e, 14, 18, 41) : mix(e, 6, 11, 25)) + choose(e, f, g) +
                   kConstants.word[t] + w[t % 16];
      const X t2 = (kLong ? mix(a, 28, 34, 39) : mix(a, 2, 13, 22)) + majority(a, b, c);
      next = {{t1 + t2, a, b, c, d + t1, e, f, g}};
    }
    EC_UNROLL for (int i = 0; i < 8; ++i) next.word[i] += state.word[i];
    return next;
  }

 private:
  static constexpr int kRounds = kLong ? 80 : 64;

  struct Constants {
    Word word[kRounds];
  };

  EC_HD static constexpr Constants constants() {
    // The first 64 bits of the fractional parts of the cube roots of the first 80 primes.
    constexpr u64 kRoots[80] = {
        0x428a2f98d728ae22, 0x7137449123ef65cd, 0xb5c0fbcfec4d3b2f, 0xe9b5dba58189dbbc,
        0x3956c25bf348b538, 0x59f111f1b605d019, 0x923f82a4af194f9b, 0xab1c5ed5da6d8118,
        0xd807aa98a3030242, 0x12835b0145706fbe, 0x243185be4ee4b28c, 0x550c7dc3d5ffb4e2,
        0x72be5d74f27b896f, 0x80deb1fe3b1696b1, 0x9bdc06a725c71235, 0xc19bf174cf692694,
        0xe49b69c19ef14ad2, 0xefbe4786384f25e3, 0x0fc19dc68b8cd5b5, 0x240ca1cc77ac9c65,
        0x2de92c6f592b0275, 0x4a7484aa6ea6e483, 0x5cb0a9dcbd41fbd4, 0x76f988da831153b5,
        0x983e5152ee66dfab, 0xa831c66d2db43210, 0xb00327c898fb213f, 0xbf597fc7beef0ee4,
        0xc6e00bf33da88fc2, 0xd5a79147930aa725, 0x06ca6351e003826f, 0x142929670a0e6e70,
        0x27b70a8546d22ffc, 0x2e1b21385c26c926, 0x4d2c6dfc5ac42aed, 0x53380d139d95b3df,
        0x650a73548baf63de, 0x766a0abb3c77b2a8, 0x81c2c92e47edaee6, 0x92722c851482353b,
        0xa2bfe8a14cf10364, 0xa81a664bbc423001, 0xc24b8b70d0f89791, 0xc76c51a30654be30,
        0xd192e819d6ef5218, 0xd69906245565a910, 0xf40e35855771202a, 0x106aa07032bbd1b8,
        0x19a4c116b8d2d0c8, 0x1e376c085141ab53, 0x2748774cdf8eeb99, 0x34b0bcb5e19b48a8,
        0x391c0cb3c5c95a63, 0x4ed8aa4ae3418acb, 0x5b9cca4f7763e373, 0x682e6ff3d6b2b8a3,
        0x748f82ee5defb2fc, 0x78a5636f43172f60, 0x84c87814a1f0ab72, 0x8cc702081a6439ec,
        0x90befffa23631e28, 0xa4506cebde82bde9, 0xbef9a3f7b2c67915, 0xc67178f2e372532b,
        0xca273eceea26619c, 0xd186b8c721c0c207, 0xeada7dd6cde0eb1e, 0xf57d4f7fee6ed178,
        0x06f067aa72176fba, 0x0a637dc5a2c898a6, 0x113f9804bef90dae, 0x1b710b35131c471b,
        0x28db77f523047d84, 0x32caab7b40c72493, 0x3c9ebe0a15c9bebc, 0x431d67c49c100d4c,
        0x4cc5d4becb3e42b6, 0x597f299cfc657e2a, 0x5fcb6fab3ad6faec, 0x6c44198c4a475817};
    Constants constants{};
    for (int t = 0; t < kRounds; ++t) constants.word[t] = Word(kRoots[t] >> (kLong ? 0 : 32));
    return constants;
  }

  EC_CALLED static HashState<Word> compress_portable(In<HashState<Word>> state,
                                                     In<HashBlock<Word>> block) {
    return rounds(state, block);
  }

  template <class X, class... Counts>
  EC_INLINE static X mix(X x, Counts... counts) {
    return (rotate_left(x, -counts) ^ ...);
  }
};

}  // namespace ecbatch
