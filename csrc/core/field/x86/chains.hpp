// Carry chains over 256 bits, for any x86-64. Each is one statement, because a compiler that is
// given single steps moves the flag to a register and back, or their results through memory.
// No word is offered as "register or memory", because Clang would always store it first.
#pragma once

#include "core/features.hpp"
#include "core/field/mask.hpp"

#ifdef EC_X86_64

namespace ecbatch::x86 {

// Both return the carry.
EC_INLINE u64 add_to(u64 (&a)[4], const u64 (&b)[4]) {
  bool carry = false;
  asm("addq %[b0], %[a0]\n"
      "adcq %[b1], %[a1]\n"
      "adcq %[b2], %[a2]\n"
      "adcq %[b3], %[a3]"
      : [a0] "+&r"(a[0]), [a1] "+&r"(a[1]), [a2] "+&r"(a[2]), [a3] "+r"(a[3]), "=@ccc"(carry)
      : [b0] "re"(b[0]), [b1] "re"(b[1]), [b2] "re"(b[2]), [b3] "re"(b[3]));
  return u64{carry};
}

EC_INLINE u64 add_to(u64 (&a)[8], const u64 (&b)[8]) {
  bool carry = false;
  asm("addq   (%[b]), %[a0]\n"
      "adcq  8(%[b]), %[a1]\n"
      "adcq 16(%[b]), %[a2]\n"
      "adcq 24(%[b]), %[a3]\n"
      "adcq 32(%[b]), %[a4]\n"
      "adcq 40(%[b]), %[a5]\n"
      "adcq 48(%[b]), %[a6]\n"
      "adcq 56(%[b]), %[a7]"
      : [a0] "+&r"(a[0]), [a1] "+&r"(a[1]), [a2] "+&r"(a[2]), [a3] "+&r"(a[3]), [a4] "+&r"(a[4]),
        [a5] "+&r"(a[5]), [a6] "+&r"(a[6]), [a7] "+&r"(a[7]), "=@ccc"(carry)
      : [b] "r"(b), "m"(b));
  return u64{carry};
}

// The borrow is dropped.
EC_INLINE void subtract_wrapping(u64 (&a)[4], const u64 (&b)[4]) {
  asm("subq %[b0], %[a0]\n"
      "sbbq %[b1], %[a1]\n"
      "sbbq %[b2], %[a2]\n"
      "sbbq %[b3], %[a3]"
      : [a0] "+&r"(a[0]), [a1] "+&r"(a[1]), [a2] "+&r"(a[2]), [a3] "+r"(a[3])
      : [b0] "re"(b[0]), [b1] "re"(b[1]), [b2] "re"(b[2]), [b3] "re"(b[3])
      : "cc");
}

// Both return the borrow. It starts as a zero, or Intel's sbb would wait for whatever the register
// held before.
EC_INLINE Mask subtract_from(u64 (&a)[4], const u64 (&b)[4]) {
  u32 borrow = 0;
  asm("subq %[b0], %[a0]\n"
      "sbbq %[b1], %[a1]\n"
      "sbbq %[b2], %[a2]\n"
      "sbbq %[b3], %[a3]\n"
      "sbbl %[borrow], %[borrow]"
      :
      [a0] "+&r"(a[0]), [a1] "+&r"(a[1]), [a2] "+&r"(a[2]), [a3] "+&r"(a[3]), [borrow] "+r"(borrow)
      : [b0] "re"(b[0]), [b1] "re"(b[1]), [b2] "re"(b[2]), [b3] "re"(b[3])
      : "cc");
  return Mask(borrow);
}

EC_INLINE Mask subtract_from(u64 (&a)[8], const u64 (&b)[8]) {
  u32 borrow = 0;
  asm("subq   (%[b]), %[a0]\n"
      "sbbq  8(%[b]), %[a1]\n"
      "sbbq 16(%[b]), %[a2]\n"
      "sbbq 24(%[b]), %[a3]\n"
      "sbbq 32(%[b]), %[a4]\n"
      "sbbq 40(%[b]), %[a5]\n"
      "sbbq 48(%[b]), %[a6]\n"
      "sbbq 56(%[b]), %[a7]\n"
      "sbbl %[borrow], %[borrow]"
      : [a0] "+&r"(a[0]), [a1] "+&r"(a[1]), [a2] "+&r"(a[2]), [a3] "+&r"(a[3]), [a4] "+&r"(a[4]),
        [a5] "+&r"(a[5]), [a6] "+&r"(a[6]), [a7] "+&r"(a[7]), [borrow] "+r"(borrow)
      : [b] "r"(b), "m"(b)
      : "cc");
  return Mask(borrow);
}

// Takes p off a + carry 2^256, unless that borrows.
EC_INLINE void reduce_once(u64 (&a)[4], u64 carry, const u64 (&p)[4]) {
  u64 d0 = a[0], d1 = a[1], d2 = a[2], d3 = a[3];
  asm("subq %[p0], %[d0]\n"
      "sbbq %[p1], %[d1]\n"
      "sbbq %[p2], %[d2]\n"
      "sbbq %[p3], %[d3]\n"
      "sbbq $0, %[carry]\n"
      "cmovnc %[d0], %[a0]\n"
      "cmovnc %[d1], %[a1]\n"
      "cmovnc %[d2], %[a2]\n"
      "cmovnc %[d3], %[a3]"
      : [a0] "+r"(a[0]), [a1] "+r"(a[1]), [a2] "+r"(a[2]), [a3] "+r"(a[3]), [d0] "+&r"(d0),
        [d1] "+&r"(d1), [d2] "+&r"(d2), [d3] "+&r"(d3), [carry] "+&r"(carry)
      : [p0] "re"(p[0]), [p1] "re"(p[1]), [p2] "re"(p[2]), [p3] "re"(p[3])
      : "cc");
}

}  // namespace ecbatch::x86

#endif
