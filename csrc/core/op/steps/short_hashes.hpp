// SHA-512 of eight short strings at once. Only their lengths decide a branch or an address.
#pragma once

#include <cstring>
#include <utility>

#include "core/hash/sha2.hpp"
#include "core/op/steps/packs.hpp"

namespace ecbatch {

class ShortHashes {
 public:
  using Loops = lanes::HashLoops<Sha2<u64>>;
  static constexpr u32 kBlockBytes = 128, kMostBlocks = 8, kLeastPadding = 17;
  static constexpr u32 kMostBytes = kMostBlocks * kBlockBytes - kLeastPadding;

  void append(u32 lane, const u8* bytes, u32 count) {
    EC_ASSERT(size_[lane] + count <= kMostBytes);
    std::memcpy(bytes_of(lane) + size_[lane], bytes, count);
    size_[lane] += count;
  }

  // Gives the last state of each of the first `count` strings, and then starts again with none.
  std::array<HashState<u64>, lanes::kLanes> finish(const Loops& loops, u32 count) {
    std::array<HashState<u64>, lanes::kLanes> states;
    states.fill(Sha2<u64>::hash<16>().initial);
    u32 lengths[lanes::kLanes] = {}, longest = 0;
    for (u32 lane = 0; lane < count; ++lane) {
      lengths[lane] = pad(lane);
      longest = std::max(longest, lengths[lane]);
    }
    // A lane whose string has ended works on a state that nobody reads.
    HashState<u64> idle{};
    for (u32 i = 0; i < longest; ++i) {
      lanes::Pack<HashState<u64>> to;
      lanes::Pack<const HashBlock<u64>> from;
      for (u32 lane = 0; lane < lanes::kLanes; ++lane) {
        to.row[lane] = i < lengths[lane] ? &states[lane] : &idle;
        from.row[lane] = i < lengths[lane] ? &blocks_[lane][i] : &blocks_[0][0];
      }
      loops.compress(to, from);
    }
    return states;
  }

 private:
  u8* bytes_of(u32 lane) { return reinterpret_cast<u8*>(blocks_[lane]); }

  // Turns the string into blocks of words, and gives their number.
  u32 pad(u32 lane) {
    const u32 size = std::exchange(size_[lane], 0);
    const u32 blocks = (size + kLeastPadding + kBlockBytes - 1) / kBlockBytes;
    std::memset(bytes_of(lane) + size, 0, blocks * kBlockBytes - size);
    bytes_of(lane)[size] = 0x80;
    for (u32 i = 0; i < blocks; ++i) {
      for (u64& word : blocks_[lane][i].word) word = __builtin_bswap64(word);
    }
    blocks_[lane][blocks - 1].word[15] = u64{8} * size;
    return blocks;
  }

  HashBlock<u64> blocks_[lanes::kLanes][kMostBlocks];
  u32 size_[lanes::kLanes] = {};
};

}  // namespace ecbatch
