// Integer types, and the attributes that let one source serve the host and the GPU.
#pragma once

#include <cstddef>
#include <cstdint>

#ifdef __CUDACC__
#define EC_HD __host__ __device__
#define EC_CALLED __host__ __device__ __noinline__
#else
#define EC_HD
#define EC_CALLED __attribute__((noinline))
#endif

// Forced inlining doubles the time to compile. It is of no use to the host's side of a CUDA unit,
// nor to code that only tests run.
#ifdef __CUDA_ARCH__
#define EC_INLINE __host__ __device__ __forceinline__
#define EC_INLINE_LAMBDA __attribute__((always_inline))
#elif defined(__CUDACC__) || defined(ECBATCH_FOR_TESTS)
#define EC_INLINE EC_HD inline
#define EC_INLINE_LAMBDA
#else
#define EC_INLINE __attribute__((always_inline)) inline
#define EC_INLINE_LAMBDA __attribute__((always_inline))
#endif

// On the GPU an array stays in registers only if every index is known at compile time.
#if defined(__CUDA_ARCH__) || defined(__clang__)
#define EC_UNROLL _Pragma("unroll")
#define EC_ROLLED _Pragma("unroll 1")
#elif defined(__CUDACC__)
#define EC_UNROLL
#define EC_ROLLED
#else
#define EC_UNROLL _Pragma("GCC unroll 80")
#define EC_ROLLED
#endif

namespace ecbatch {

using u8 = std::uint8_t;
using u32 = std::uint32_t;
using u64 = std::uint64_t;
using i32 = std::int32_t;
using i64 = std::int64_t;

static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "limbs are read as little-endian words");

// Of a point with such coordinates: enough for the GPU to move it 16 bytes at a time, and for the
// CPU's vectors. Of two alignas, nvcc would take the last and not the larger.
template <class Element>
constexpr std::size_t kAlignmentOf = alignof(Element) > 16 ? alignof(Element) : 16;

EC_INLINE u32 swap_bytes(u32 word) {
#ifdef __CUDA_ARCH__
  return __byte_perm(word, 0, 0x0123);
#else
  return __builtin_bswap32(word);
#endif
}

// An argument of an EC_CALLED function. The GPU passes values in registers, and would put anything
// passed by reference in memory.
#ifdef __CUDA_ARCH__
template <class T>
using In = const T;
#else
template <class T>
using In = const T&;
#endif

}  // namespace ecbatch
