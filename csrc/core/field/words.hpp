// The word layer: all that differs between the GPU's arithmetic and the CPU's. It has three forms:
// PTX on 32-bit words, a host model of those same instructions, and 64-bit host words.
#pragma once

#include "core/features.hpp"
#include "core/field/mask.hpp"

#ifdef EC_X86_64
#include <x86intrin.h>
#endif

namespace ecbatch {

// The state of one chain of additions, or of subtractions, from the lowest word upward.
template <class Word>
class Carry;
template <class Word>
class Borrow;

// PTX has a single carry flag, but the hardware has one in every predicate register. Each step here
// loads the flag from a value and saves it again, and ptxas removes both moves. Chains can then be
// interleaved at no cost, and no state is hidden from the compiler between two statements.
template <>
class Carry<u32> {
 public:
  EC_INLINE explicit Carry(u32 bit = 0) : bit_(bit) {}

  EC_INLINE u32 add(u32 a, u32 b) {
#ifdef __CUDA_ARCH__
    u32 sum;
    asm("add.cc.u32 %1, %1, -1; addc.cc.u32 %0, %2, %3; addc.u32 %1, 0, 0;"
        : "=r"(sum), "+&r"(bit_)
        : "r"(a), "r"(b));
    return sum;
#else
    const u64 sum = u64(a) + b + bit_;
    bit_ = u32(sum >> 32);
    return u32(sum);
#endif
  }

  // Adds a * b to the two words, as one IMAD.WIDE instruction.
  EC_INLINE void multiply_add(u32& low, u32& high, u32 a, u32 b) {
#ifdef __CUDA_ARCH__
    asm("add.cc.u32 %2, %2, -1; madc.lo.cc.u32 %0, %3, %4, %0; madc.hi.cc.u32 %1, %3, %4, %1;"
        "addc.u32 %2, 0, 0;"
        : "+&r"(low), "+&r"(high), "+&r"(bit_)
        : "r"(a), "r"(b));
#else
    const u64 product = u64(a) * b;
    low = add(low, u32(product));
    high = add(high, u32(product >> 32));
#endif
  }

  EC_INLINE u32 bit() const { return bit_; }

 private:
  u32 bit_;
};

// Zero, for subtracting from. The adder complements an operand for free only if the other is in a
// register, and ptxas puts no constant in one. No lane has lane 31 below it.
EC_INLINE u32 zero_in_register() {
  u32 zero = 0;
#ifdef __CUDA_ARCH__
  asm("{.reg .u32 below; mov.u32 below, %%lanemask_lt; shr.u32 %0, below, 31;}" : "=r"(zero));
#endif
  return zero;
}

// ptxas moves no instruction across this one, which only signals to a profiler. Left to interleave
// long runs of chains it can run out of predicates, and then saves a carry by an instruction that
// the carry guards: a condition on a secret, which checks/constant_time/machine_code.py looks for.
EC_INLINE void fence_carries([[maybe_unused]] u32& last_word) {
#ifdef __CUDA_ARCH__
  asm volatile("pmevent 0;" : "+r"(last_word));
#endif
}

// Has the value made here. nvcc would put off a selection until its result is needed, and so keep
// both of its operands in registers.
template <class T>
EC_INLINE T settled(T value) {
#ifdef __CUDA_ARCH__
  u32 words[sizeof(T) / 4];
  memcpy(words, &value, sizeof(T));
  EC_UNROLL for (u32& word : words) asm volatile("" : "+r"(word));
  memcpy(&value, words, sizeof(T));
#endif
  return value;
}

// a - b = a + ~b + 1. ptxas removes the moves of the flag only around additions, and the adder
// complements an operand for free.
template <>
class Borrow<u32> {
 public:
  EC_INLINE u32 sub(u32 a, u32 b) { return carry_.add(a, ~b); }
  EC_INLINE Mask mask() const { return Mask(Borrow(*this).sub(0, 0)); }

 private:
  Carry<u32> carry_{1};
};

#ifndef __CUDACC__

__extension__ using u128 = unsigned __int128;

template <>
class Carry<u64> {
 public:
  EC_INLINE u64 add(u64 a, u64 b) {
#ifdef EC_X86_64
    unsigned long long sum = 0;
    bit_ = _addcarry_u64(bit_, a, b, &sum);
#else
    const u128 sum = u128(a) + b + bit_;
    bit_ = u8(sum >> 64);
#endif
    return u64(sum);
  }

  EC_INLINE u64 bit() const { return bit_; }

 private:
  u8 bit_ = 0;
};

template <>
class Borrow<u64> {
 public:
  EC_INLINE u64 sub(u64 a, u64 b) {
#ifdef EC_X86_64
    unsigned long long difference = 0;
    bit_ = _subborrow_u64(bit_, a, b, &difference);
#else
    const u128 difference = u128(a) - b - bit_;
    bit_ = u8(difference >> 127);
#endif
    return u64(difference);
  }

  EC_INLINE Mask mask() const { return Mask::from_bit(bit_); }

 private:
  u8 bit_ = 0;
};

// Three 64-bit words that sum one column of a product.
class ColumnSum {
 public:
  EC_INLINE void add(u64 low, u64 high = 0) {
#ifdef EC_X86_64
    // GCC stores the flag between the steps of so short a chain, which doubles a product's time.
    asm("addq %3, %0; adcq %4, %1; adcq $0, %2"
        : "+&r"(low_), "+&r"(middle_), "+r"(high_)
        : "re"(low), "re"(high)
        : "cc");
#else
    Carry<u64> carry;
    low_ = carry.add(low_, low);
    middle_ = carry.add(middle_, high);
    high_ += carry.bit();
#endif
  }

  EC_INLINE void add_product(u64 a, u64 b, int times = 1) {
    const u128 product = u128(a) * b;
    EC_UNROLL for (int i = 0; i < times; ++i) add(u64(product), u64(product >> 64));
  }

  EC_INLINE u64 low() const { return low_; }

  // Takes the finished word, and leaves the carry into the next column.
  EC_INLINE u64 shift() {
    const u64 word = low_;
    low_ = middle_;
    middle_ = high_;
    high_ = 0;
    return word;
  }

 private:
  u64 low_ = 0;
  u64 middle_ = 0;
  u64 high_ = 0;
};

#endif

}  // namespace ecbatch
