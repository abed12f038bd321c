// Short strings that are put together from parts, and hashed in the lanes.
#pragma once

#include <utility>

#include "core/op/steps/lane_hashing.hpp"

namespace ecbatch {

template <class Family, u32 kRoom = 1024>
class ShortHashes {
 public:
  using Loops = lanes::HashLoops<Family>;
  using State = typename Loops::State;
  static constexpr u32 kRows = Loops::kRows, kLeastPadding = 1 + Loops::kBlockBytes / 8;
  static constexpr u32 kMostBytes = kRoom - kLeastPadding;
  static_assert(kRoom % Loops::kBlockBytes == 0);

  // One lane's string. It takes what a Hasher does, and bytes.
  class String {
   public:
    void append(const u8* bytes, u32 count) {
      EC_ASSERT(size_ + count <= kMostBytes);
      std::copy_n(bytes, count, bytes_ + size_);
      size_ += count;
    }

    void put(u32 value, u32 bytes) {
      const u32 swapped = swap_bytes(value << 8 * (4 - bytes));
      append(reinterpret_cast<const u8*>(&swapped), bytes);
    }

    template <u32 kCount>
    void put_words(Words<kCount> words) {
      EC_UNROLL for (u32& word : words.word) word = swap_bytes(word);
      append(reinterpret_cast<const u8*>(words.word), 4 * kCount);
    }

    void put_few_bytes(const Cell& cell) {
      if (cell.step == 1) return append(cell.data, u32(cell.size));
      for (u32 i = 0; i < cell.size; ++i) put(cell.byte(i), 1);
    }

   private:
    friend ShortHashes;

    alignas(16) u8 bytes_[kRoom];
    u32 size_ = 0;
  };

  String& operator[](u32 lane) { return strings_[lane]; }

  // Gives the last state of each of the first `count` strings, and empties them.
  std::array<State, kRows> finish(const Loops& loops, const State& initial, u32 count) {
    std::array<State, kRows> states;
    const auto start = [&](u32 i, LaneMessage<Family>& lane) {
      lane.start_in_place(strings_[i].bytes_, std::exchange(strings_[i].size_, 0));
    };
    hash_in_lanes(loops, initial, count, start,
                  [&](u32 i, const State& state) { states[i] = state; });
    return states;
  }

 private:
  String strings_[kRows];
};

}  // namespace ecbatch
