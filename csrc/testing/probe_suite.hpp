// What only benchmarks/ runs: the multiplier alone, which is the limit that it holds each call to,
// and a form of the field that no call takes.
#pragma once

#include "core/field/primes.hpp"
#include "testing/form_probes.hpp"

namespace ecbatch {

// The prime of secp256k1, with a radix for doubles.hpp. Its limbs have no room for a sum, and its
// fold is long.
template <class Word>
struct Secp256k1WithDoubles : Secp256k1Prime<Word> {
  // B^5 = 16 2^32 + 15632
  struct Radix {
    static constexpr int kLimbs = 5, kBits = 52, kSplit = 52;
    static constexpr bool kIsFaster = false;

    EC_INLINE static constexpr i64 wrap(int i) { return i == 0 ? (i64{16} << 32) + 15632 : 0; }

    EC_INLINE static void fold(Offset64* columns) {
      EC_UNROLL for (int i = 4; i >= 0; --i) {
        const Offset64 upper = columns[5 + i];
        columns[i].add_product(upper.low(), 15632U);
        Offset64 raised = 16 * upper;  // stands 32 bits above column i
        raised.add_product(upper.high(), 15632);
        columns[i] += Offset64(i64(joined_words(i32(raised.low() & 0xfffff), 0)));
        columns[i + 1] += Offset64(raised.low() >> 20);
        columns[i + 1].add_product(raised.high(), 1 << 12);
      }
    }
  };
};

template <class R>
struct ProbeSuite {
  static constexpr const char* kName = "probe";

  // Takes s; starts four sums at s, 2 s, 3 s and 4 s, and gives their total. A round adds to each
  // in turn a constant with four even limbs, times the lowest limb of the sum before it. That is
  // the chain of four IMAD.WIDE of which products are made, and no other instruction. With a
  // constant, the rate does not depend on which banks the registers happen to be in.
  static void multiply_adds(R& run, const Batch& batch) {
    using Int = Uint256<u32>;
    const auto values = read_integers<Int>(run, Int::kBytes, batch.in[1]);
    const u32 rounds = ProbeSettings::of(batch).rounds;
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

  static void chain_of_secp256k1(R& run, const Batch& batch) {
    chain_in_form(run, Field<Secp256k1WithDoubles<typename R::Word>>(), batch);
  }

  static OperationTable<R> operations() {
    return {{"multiply_adds", multiply_adds}, {"chain_of_secp256k1", chain_of_secp256k1}};
  }

  static constexpr u32 kRoundsUnrolled = 16;  // The rounds are a multiple of this.
};

}  // namespace ecbatch
