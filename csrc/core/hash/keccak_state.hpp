// The permutation Keccak-f[1600] (FIPS 202, section 3.3).
#pragma once

#include "core/hash/hash.hpp"

namespace ecbatch {

// Lane (x, y) is at 5 y + x, and its bytes are little-endian. X is u64, or any type that computes
// as one does, such as a vector of them.
template <class X>
struct KeccakStateOf {
  X lane[25] = {};

  EC_INLINE void permute() {
    u32 feedback = 1;
    EC_ROLLED for (int round = 0; round < 24; ++round) {
      theta();
      rho_and_pi();
      chi();
      lane[0] ^= round_constant(feedback);
    }
  }

 private:
  EC_INLINE void theta() {
    X parity[5] = {};
    EC_UNROLL for (int i = 0; i < 25; ++i) parity[i % 5] ^= lane[i];
    EC_UNROLL for (int i = 0; i < 25; ++i) {
      lane[i] ^= parity[(i + 4) % 5] ^ rotate_left(parity[(i + 1) % 5], 1);
    }
  }

  // Both walk the same cycle of 24 lanes.
  EC_INLINE void rho_and_pi() {
    int x = 1, y = 0;
    X moving = lane[1];
    EC_UNROLL for (int t = 0; t < 24; ++t) {
      const int next_y = (2 * x + 3 * y) % 5;
      x = y;
      y = next_y;
      const X displaced = lane[5 * y + x];
      lane[5 * y + x] = rotate_left(moving, (t + 1) * (t + 2) / 2);
      moving = displaced;
    }
  }

  EC_INLINE void chi() {
    EC_UNROLL for (int y = 0; y < 25; y += 5) {
      X row[5];
      EC_UNROLL for (int x = 0; x < 5; ++x) row[x] = lane[y + x];
      EC_UNROLL for (int x = 0; x < 5; ++x) lane[y + x] ^= ~row[(x + 1) % 5] & row[(x + 2) % 5];
    }
  }

  // Seven steps of the shift register of algorithm 5.
  EC_INLINE static u64 round_constant(u32& feedback) {
    u64 constant = 0;
    EC_UNROLL for (int j = 0; j < 7; ++j) {
      constant |= u64(feedback & 1) << ((1 << j) - 1);
      feedback = feedback << 1 ^ (feedback >> 7) * 0x171;
    }
    return constant;
  }
};

using KeccakState = KeccakStateOf<u64>;

}  // namespace ecbatch
