// The compression function of SHA-256, for where cpu_features.sha is set.
#pragma once

#include "core/features.hpp"
#include "core/hash/hash.hpp"

#ifdef EC_X86_64

#include <immintrin.h>

namespace ecbatch::x86 {

// `constants` has a word for each of the 64 rounds. Vectors of the state are named from the highest
// lane down, as in Intel's manual.
// NOLINTBEGIN(portability-simd-intrinsics)
__attribute__((target("sha,ssse3"))) EC_CALLED inline HashState<u32> compress_sha256(
    const HashState<u32>& state, const HashBlock<u32>& block, const u32* constants) {
  constexpr int kReversed = _MM_SHUFFLE(0, 1, 2, 3);
  const auto load = [](const u32* at) {
    return _mm_loadu_si128(reinterpret_cast<const __m128i*>(at));
  };
  const auto store = [](u32* at, __m128i words) {
    _mm_storeu_si128(reinterpret_cast<__m128i*>(at), words);
  };

  const __m128i dcba = load(state.word);
  const __m128i hgfe = load(state.word + 4);
  __m128i abef = _mm_shuffle_epi32(_mm_unpacklo_epi64(dcba, hgfe), kReversed);
  __m128i cdgh = _mm_shuffle_epi32(_mm_unpackhi_epi64(dcba, hgfe), kReversed);

  __m128i w[4];  // the last 16 words of the schedule
  EC_UNROLL for (int i = 0; i < 16; ++i) {
    if (i < 4) {
      w[i] = load(block.word + 4 * i);
    } else {
      const __m128i oldest = _mm_sha256msg1_epu32(w[i % 4], w[(i - 3) % 4]);
      const __m128i seven_back = _mm_alignr_epi8(w[(i - 1) % 4], w[(i - 2) % 4], 4);
      w[i % 4] = _mm_sha256msg2_epu32(_mm_add_epi32(oldest, seven_back), w[(i - 1) % 4]);
    }
    // Two rounds turn abef into cdgh, so the vectors trade places, and two more trade them back.
    const __m128i input = _mm_add_epi32(w[i % 4], load(constants + 4 * i));
    cdgh = _mm_sha256rnds2_epu32(cdgh, abef, input);
    abef = _mm_sha256rnds2_epu32(abef, cdgh, _mm_unpackhi_epi64(input, input));
  }

  const __m128i feba = _mm_shuffle_epi32(abef, kReversed);
  const __m128i hgdc = _mm_shuffle_epi32(cdgh, kReversed);
  HashState<u32> next;
  store(next.word, _mm_add_epi32(dcba, _mm_unpacklo_epi64(feba, hgdc)));
  store(next.word + 4, _mm_add_epi32(hgfe, _mm_unpackhi_epi64(feba, hgdc)));
  return next;
}
// NOLINTEND(portability-simd-intrinsics)

}  // namespace ecbatch::x86

#endif
