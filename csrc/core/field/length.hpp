// The length of a modulus, which is public. Code that takes a Length is written once, and costs a
// modulus that fills its Int nothing.
#pragma once

#include "core/field/uint.hpp"

namespace ecbatch {

template <class Int>
struct FullLength {
  static constexpr bool kFull = true;

  FullLength() = default;
  explicit FullLength(const Int& /*modulus*/) {}

  EC_INLINE static constexpr u32 bits() { return Int::kBits; }
  EC_INLINE static constexpr u32 bytes() { return Int::kBytes; }
  EC_INLINE static constexpr u32 limbs() { return Int::kLimbs; }
};

class AnyLength {
 public:
  static constexpr bool kFull = false;

  template <class Word, int N>
  explicit AnyLength(const Uint<Word, N>& modulus) : bits_(bit_length_vartime(modulus)) {}

  EC_INLINE u32 bits() const { return bits_; }
  EC_INLINE u32 bytes() const { return (bits_ + 7) / 8; }
  EC_INLINE u32 limbs() const { return (bits_ + 31) / 32; }

 private:
  u32 bits_;
};

// Takes a string of `limbs` limbs, at most as many as the length has. Gives its leftmost bits, at
// most as many as the length has: bits2int of RFC 6979.
template <class Int, class Length>
EC_INLINE Int leftmost_bits(const Int& string, u32 limbs, Length length) {
  if constexpr (Length::kFull) {
    return string;
  } else {
    EC_ASSERT(limbs <= length.limbs());
    const u32 surplus = 32 * limbs > length.bits() ? 32 * limbs - length.bits() : 0;
    Int value{};
    EC_UNROLL for (int i = 0; i < Int::kLimbs; ++i) {
      const u64 above = i + 1 < Int::kLimbs ? string.limb(i + 1) : 0;
      value.set_limb(i, u32((above << 32 | string.limb(i)) >> surplus));
    }
    return value;
  }
}

}  // namespace ecbatch
