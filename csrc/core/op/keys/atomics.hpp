// Words that the rows of a stage share. None of these orders any other access.
#pragma once

#include "core/base.hpp"

namespace ecbatch {

EC_INLINE u32 shared_load(const u32* word) {
#ifdef __CUDA_ARCH__
  return *static_cast<const volatile u32*>(word);
#else
  return __atomic_load_n(word, __ATOMIC_RELAXED);
#endif
}

// Gives what it was.
// NOLINTNEXTLINE(readability-non-const-parameter): the built-in function writes to it.
EC_INLINE u32 shared_add(u32* word, u32 amount) {
#ifdef __CUDA_ARCH__
  return atomicAdd(word, amount);
#else
  return __atomic_fetch_add(word, amount, __ATOMIC_RELAXED);
#endif
}

// Sets it to `value` if it is zero. Gives what it then is.
// NOLINTNEXTLINE(readability-non-const-parameter): the built-in function writes to it.
EC_INLINE u32 shared_claim(u32* word, u32 value) {
  u32 found = shared_load(word);
  if (found != 0) return found;
#ifdef __CUDA_ARCH__
  found = atomicCAS(word, 0, value);
#else
  __atomic_compare_exchange_n(word, &found, value, false, __ATOMIC_RELAXED, __ATOMIC_RELAXED);
#endif
  return found == 0 ? value : found;
}

// shared_add() of one. Additions to one word wait for each other, so a warp makes one for all of
// its lanes that have the same word.
EC_INLINE u32 take_number(u32* word) {
#ifdef __CUDA_ARCH__
  const u32 peers = __match_any_sync(__activemask(), reinterpret_cast<unsigned long long>(word));
  const u32 before = __popc(peers & ((1U << threadIdx.x % 32) - 1));
  const u32 first = before == 0 ? atomicAdd(word, __popc(peers)) : 0;
  return __shfl_sync(peers, first, __ffs(peers) - 1) + before;
#else
  return shared_add(word, 1);
#endif
}

}  // namespace ecbatch
