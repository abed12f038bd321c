// Truth values that may depend on a secret.
#pragma once

#include "core/assertion.hpp"
#include "core/secrecy.hpp"

namespace ecbatch {

// All ones or all zeros. It has no conversion to bool, so a branch on one has to say why.
class Mask {
 public:
  // `bits` is 0 or 2^32 - 1.
  EC_INLINE explicit Mask(u32 bits) : bits_(bits) {
    EC_ASSERT(bits == 0 || bits == ~0U);
    // A compiler that knew there are just two values could turn a selection into a branch.
    asm("" : "+r"(bits_));
  }

  EC_INLINE static Mask from_bit(u32 bit) { return Mask(0U - bit); }
  EC_INLINE static Mask if_zero(u32 value) { return from_bit((~value & (value - 1)) >> 31); }
  EC_INLINE static Mask if_zero(u64 value) { return if_zero(u32(value) | u32(value >> 32)); }

  EC_INLINE Mask operator~() const { return Mask(~bits_); }
  EC_INLINE Mask operator&(Mask other) const { return Mask(bits_ & other.bits_); }
  EC_INLINE Mask operator|(Mask other) const { return Mask(bits_ | other.bits_); }
  EC_INLINE Mask operator^(Mask other) const { return Mask(bits_ ^ other.bits_); }

  template <class Word>
  EC_INLINE Word as() const {
    return Word(i64(i32(bits_)));
  }

  template <class Word>
  EC_INLINE Word select(Word if_set, Word if_clear) const {
    return if_clear ^ (as<Word>() & (if_set ^ if_clear));
  }

  // For a mask that depends on public data alone.
  EC_INLINE bool vartime() const { return bits_ != 0; }

  EC_INLINE bool declassify(Disclosure reason) const {
    return ecbatch::declassify(reason, bits_) != 0;
  }

 private:
  u32 bits_;
};

}  // namespace ecbatch
