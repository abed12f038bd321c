// The portable model of core/lanes/x86/avx512.hpp, which says what each function does. It runs the
// lanes' source on any processor and under valgrind, with no branch or address from a word.
#pragma once

#include <atomic>
#include <bit>
#include <cstring>

#include "core/assertion.hpp"
#include "core/lanes/pack.hpp"

namespace ecbatch::lanes {

class Model {
 public:
  static constexpr bool kIsModel = true;

  static Model all(u64 word) {
    return each([&](u32 /*lane*/) { return word; });
  }
  static Model load(const u64* words) {
    return each([&](u32 i) { return words[i]; });
  }

  // These are calls, which compile in a fraction of the time.
  EC_CALLED Model operator+(const Model& b) const {
    return each([&](u32 i) { return word_[i] + b.word_[i]; });
  }
  EC_CALLED Model operator-(const Model& b) const {
    return each([&](u32 i) { return word_[i] - b.word_[i]; });
  }
  EC_CALLED Model operator&(const Model& b) const {
    return each([&](u32 i) { return word_[i] & b.word_[i]; });
  }
  EC_CALLED Model operator|(const Model& b) const {
    return each([&](u32 i) { return word_[i] | b.word_[i]; });
  }
  EC_CALLED Model operator^(const Model& b) const {
    return each([&](u32 i) { return word_[i] ^ b.word_[i]; });
  }
  Model operator+(u64 word) const { return *this + all(word); }
  void operator+=(const Model& b) { *this = *this + b; }
  void operator^=(const Model& b) { *this = *this ^ b; }
  void operator^=(u64 word) { *this ^= all(word); }
  Model operator~() const { return *this ^ all(~u64{0}); }

  EC_CALLED Model operator<<(u32 count) const {
    return each([&](u32 i) { return word_[i] << count; });
  }
  EC_CALLED Model operator>>(u32 count) const {
    return each([&](u32 i) { return word_[i] >> count; });
  }
  EC_CALLED Model shift_signed(u32 count) const {
    return each([&](u32 i) { return u64(i64(word_[i]) >> count); });
  }

  EC_CALLED friend Model rotate_left(const Model& a, int count) {
    return a << u32(count & 63) | a >> u32(-count & 63);
  }

  EC_CALLED Model plus_halves(const Model& b) const {
    return each([&](u32 i) {
      return u32(word_[i] + b.word_[i]) | ((word_[i] >> 32) + (b.word_[i] >> 32)) << 32;
    });
  }
  EC_CALLED Model shift_halves(u32 count) const {
    return each([&](u32 i) { return u32(word_[i]) >> count | word_[i] >> 32 >> count << 32; });
  }
  EC_CALLED Model rotate_halves(u32 count) const {
    const auto rotated = [&](u64 half) { return u64(std::rotl(u32(half), int(count))); };
    return each([&](u32 i) { return rotated(word_[i]) | rotated(word_[i] >> 32) << 32; });
  }

  EC_CALLED Model plus_low(const Model& a, const Model& b) const {
    return each([&](u32 i) { return word_[i] + (a.word_[i] * b.word_[i] & kLimbMask); });
  }
  EC_CALLED Model plus_high(const Model& a, const Model& b) const {
    __extension__ using Wide = unsigned __int128;
    return each([&](u32 i) {
      return word_[i] + u64(Wide(a.word_[i] & kLimbMask) * (b.word_[i] & kLimbMask) >> kLimbBits);
    });
  }

  EC_CALLED Model select(const Model& if_set, const Model& if_clear) const {
    return each(
        [&](u32 i) { return (word_[i] & if_set.word_[i]) | (~word_[i] & if_clear.word_[i]); });
  }

  EC_CALLED Model permuted(const Model& upper, const Model& indices) const {
    Model below{}, above{};
    for (u32 lane = 0; lane < kLanes; ++lane) {
      const Model is_it = (((indices & all(kLanes - 1)) ^ all(lane)) - all(1)).shift_signed(63);
      below = is_it.select(all(word_[lane]), below);
      above = is_it.select(all(upper.word_[lane]), above);
    }
    return (indices << 60).shift_signed(63).select(above, below);
  }

  Model hidden() const {
    Model copy = *this;
    asm("" : "+m"(copy));
    return copy;
  }

  bool any_vartime() const {
    u64 any = 0;
    for (const u64 word : word_) any |= word;
    return any != 0;
  }

  template <class T>
  EC_CALLED static void load_pair(const Pack<T>& pack, u32 at, Model& first, Model& second) {
    for (u32 lane = 0; lane < kLanes; ++lane) {
      const u8* bytes = reinterpret_cast<const u8*>(pack.row[lane]) + at;
      std::memcpy(first.word_ + lane, bytes, 8);
      std::memcpy(second.word_ + lane, bytes + 8, 8);
    }
  }

  template <class T>
  EC_CALLED static void store_pair(const Pack<T>& pack, u32 at, const Model& first,
                                   const Model& second) {
    for (u32 lane = 0; lane < kLanes; ++lane) {
      u8* bytes = reinterpret_cast<u8*>(pack.row[lane]) + at;
      std::memcpy(bytes, first.word_ + lane, 8);
      std::memcpy(bytes + 8, second.word_ + lane, 8);
    }
  }

  // It has no registers of its own. A loop ends each pack with this call, so tests can count them.
  static void wipe_registers() { ++finished_loops; }
  static inline std::atomic<u64> finished_loops = 0;

 private:
  template <class Word>
  __attribute__((always_inline)) static Model each(Word word) {
    Model result;
    EC_UNROLL for (u32 lane = 0; lane < kLanes; ++lane) result.word_[lane] = word(lane);
    return result;
  }

  u64 word_[kLanes];
};

}  // namespace ecbatch::lanes
