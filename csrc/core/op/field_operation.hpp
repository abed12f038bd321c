// The functions of a field on stored words, with no encoding around them, so that tests can choose
// every limb that the arithmetic sees.
#pragma once

#include "core/op/inverting.hpp"
#include "core/op/reading.hpp"
#include "core/op/writing.hpp"

namespace ecbatch {

// In the order of FUNCTIONS in tests/test_field.py.
enum class FieldFunction : u8 { kAdd, kSub, kHalf, kMul, kSqr, kMulSub, kMulSubSqr, kEncode, kInv };

// Takes four operands in [0, p); kEncode takes any.
template <class R, class F>
void apply_field_function(R& run, const F& field, const Batch& batch) {
  using Int = typename F::Int;
  using Element = typename F::Element;
  const auto a = read_integers<Int>(run, Int::kBytes, batch.in[0]);
  const auto b = read_integers<Int>(run, Int::kBytes, batch.in[1]);
  const auto c = read_integers<Int>(run, Int::kBytes, batch.in[2]);
  const auto d = read_integers<Int>(run, Int::kBytes, batch.in[3]);
  const auto function = FieldFunction(batch.options.function);
  const auto results = run.template scratch<Element>();
  run.each(EC_STAGE(u32 row) {
    const Element w{a.get(row)}, x{b.get(row)}, y{c.get(row)}, z{d.get(row)};
    switch (function) {
      case FieldFunction::kAdd: return results.put(row, field.add(w, x));
      case FieldFunction::kSub: return results.put(row, field.sub(w, x));
      case FieldFunction::kHalf: return results.put(row, field.half(w));
      case FieldFunction::kMul: return results.put(row, field.mul(w, x));
      case FieldFunction::kSqr: return results.put(row, field.sqr(w));
      case FieldFunction::kMulSub: return results.put(row, field.mul_sub(w, x, y, z));
      case FieldFunction::kMulSubSqr: return results.put(row, field.mul_sub_sqr(w, x, y));
      case FieldFunction::kEncode: return results.put(row, field.encode(w.value));
      case FieldFunction::kInv: return results.put(row, w);
    }
  });
  if (function == FieldFunction::kInv) invert(run, field, results);
  const Column out = batch.out;
  run.each(EC_STAGE(u32 row) { out[row].set_integer(0, results.get(row).value); });
}

// For measuring products in registers: takes u and v, repeats u = u v and v = v u, and gives v.
template <class R, class F>
void chain_products(R& run, const F& field, const Batch& batch) {
  using Int = typename F::Int;
  const auto first = read_integers<Int>(run, Int::kBytes, batch.in[0]);
  const auto second = read_integers<Int>(run, Int::kBytes, batch.in[1]);
  const u32 rounds = batch.options.rounds;
  run.each(EC_STAGE(u32 row) {
    const auto inlined = field.for_loops();
    auto u = inlined.encode(first.get(row));
    auto v = inlined.encode(second.get(row));
    EC_ROLLED for (u32 round = 0; round < rounds; ++round) {
      u = inlined.mul(u, v);
      v = inlined.mul(v, u);
    }
    second.put(row, inlined.decode(v));
  });
  write_integers(run, second, batch.out);
}

}  // namespace ecbatch
