// The compression function of SHA-512 on a vector type V, by the rounds of hash/sha2.hpp.
#pragma once

#include "core/lanes/limbs.hpp"
#include "core/lanes/loops.hpp"

namespace ecbatch::lanes {

template <class V, class Family>
class HashLoopsOn final : public HashLoops<Family> {
 public:
  using Interface = HashLoops<Family>;
  using Vector = V;

  void compress(const Pack<HashState<u64>>& states,
                const Pack<const HashBlock<u64>>& blocks) const override {
    auto state = load_words<V, 8>(states);
    const auto block = load_words<V, 16>(blocks);
    HashState<V> before;
    HashBlock<V> schedule;
    EC_UNROLL for (int i = 0; i < 8; ++i) before.word[i] = state[i];
    EC_UNROLL for (int i = 0; i < 16; ++i) schedule.word[i] = block[i];
    const HashState<V> after = Family::rounds(before, schedule);
    EC_UNROLL for (int i = 0; i < 8; ++i) state[i] = after.word[i];
    store_words(states, 0, state);
    V::wipe_registers();
  }
};

}  // namespace ecbatch::lanes
