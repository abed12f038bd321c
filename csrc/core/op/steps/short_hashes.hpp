// SHA-512 or SM3 of eight short strings at once. Only their lengths decide a branch or an address.
#pragma once

#include <cstring>
#include <utility>

#include "core/op/steps/packs.hpp"

namespace ecbatch {

template <class Family>
class ShortHashes {
 public:
  using Word = typename Family::Word;
  using State = HashState<Word>;
  using Block = HashBlock<Word>;
  using Loops = lanes::HashLoops<Family>;
  static constexpr u32 kRoom = 1024, kLeastPadding = 1 + 2 * sizeof(Word);
  static constexpr u32 kMostBytes = kRoom - kLeastPadding;

  // One lane's string. It takes what a Hasher does, and bytes.
  class String {
   public:
    void append(const u8* bytes, u32 count) {
      EC_ASSERT(size_ + count <= kMostBytes);
      std::copy_n(bytes, count, end());
      size_ += count;
    }

    void put(u32 value, u32 bytes) {
      const u32 swapped = swap_bytes(value << 8 * (4 - bytes));
      append(reinterpret_cast<const u8*>(&swapped), bytes);
    }

    template <u32 kCount>
    void put_words(Words<kCount> words) {
      for (u32& word : words.word) word = swap_bytes(word);
      append(reinterpret_cast<const u8*>(words.word), 4 * kCount);
    }

    void put_few_bytes(const Cell& cell) {
      if (cell.step == 1) return append(cell.data, u32(cell.size));
      for (u32 i = 0; i < cell.size; ++i) put(cell.byte(i), 1);
    }

   private:
    friend ShortHashes;

    u8* end() { return reinterpret_cast<u8*>(blocks_) + size_; }

    // Turns the string into blocks of words, and gives their number. The next string starts empty.
    u32 pad() {
      const u32 count = (size_ + kLeastPadding + sizeof(Block) - 1) / sizeof(Block);
      std::memset(end(), 0, count * sizeof(Block) - size_);
      *end() = 0x80;
      for (u32 i = 0; i < count; ++i) {
        for (Word& word : blocks_[i].word) {
          word = Word(__builtin_bswap64(word) >> (64 - 8 * sizeof(Word)));
        }
      }
      blocks_[count - 1].word[15] = Word{8} * std::exchange(size_, 0);
      return count;
    }

    Block blocks_[kRoom / sizeof(Block)];
    u32 size_ = 0;
  };

  String& operator[](u32 lane) { return strings_[lane]; }

  // Gives the last state of each of the first `count` strings, and empties them.
  std::array<State, lanes::kLanes> finish(const Loops& loops, const State& initial, u32 count) {
    std::array<State, lanes::kLanes> states;
    states.fill(initial);
    u32 lengths[lanes::kLanes] = {}, longest = 0;
    for (u32 lane = 0; lane < count; ++lane) {
      lengths[lane] = strings_[lane].pad();
      longest = std::max(longest, lengths[lane]);
    }
    // A lane whose string has ended works on a state that nobody reads.
    State idle{};
    for (u32 i = 0; i < longest; ++i) {
      lanes::Pack<State> to;
      lanes::Pack<const Block> from;
      for (u32 lane = 0; lane < lanes::kLanes; ++lane) {
        to.row[lane] = i < lengths[lane] ? &states[lane] : &idle;
        from.row[lane] = i < lengths[lane] ? &strings_[lane].blocks_[i] : strings_[0].blocks_;
      }
      loops.compress(to, from);
    }
    return states;
  }

 private:
  String strings_[lanes::kLanes];
};

}  // namespace ecbatch
