// Products of 256-bit integers, for where cpu_features.adx is set.
//
// mulx multiplies by rdx and leaves the flags alone; adcx carries through CF only, and adox through
// OF only. So the low and the high halves of a row's products are added in two chains at once
// (Ozturk et al., "New Instructions Supporting Large Integer Arithmetic on Intel Architecture
// Processors", 2012).
//
// No statement needs more than 13 registers, which is what an unoptimized build with a sanitizer
// has left. The compiler places the words between statements.
#pragma once

#include "core/field/uint.hpp"

#ifdef EC_X86_64

namespace ecbatch::adx {

using Int = Uint<u64, 4>;

// Sets t to the low words of a b, and returns the fifth.
EC_INLINE u64 start_row(Int& t, const Int& a, u64 b) {
  u64 top = 0, low = 0;
  asm("mulx   (%[a]), %[t0],  %[t1]\n"
      "mulx  8(%[a]), %[low], %[t2];   add %[low], %[t1]\n"
      "mulx 16(%[a]), %[low], %[t3];   adc %[low], %[t2]\n"
      "mulx 24(%[a]), %[low], %[top];  adc %[low], %[t3]\n"
      "adc $0, %[top]"
      : [t0] "=&r"(t[0]), [t1] "=&r"(t[1]), [t2] "=&r"(t[2]), [t3] "=&r"(t[3]), [top] "=&r"(top),
        [low] "=&r"(low)
      : [a] "r"(&a), "m"(a), "d"(b)
      : "cc");
  return top;
}

// Sets t to the low words of t + a b, and returns the fifth.
EC_INLINE u64 add_row(Int& t, const Int& a, u64 b) {
  u64 top = 0, low = 0, high = 0;
  asm("xor %k[top], %k[top]\n"  // clears both flags too
      "mulx   (%[a]), %[low], %[high];  adox %[low], %[t0];  adcx %[high], %[t1]\n"
      "mulx  8(%[a]), %[low], %[high];  adox %[low], %[t1];  adcx %[high], %[t2]\n"
      "mulx 16(%[a]), %[low], %[high];  adox %[low], %[t2];  adcx %[high], %[t3]\n"
      "mulx 24(%[a]), %[low], %[high];  adox %[low], %[t3];  adcx %[top], %[high]\n"
      "adox %[high], %[top]"
      : [t0] "+&r"(t[0]), [t1] "+&r"(t[1]), [t2] "+&r"(t[2]), [t3] "+&r"(t[3]), [top] "=&r"(top),
        [low] "=&r"(low), [high] "=&r"(high)
      : [a] "r"(&a), "m"(a), "d"(b)
      : "cc");
  return top;
}

// The same for an `a` that is in registers, which it uses up.
EC_INLINE u64 add_row_of_registers(Int& t, Int a, u64 b) {
  u64 top = 0, low = 0;
  asm("xor %k[top], %k[top]\n"
      "mulx %[a0], %[low], %[a0];  adox %[low], %[t0];  adcx %[a0], %[t1]\n"
      "mulx %[a1], %[low], %[a1];  adox %[low], %[t1];  adcx %[a1], %[t2]\n"
      "mulx %[a2], %[low], %[a2];  adox %[low], %[t2];  adcx %[a2], %[t3]\n"
      "mulx %[a3], %[low], %[a3];  adox %[low], %[t3];  adcx %[top], %[a3]\n"
      "adox %[a3], %[top]"
      : [t0] "+&r"(t[0]), [t1] "+&r"(t[1]), [t2] "+&r"(t[2]), [t3] "+&r"(t[3]), [a0] "+&r"(a[0]),
        [a1] "+&r"(a[1]), [a2] "+&r"(a[2]), [a3] "+&r"(a[3]), [top] "=&r"(top), [low] "=&r"(low)
      : "d"(b)
      : "cc");
  return top;
}

EC_INLINE Int::Wide product(const Int& a, const Int& b) {
  Int::Wide total;
  Int t;
  EC_UNROLL for (int i = 0; i < 4; ++i) {
    const u64 top = i == 0 ? start_row(t, a, b[i]) : add_row(t, a, b[i]);
    total[i] = t[0];
    t = {{t[1], t[2], t[3], top}};
  }
  EC_UNROLL for (int i = 0; i < 4; ++i) total[4 + i] = t[i];
  return total;
}

EC_INLINE Int::Wide square(const Int& a) {
  Int::Wide t;
  u64 low = 0, high = 0;
  // The six products above the diagonal, in the order 01, 02, 03, 13, 23 and then 12.
  asm("mov    (%[a]), %%rdx\n"
      "mulx  8(%[a]), %[t1],  %[t2]\n"
      "mulx 16(%[a]), %[low], %[t3];  add %[low], %[t2]\n"
      "mulx 24(%[a]), %[low], %[t4];  adc %[low], %[t3]\n"
      "mov  24(%[a]), %%rdx\n"
      "mulx  8(%[a]), %[low], %[t5];  adc %[low], %[t4]\n"
      "mulx 16(%[a]), %[low], %[t6];  adc %[low], %[t5];  adc $0, %[t6]\n"
      "mov   8(%[a]), %%rdx\n"
      "mulx 16(%[a]), %[low], %[high]\n"
      "add %[low], %[t3];  adc %[high], %[t4];  adc $0, %[t5];  adc $0, %[t6]"
      : [t1] "=&r"(t[1]), [t2] "=&r"(t[2]), [t3] "=&r"(t[3]), [t4] "=&r"(t[4]), [t5] "=&r"(t[5]),
        [t6] "=&r"(t[6]), [low] "=&r"(low), [high] "=&r"(high)
      : [a] "r"(&a), "m"(a)
      : "rdx", "cc");
  // One chain doubles them while the other adds the diagonal.
  asm("xor %k[t7], %k[t7]\n"
      "mov   (%[a]), %%rdx;  mulx %%rdx, %[t0], %%rdx\n"
      "adcx %[t1], %[t1];  adox %%rdx,  %[t1]\n"
      "mov  8(%[a]), %%rdx;  mulx %%rdx, %[low], %%rdx\n"
      "adcx %[t2], %[t2];  adox %[low], %[t2]\n"
      "adcx %[t3], %[t3];  adox %%rdx,  %[t3]\n"
      "mov 16(%[a]), %%rdx;  mulx %%rdx, %[low], %%rdx\n"
      "adcx %[t4], %[t4];  adox %[low], %[t4]\n"
      "adcx %[t5], %[t5];  adox %%rdx,  %[t5]\n"
      "mov 24(%[a]), %%rdx;  mulx %%rdx, %[low], %%rdx\n"
      "adcx %[t6], %[t6];  adox %[low], %[t6]\n"
      "adcx %[t7], %[t7];  adox %%rdx,  %[t7]"
      : [t0] "=&r"(t[0]), [t1] "+&r"(t[1]), [t2] "+&r"(t[2]), [t3] "+&r"(t[3]), [t4] "+&r"(t[4]),
        [t5] "+&r"(t[5]), [t6] "+&r"(t[6]), [t7] "=&r"(t[7]), [low] "=&r"(low)
      : [a] "r"(&a), "m"(a)
      : "rdx", "cc");
  return t;
}

}  // namespace ecbatch::adx

#endif
