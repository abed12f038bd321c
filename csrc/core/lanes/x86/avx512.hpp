// Eight words of 64 bits in an AVX-512 register, with all the instructions that the lanes use.
// testing/lanes_model.hpp has the same in portable code.
//
// Only a unit that is compiled for AVX-512 F and IFMA may include this. Every function of
// such a unit must have this type in its name, so that the linker cannot take it for a portable
// one. checks/constant_time/lanes_code.py holds the library to that.
#pragma once

#include <immintrin.h>

#include "core/lanes/pack.hpp"

namespace ecbatch::lanes {

class Avx512 {
 public:
  static constexpr bool kIsModel = false;

  Avx512() = default;

  EC_INLINE static Avx512 all(u64 word) { return Avx512(Words{} + word); }
  EC_INLINE static Avx512 load(const u64* words) { return of(_mm512_loadu_si512(words)); }

  EC_INLINE Avx512 operator+(Avx512 b) const { return Avx512(words_ + b.words_); }
  EC_INLINE Avx512 operator-(Avx512 b) const { return Avx512(words_ - b.words_); }
  EC_INLINE Avx512 operator&(Avx512 b) const { return Avx512(words_ & b.words_); }
  EC_INLINE Avx512 operator|(Avx512 b) const { return Avx512(words_ | b.words_); }
  EC_INLINE Avx512 operator^(Avx512 b) const { return Avx512(words_ ^ b.words_); }
  EC_INLINE Avx512 operator+(u64 word) const { return Avx512(words_ + word); }
  EC_INLINE void operator+=(Avx512 b) { words_ += b.words_; }
  EC_INLINE void operator^=(Avx512 b) { words_ ^= b.words_; }
  EC_INLINE void operator^=(u64 word) { words_ ^= word; }
  EC_INLINE Avx512 operator~() const { return Avx512(~words_); }

  // Each count is below 64, and public.
  EC_INLINE Avx512 operator<<(u32 count) const { return Avx512(words_ << count); }
  EC_INLINE Avx512 operator>>(u32 count) const { return Avx512(words_ >> count); }
  EC_INLINE Avx512 shift_signed(u32 count) const { return Avx512(Words(Signed(words_) >> count)); }

  // The count is taken mod 64.
  EC_INLINE friend Avx512 rotate_left(Avx512 a, int count) {
    return a << u32(count & 63) | a >> u32(-count & 63);
  }

  // On each half of a word by itself, with a count from 1 to 31.
  EC_INLINE Avx512 plus_halves(Avx512 b) const {
    return Avx512(Words(Halves(words_) + Halves(b.words_)));
  }
  EC_INLINE Avx512 shift_halves(u32 count) const { return Avx512(Words(Halves(words_) >> count)); }
  EC_INLINE Avx512 rotate_halves(u32 count) const {
    return Avx512(Words(Halves(words_) << count | Halves(words_) >> (32 - count)));
  }

  // This plus the low, or the high, 52 bits of the product of the low 52 bits of a and b.
  EC_INLINE Avx512 plus_low(Avx512 a, Avx512 b) const {
    return of(_mm512_madd52lo_epu64(raw(), a.raw(), b.raw()));
  }
  EC_INLINE Avx512 plus_high(Avx512 a, Avx512 b) const {
    return of(_mm512_madd52hi_epu64(raw(), a.raw(), b.raw()));
  }

  // Bit by bit.
  EC_INLINE Avx512 select(Avx512 if_set, Avx512 if_clear) const {
    return of(_mm512_ternarylogic_epi64(if_clear.raw(), raw(), if_set.raw(), 0xb8));
  }

  // Lane i gets word indices[i] mod 16 of this vector followed by `upper`, at no secret address.
  EC_INLINE Avx512 permuted(Avx512 upper, Avx512 indices) const {
    return of(_mm512_permutex2var_epi64(raw(), indices.raw(), upper.raw()));
  }

  // The same value, of which the compiler knows nothing. It would turn a selection by a known mask
  // into a masked load, whose time may depend on the mask.
  EC_INLINE Avx512 hidden() const {
    Words words = words_;
    asm("" : "+v"(words));
    return Avx512(words);
  }

