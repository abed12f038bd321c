// The two forms of a field as tests and benchmarks reach them.
#pragma once

#include "core/field/forms.hpp"
#include "core/op/field_probes.hpp"

namespace ecbatch {

// As chain_of() in field_probes.hpp, for products and squares. Takes any operands.
template <bool kSquares, class R, class Prime>
void chain_in_form(R& run, const Field<Prime>& field, FormShare form, const Batch& batch) {
  using F = Field<Prime>;
  using Int = typename F::Int;
  const u32 rounds = batch.options.rounds;
  const Column first = batch.in[0], second = batch.in[1], out = batch.out;
  run.each(EC_STAGE(u32 row) {
    const auto read = [&](const Column& column) {
      return typename F::Element{Prime::reduce_short(read_integer<Int>(column, row), 0)};
    };
    const auto start_u = read(first), start_v = read(second);
    const auto result = form(field, row, [&](const auto& f) EC_INLINE_LAMBDA {
      auto u = f.from_residue(start_u), v = f.from_residue(start_v);
      EC_ROLLED for (u32 round = 0; round < rounds; ++round) {
        u = kSquares ? f.sqr(u) : f.mul(u, v);
        v = kSquares ? f.sqr(v) : f.mul(v, u);
      }
      return f.to_residue(kSquares ? f.carry(f.add(u, v)) : v);
    });
    write_integer(out, row, result.value);
  });
}

// In the order of FUNCTIONS in tests/test_doubles.py.
enum class DoublesFunction : u8 { kMul, kMulLopsided, kSqr, kMulSmall, kCarry, kRoundTrip };

// Operands and the result are the limbs themselves, as 64-bit integers, so that tests can put each
// at its bound. Each function takes the largest sizes that it may.
template <class Prime, u32 kSmall, class R>
void apply_doubles_function(R& run, const Batch& batch) {
  const Column first = batch.in[0], second = batch.in[1], out = batch.out;
  const auto function = DoublesFunction(batch.options.function);
  run.each(EC_STAGE(u32 row) {
    using F = DoubleField<Prime, false>;
    using Number = Uint<u32, 2>;
    constexpr int kLimbs = Prime::Radix::kLimbs;
    static_assert(F::kMostProduct == 7);
    Limbs<kLimbs> a, b;
    EC_UNROLL for (int i = 0; i < kLimbs; ++i) {
      a.limb[i] = double(same_bits<i64>(first[row].integer<Number>(8 * i)));
      b.limb[i] = double(same_bits<i64>(second[row].integer<Number>(8 * i)));
    }
    const F f;
    const typename F::template Sized<2> twos{a};
    const typename F::template Sized<7> sevens{a};
    typename F::Element result{};
    switch (function) {
      case DoublesFunction::kMul: result = f.mul(twos, typename F::template Sized<3>{b}); break;
      case DoublesFunction::kMulLopsided: result = f.mul(sevens, typename F::Element{b}); break;
      case DoublesFunction::kSqr: result = f.sqr(twos); break;
      case DoublesFunction::kMulSmall: result = f.template mul_small<kSmall>(sevens); break;
      case DoublesFunction::kCarry: result = f.carry(sevens); break;
      case DoublesFunction::kRoundTrip: result = f.from_residue(f.to_residue({a})); break;
    }
    EC_UNROLL for (int i = 0; i < kLimbs; ++i) {
      out[row].set_integer(8 * i, same_bits<Number>(i64(result.limb[i])));
    }
  });
}

}  // namespace ecbatch
