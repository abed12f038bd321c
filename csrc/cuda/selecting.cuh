// The look-ups that hide a secret index. Both read shared memory, in patterns whose banks depend on
// the thread alone, so that no index can cause a conflict and every one takes the same time.
#pragma once

#include "core/field/mask.hpp"
#include "cuda/runner.hpp"

namespace ecbatch::cuda {

constexpr u32 kWindowBytes = 128 << (Runner::kSecretWindow - 1);
static_assert(kWindowBytes <= kMostSharedBytes);

// The block copies the window to shared memory, each entry twice, side by side across all 32 banks.
// Loads of 16 bytes are served eight threads at a time. Those eight always take eight different
// quarters, of either copy and in an order of their own, and then put them back in order.
template <class T>
class Runner::Window {
  static_assert(sizeof(T) == 4 * sizeof(uint4));

 public:
  EC_INLINE explicit Window([[maybe_unused]] const T* entries) {
#ifdef __CUDA_ARCH__
    constexpr u32 kQuarters = 4U << (kSecretWindow - 1);
    constexpr u32 kAtOnce = 8;  // loads in flight, which take registers
    static_assert(kQuarters % (32 * kAtOnce) == 0);
    const auto* from = reinterpret_cast<const uint4*>(entries);
    __syncthreads();
    EC_ROLLED for (u32 first = kAtOnce * (threadIdx.x & ~31U); first < kQuarters;
                   first += kAtOnce * blockDim.x) {
      const u32 at = first + threadIdx.x % 32;
      uint4 loaded[kAtOnce];
      EC_UNROLL for (u32 i = 0; i < kAtOnce; ++i) loaded[i] = __ldg(from + at + 32 * i);
      EC_UNROLL for (u32 i = 0; i < kAtOnce; ++i) {
        uint4* copies = slots() + at / 4 * 8 + 64 * i;
        copies[at % 8] = loaded[i];
        copies[at % 8 ^ 4] = loaded[i];
      }
    }
    __syncthreads();
#endif
  }

  EC_INLINE T select([[maybe_unused]] u32 index) const {
    T entry{};
#ifdef __CUDA_ARCH__
    uint4 quarters[4];
    EC_UNROLL for (u32 i = 0; i < 4; ++i) quarters[i] = slots()[8 * index + (threadIdx.x % 8 ^ i)];
    EC_UNROLL for (u32 bit = 1; bit < 4; bit *= 2) {
      // A bool would hold a predicate through the whole loop, and the carries need them all.
      const Mask swapped = Mask::from_bit(threadIdx.x / bit & 1);
      EC_UNROLL for (u32 i = 0; i < 4; ++i) {
        if ((i & bit) != 0) continue;
        const uint4 lower = quarters[i], upper = quarters[i + bit];
        quarters[i] = choose(swapped, upper, lower);
        quarters[i + bit] = choose(swapped, lower, upper);
      }
    }
    memcpy(&entry, quarters, sizeof(T));
#endif
    return entry;
  }

 private:
  EC_INLINE static uint4 choose(Mask mask, uint4 a, uint4 b) {
    return {mask.select(a.x, b.x), mask.select(a.y, b.y), mask.select(a.z, b.z),
            mask.select(a.w, b.w)};
  }

  __device__ static uint4* slots() {
    extern __shared__ uint4 shared[];
    return shared;
  }
};

// A Scratch in shared memory, with a row for each thread.
template <class T, u32 kCount>
class Runner::RowTable {
 public:
  static constexpr u32 kBlockBytes = kBlock * kCount * sizeof(T);
  static_assert(kBlockBytes <= kMostSharedBytes);

  EC_INLINE RowTable(void* shared, u32 thread) : entries_(shared, kBlock), thread_(thread) {}

  EC_INLINE void put(u32 index, const T& value) { entries_.put(thread_, value, index); }
  EC_INLINE T select(u32 index) const { return entries_.get(thread_, index); }

 private:
  Scratch<T> entries_;
  u32 thread_;
};

}  // namespace ecbatch::cuda