  // For assertions alone.
  EC_INLINE bool any_vartime() const { return _mm512_test_epi64_mask(raw(), raw()) != 0; }

  // Two adjacent words of each row, from byte `at` on.
  template <class T>
  EC_INLINE static void load_pair(const Pack<T>& pack, u32 at, Avx512& first, Avx512& second) {
    const Words even = quarters(pack, 0, at), odd = quarters(pack, 1, at);
    first = Avx512(__builtin_shufflevector(even, odd, 0, 8, 2, 10, 4, 12, 6, 14));
    second = Avx512(__builtin_shufflevector(even, odd, 1, 9, 3, 11, 5, 13, 7, 15));
  }

  template <class T>
  EC_INLINE static void store_pair(const Pack<T>& pack, u32 at, Avx512 first, Avx512 second) {
    const Words a = first.words_, b = second.words_;
    put_quarters(pack, 0, at, __builtin_shufflevector(a, b, 0, 8, 2, 10, 4, 12, 6, 14));
    put_quarters(pack, 1, at, __builtin_shufflevector(a, b, 1, 9, 3, 11, 5, 13, 7, 15));
  }

  // Zeroes all 32 registers. Portable code never writes to the upper 16, nor above bit 255 of the
  // others, so what was left there would stay until the thread ends.
  EC_INLINE static void wipe_registers() {
    asm volatile(
        "vzeroall\n"
        ".irp i, 16, 17, 18, 19, 20, 21, 22, 23, 24, 25, 26, 27, 28, 29, 30, 31\n"
        "vpxorq %%zmm\\i, %%zmm\\i, %%zmm\\i\n"
        ".endr" ::
            : "memory", "xmm0", "xmm1", "xmm2", "xmm3", "xmm4", "xmm5", "xmm6", "xmm7", "xmm8",
              "xmm9", "xmm10", "xmm11", "xmm12", "xmm13", "xmm14", "xmm15", "xmm16", "xmm17",
              "xmm18", "xmm19", "xmm20", "xmm21", "xmm22", "xmm23", "xmm24", "xmm25", "xmm26",
              "xmm27", "xmm28", "xmm29", "xmm30", "xmm31");
  }

 private:
  using Words = u64 __attribute__((vector_size(64)));
  using Signed = i64 __attribute__((vector_size(64)));
  using Halves = u32 __attribute__((vector_size(64)));

  EC_INLINE explicit Avx512(Words words) : words_(words) {}
  EC_INLINE static Avx512 of(__m512i raw) { return Avx512(Words(raw)); }
  EC_INLINE __m512i raw() const { return __m512i(words_); }

  // Sixteen bytes of every other row, from row `first` on.
  template <class T>
  EC_INLINE static Words quarters(const Pack<T>& pack, u32 first, u32 at) {
    const auto part = [&](u32 i) EC_INLINE_LAMBDA {
      const u8* bytes = reinterpret_cast<const u8*>(pack.row[first + 2 * i]) + at;
      return _mm_loadu_si128(reinterpret_cast<const __m128i*>(bytes));
    };
    const __m512i two = _mm512_inserti32x4(_mm512_castsi128_si512(part(0)), part(1), 1);
    return Words(_mm512_inserti32x4(_mm512_inserti32x4(two, part(2), 2), part(3), 3));
  }

  template <class T>
  EC_INLINE static void put_quarters(const Pack<T>& pack, u32 first, u32 at, Words words) {
    const auto put = [&](u32 i, __m128i part) EC_INLINE_LAMBDA {
      u8* bytes = reinterpret_cast<u8*>(pack.row[first + 2 * i]) + at;
      _mm_storeu_si128(reinterpret_cast<__m128i*>(bytes), part);
    };
    put(0, __m128i(__builtin_shufflevector(words, words, 0, 1)));
    put(1, __m128i(__builtin_shufflevector(words, words, 2, 3)));
    put(2, __m128i(__builtin_shufflevector(words, words, 4, 5)));
    put(3, __m128i(__builtin_shufflevector(words, words, 6, 7)));
  }

  Words words_;
};

}  // namespace ecbatch::lanes
