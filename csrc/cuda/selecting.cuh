// The look-ups that hide a secret index. Those in shared memory read it in patterns whose banks
// depend on the thread alone, so that no index can cause a conflict and every one takes the same
// time. The others read every entry, at addresses that depend on the thread alone.
#pragma once

#include "core/field/mask.hpp"
#include "cuda/runner.hpp"

namespace ecbatch::cuda {

constexpr u32 kWarp = 32;

constexpr u32 kSharedEntries = 1U << (GpuWindows::for_secrets(kUsualPointBytes) - 1);
constexpr u32 kWindowBytes = 2 * kUsualPointBytes * kSharedEntries;
static_assert(kWindowBytes <= kMostSharedBytes);

// The block copies the window to shared memory, each entry twice, side by side across all 32 banks.
// Loads of 16 bytes are served eight threads at a time. Those eight always take eight different
// quarters, of either copy and in an order of their own, and then put them back in order.
template <class T>
class SharedWindow {
  static_assert(sizeof(T) == 4 * sizeof(uint4));

 public:
  EC_INLINE explicit SharedWindow([[maybe_unused]] const T* entries) {
#ifdef __CUDA_ARCH__
    constexpr u32 kQuarters = 4 * kSharedEntries;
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

// Each lane loads one of 32 entries, and takes the words of the one it wants from the lane that has
// them. A shuffle takes the same time whichever lanes it names. This serves points of any size.
template <class T>
class ShuffledWindow {
 public:
  EC_INLINE explicit ShuffledWindow(const T* entries) : entries_(entries) {}

  EC_INLINE T select([[maybe_unused]] u32 index) const {
    T entry{};
#ifdef __CUDA_ARCH__
    constexpr u32 kRounds = (1U << (GpuWindows::for_secrets(sizeof(T)) - 1)) / kWarp;
    constexpr u32 kQuads = sizeof(T) / sizeof(uint4);
    uint4 chosen[kQuads] = {};
    EC_ROLLED for (u32 round = 0; round < kRounds; ++round) {
      const auto* own =
          reinterpret_cast<const uint4*>(entries_ + kWarp * round + threadIdx.x % kWarp);
      const u32 wanted = Mask::if_zero(index / kWarp ^ round).template as<u32>();
      const auto take = [&](u32 word) { return __shfl_sync(~0U, word, index % kWarp) & wanted; };
      EC_UNROLL for (u32 i = 0; i < kQuads; ++i) {
        const uint4 quad = __ldg(own + i);
        chosen[i].x |= take(quad.x);
        chosen[i].y |= take(quad.y);
        chosen[i].z |= take(quad.z);
        chosen[i].w |= take(quad.w);
      }
    }
    memcpy(&entry, chosen, sizeof(T));
#endif
    return entry;
  }

 private:
  const T* entries_;
};

// A Scratch in shared memory, with a row for each thread.
template <class T, u32 kCount>
class SharedRowTable {
 public:
  static constexpr bool kShared = true;
  static constexpr u32 kBlockBytes = kBlock * kCount * sizeof(T);

  EC_INLINE SharedRowTable(void* shared, u32 thread) : entries_(shared, kBlock), thread_(thread) {}

  EC_INLINE void put(u32 index, const T& value) { entries_.put(thread_, value, index); }
  EC_INLINE T select(u32 index) const { return entries_.get(thread_, index); }

 private:
  Scratch<T> entries_;
  u32 thread_;
};

// select() of the type, which a member of that name would hide.
template <class T>
EC_INLINE T either(Mask mask, const T& if_set, const T& if_clear) {
  return select(mask, if_set, if_clear);
}

// For a table that shared memory has no room for. Beside products of such long numbers, reading all
// of it costs little.
template <class T, u32 kCount>
class ScannedRowTable {
 public:
  static constexpr bool kShared = false;
  using Entries = Scratch<T>;

  static Entries room(Runner& run) { return run.scratch<T>(kCount); }

  EC_INLINE ScannedRowTable(Entries entries, u32 row) : entries_(entries), row_(row) {}

  EC_INLINE void put(u32 index, const T& value) { entries_.put(row_, value, index); }

  EC_INLINE T select(u32 index) const {
    T chosen{};
    EC_ROLLED for (u32 i = 0; i < kCount; ++i) {
      chosen = either(Mask::if_zero(i ^ index), entries_.get(row_, i), chosen);
    }
    return chosen;
  }

 private:
  Entries entries_;
  u32 row_;
};

}  // namespace ecbatch::cuda
