// A measurement of the multiplier alone, which is the limit that benchmarks/ holds each call to.
#pragma once

#include <string_view>

#include "core/op/reading.hpp"
#include "core/op/writing.hpp"

namespace ecbatch {

template <class R>
struct ProbeSuite {
  static constexpr const char* kName = "probe";

  // Takes s; starts four sums at s, 2 s, 3 s and 4 s, and gives their total. A round adds to each
  // in turn a constant with four even limbs, times the lowest limb of the sum before it. That is
  // the chain of four IMAD.WIDE of which products are made, and no other instruction. With a
  // constant, the rate does not depend on which banks the registers happen to be in.
  static void multiply_adds(R& run, const Batch& batch) {
    using Int = Uint256<u32>;
    const auto values = read_integers<Int>(run, Int::kBytes, batch.in[0]);
    const u32 rounds = batch.options.rounds;
    run.each(EC_STAGE(u32 row) {
      constexpr Int a =
          Int::from_hex("9b05688d 00000000 510e527f 00000000 a54ff53b 00000000 3c6ef373");
      Int sums[4] = {values.get(row)};
      EC_UNROLL for (int i = 1; i < 4; ++i) sums[i] = sums[i - 1] + sums[0];
      EC_ROLLED for (u32 done = 0; done < rounds; done += kRoundsUnrolled) {
        EC_UNROLL for (u32 i = 0; i < 4 * kRoundsUnrolled; ++i) {
          const u32 factor = sums[(i + 3) % 4][0];
          Carry<u32> carry;
          EC_UNROLL for (int j = 0; j < 8; j += 2) {
            carry.multiply_add(sums[i % 4][j], sums[i % 4][j + 1], a[j], factor);
          }
        }
      }
      values.put(row, sums[0] + sums[1] + sums[2] + sums[3]);
    });
    write_integers(run, values, batch.out);
  }

  static Operation<R> find(std::string_view name) {
    return name == "multiply_adds" ? multiply_adds : nullptr;
  }

  static constexpr u32 kRoundsUnrolled = 16;  // The rounds are a multiple of this.
};

}  // namespace ecbatch
