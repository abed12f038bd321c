// Hashing a message in each lane. A lane whose message has ended takes the next, so rows of uneven
// length keep all lanes busy. Only the lengths decide a branch or an address.
#pragma once

#include <cstring>

#include "core/hash/fixed.hpp"
#include "core/hash/sha2.hpp"
#include "core/op/steps/packs.hpp"

namespace ecbatch {

// With fewer messages, scalar code is faster. A block in the lanes takes about as long as one of
// scalar code, or five with the SHA extensions.
template <class Family>
u32 fewest_in_lanes() {
  return std::is_same_v<Family, Sha2<u32>> && cpu_features.sha ? 6 : 2;
}

// Null unless there are lanes, and rows for them. So the pass that measures the scratch runs the
// scalar stages, and a step in the lanes must take no more than they do.
template <class Family, HasLanes R>
const lanes::HashLoops<Family>* hash_loops_for(const R& run) {
  if (run.rows() < fewest_in_lanes<Family>()) return nullptr;
  return lanes::chosen<lanes::HashLoops<Family>>();
}

// The blocks that are left of one lane's message, with its padding.
template <class Family>
class LaneMessage {
 public:
  static constexpr u32 kBlock = lanes::HashLoops<Family>::kBlockBytes;

  // Whole blocks are read where they are, when their turn comes. The rest is copied at once.
  void start(const u8* bytes, u64 size) {
    if (const u32 rest = size % kBlock) std::memcpy(room_, bytes + size - rest, rest);
    start_with(room_, bytes, size, 0);
  }

  // For bytes that have room for their padding after them.
  void start_in_place(u8* bytes, u32 size) {
    start_with(bytes + size / kBlock * kBlock, bytes, size, 0);
  }

  // All of `words` but their last kUnused bytes. The state has taken `blocks_before` already.
  template <u32 kUnused = 0, u32 kCount>
  void start_words(const Words<kCount>& words, u32 blocks_before = 0) {
    static_assert(4 * kCount - kUnused < kBlock);
    EC_UNROLL for (u32 i = 0; i < kCount; ++i) {
      const u32 swapped = swap_bytes(words.word[i]);
      std::memcpy(room_ + 4 * i, &swapped, 4);
    }
    start_with(room_, room_, 4 * kCount - kUnused, blocks_before);
  }

  bool any_left() const { return left_ != 0; }

  const u8* take_block() {
    const u8* const block = next_;
    next_ = --left_ == padded_ ? last_ : next_ + kBlock;
    if (left_ > padded_) __builtin_prefetch(next_ + kBlock - 1);
    return block;
  }

 private:
  // `last` has the bytes after the whole blocks.
  __attribute__((always_inline)) void start_with(u8* last, const u8* bytes, u64 size,
                                                 u32 blocks_before) {
    last_ = last;
    padded_ = pad(size % kBlock, size + u64{kBlock} * blocks_before) / kBlock;
    left_ = size / kBlock + padded_;
    next_ = size < kBlock ? last : bytes;
  }

  // Gives the size of what `last_` then holds.
  __attribute__((always_inline)) u32 pad(u32 rest, [[maybe_unused]] u64 total) {
    if constexpr (std::is_same_v<Family, Keccak256>) {
      std::memset(last_ + rest, 0, kBlock - rest);
      last_[rest] = 1;
      last_[kBlock - 1] |= 0x80;
      return kBlock;
    } else {
      const u32 size = rest < kBlock - kBlock / 8 ? kBlock : 2 * kBlock;
      std::memset(last_ + rest, 0, size - rest);
      last_[rest] = 0x80;
      const u64 bits = __builtin_bswap64(8 * total);
      std::memcpy(last_ + size - sizeof bits, &bits, sizeof bits);
      return size;
    }
  }

  alignas(16) u8 room_[2 * kBlock];
  u8* last_ = nullptr;
  const u8* next_ = nullptr;
  u64 left_ = 0, padded_ = 0;  // in blocks
};

// For each i below `count`, which is not zero, start(i, message) starts a LaneMessage, and later
// finish(i, state) is given its last state.
template <class Family, class State, class Start, class Finish>
void hash_in_lanes(const lanes::HashLoops<Family>& loops, const State& initial, u32 count,
                   Start start, Finish finish) {
  using Loops = lanes::HashLoops<Family>;
  LaneMessage<Family> messages[Loops::kRows];
  State states[Loops::kRows];
  u32 numbers[Loops::kRows], started = 0, finished = 0;
  const auto take_next = [&](u32 lane) {
    states[lane] = initial;
    if (started < count) start(numbers[lane] = started++, messages[lane]);
  };

  // An idle lane works on some block, and on a state that nobody reads.
  static constexpr u8 kZeros[Loops::kBlockBytes] = {};
  lanes::Pack<State> to[Loops::kPacks];
  lanes::Pack<const u8> from[Loops::kPacks];
  for (u32 lane = 0; lane < Loops::kRows; ++lane) {
    to[lane / lanes::kLanes].row[lane % lanes::kLanes] = &states[lane];
    take_next(lane);
  }
  while (finished < count) {
    u32 ending = 0;
    for (u32 lane = 0; lane < Loops::kRows; ++lane) {
      const bool is_busy = messages[lane].any_left();
      from[lane / lanes::kLanes].row[lane % lanes::kLanes] =
          is_busy ? messages[lane].take_block() : kZeros;
      ending |= u32(is_busy && !messages[lane].any_left()) << lane;
    }
    loops.absorb(to, from);
    if constexpr (std::is_same_v<Family, Sha2<u32>>) {
      // Only after a call of the loops, which wipes the registers that copied the messages.
      if (started == count && count - finished < fewest_in_lanes<Family>()) {
        for (u32 lane = 0; lane < Loops::kRows; ++lane) {
          for (; messages[lane].any_left(); ending |= 1U << lane) {
            Words<16> block;
            std::memcpy(&block, messages[lane].take_block(), sizeof block);
            EC_UNROLL for (u32& word : block.word) word = swap_bytes(word);
            states[lane] = compress<Family>(states[lane], block.word);
          }
        }
      }
    }
    for (; ending != 0; ending &= ending - 1, ++finished) {
      const auto lane = u32(__builtin_ctz(ending));
      finish(numbers[lane], states[lane]);
      take_next(lane);
    }
  }
}

// Calls put(row, hmac.of<kUnused>(message(row))) for each row. A message is less than a block.
template <u32 kUnused, class Family, u32 kWords, class Message, class Put>
void hmacs_in_lanes(const lanes::HashLoops<Family>& loops, const Hmac<Family, kWords>& hmac,
                    u32 rows, Message message, Put put) {
  each_pack<lanes::HashLoops<Family>::kRows>(0, rows, [&](PackRows pack) {
    Words<kWords> inner[lanes::HashLoops<Family>::kRows];
    hash_in_lanes(
        loops, hmac.inner().initial, pack.count,
        [&](u32 i, auto& lane) { lane.template start_words<kUnused>(message(pack.first + i), 1); },
        [&](u32 i, const auto& state) { inner[i] = digest_of<kWords>(state); });
    hash_in_lanes(
        loops, hmac.outer().initial, pack.count,
        [&](u32 i, auto& lane) { lane.start_words(inner[i], 1); },
        [&](u32 i, const auto& state) { put(pack.first + i, digest_of<kWords>(state)); });
  });
}

}  // namespace ecbatch
