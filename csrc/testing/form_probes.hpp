// The two forms of a field as tests and benchmarks reach them.
#pragma once

#include "core/op/steps/choosing_form.hpp"
#include "testing/field_probes.hpp"

namespace ecbatch {

// Takes any Ints, and gives a number below p.
template <bool kSquares, class Form, class Prime, class Int>
EC_INLINE Int chain_row(const Field<Prime>& field, const Int& first, const Int& second,
                        u32 rounds) {
  const auto f = Form::of(field);
  const auto read = [&](const Int& value) {
    return f.from_residue({Prime::reduce(slice<typename Int::Wide>(value))});
  };
  auto u = read(first), v = read(second);
  EC_ROLLED for (u32 round = 0; round < rounds; ++round) {
    u = kSquares ? f.sqr(u) : f.mul(u, v);
    v = kSquares ? f.sqr(v) : f.mul(v, u);
  }
  return f.to_residue(kSquares ? f.normalize(f.add(u, v)) : v).value;
}

// Whether a row of a mixed chain computes on doubles. Five blocks in eight do, which measured best.
// Multiples of the golden ratio spread them evenly, however blocks are dealt to multiprocessors.
EC_INLINE bool mixes_doubles_in(u32 row) { return row / 128 * 0x9e3779b9 >> 29 < 5; }

template <bool kSquares, class R, class Prime, class Form>
void chain_in(R& run, const Field<Prime>& field, Form /*form*/, const Batch& batch) {
  using Int = typename Prime::Int;
  const u32 rounds = ProbeSettings::of(batch).rounds;
  const bool mixed = ProbeSettings::of(batch).mixed;
  const auto first = read_integers<Int>(run, Int::kBytes, batch.in[1]);
  const auto second = read_integers<Int>(run, Int::kBytes, batch.in[2]);
  run.each(EC_STAGE(u32 row) {
    const Int u = first.get(row), v = second.get(row);
    const bool other = std::is_same_v<Form, OnDoubles> && mixed && !mixes_doubles_in(row);
    second.put(row, other ? chain_row<kSquares, OnIntegers>(field, u, v, rounds)
                          : chain_row<kSquares, Form>(field, u, v, rounds));
  });
  write_integers(run, second, batch.out);
}

// As chain() in field_probes.hpp, for products and squares, in the form that the options name.
template <class R, class Prime>
void chain_in_form(R& run, const Field<Prime>& field, const Batch& batch) {
  const FieldForm asked = ProbeSettings::of(batch).mixed ? FieldForm::kDoubles : batch.options.form;
  in_form<Prime>(run, asked, [&](auto form) {
    const bool squares = FieldFunction(ProbeSettings::of(batch).function) == FieldFunction::kSqr;
    squares ? chain_in<true>(run, field, form, batch) : chain_in<false>(run, field, form, batch);
  });
}

// In the order of FUNCTIONS in test_doubles.py.
enum class DoublesFunction : u8 { kMul, kMulLopsided, kSqr, kMulSmall, kNormalize, kRoundTrip };

// Operands and the result are the limbs themselves, as 64-bit integers, so that tests can put each
// at its bound. Each function takes the largest sizes that it may.
template <class Prime, u32 kSmall, class R>
void apply_doubles_function(R& run, const Batch& batch) {
  const Column first = batch.in[1], second = batch.in[2], out = batch.out;
  const auto function = DoublesFunction(ProbeSettings::of(batch).function);
  run.each(EC_STAGE(u32 row) {
    using F = DoubleField<Prime>;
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
      case DoublesFunction::kNormalize: result = f.normalize(sevens); break;
      case DoublesFunction::kRoundTrip: result = f.from_residue(f.to_residue({a})); break;
    }
    EC_UNROLL for (int i = 0; i < kLimbs; ++i) {
      out[row].set_integer(8 * i, same_bits<Number>(i64(result.limb[i])));
    }
  });
}

}  // namespace ecbatch
