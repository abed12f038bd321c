// A field's arithmetic as tests and benchmarks reach it. Operands have the width of the result.
#pragma once

#include "core/op/steps/batch_inversion.hpp"
#include "core/op/steps/reading.hpp"
#include "core/op/steps/writing.hpp"
#include "testing/probe_settings.hpp"

namespace ecbatch {

// In the order of FUNCTIONS in test_field.py.
enum class FieldFunction : u8 { kAdd, kSub, kHalf, kMul, kSqr, kMulSub, kMulSubSqr, kEncode, kInv };

// Applies a FieldFunction to four operands in [0, p); kEncode takes any. They are the stored words,
// with no encoding around them, so that tests can choose every limb that the arithmetic sees.
template <class R, class F>
void apply_field_function(R& run, const F& field, const Batch& batch) {
  using Int = typename F::Int;
  using Element = typename F::Element;
  const u32 bytes = u32(batch.out.width);
  const auto a = read_integers<Int>(run, bytes, batch.in[1]);
  const auto b = read_integers<Int>(run, bytes, batch.in[2]);
  const auto c = read_integers<Int>(run, bytes, batch.in[3]);
  const auto d = read_integers<Int>(run, bytes, batch.in[4]);
  const auto function = FieldFunction(ProbeSettings::of(batch).function);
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
  run.each(EC_STAGE(u32 row) { write_integer(out, row, results.get(row).value); });
}

// chain() for one function. Each has its own kernel: ptxas shares additions between two pipes by
// the mix of the whole kernel, so a loop of sums would move work to the multiplier in the loop of
// products.
template <FieldFunction kFunction, class R, class F>
void chain_of(R& run, const F& field, const Batch& batch) {
  using Int = typename F::Int;
  const u32 bytes = u32(batch.out.width), rounds = ProbeSettings::of(batch).rounds;
  const auto first = read_integers<Int>(run, bytes, batch.in[1]);
  const auto second = read_integers<Int>(run, bytes, batch.in[2]);
  run.each(EC_STAGE(u32 row) {
    const auto f = field.for_loops();
    auto u = field.encode(first.get(row));
    auto v = field.encode(second.get(row));
    EC_ROLLED for (u32 round = 0; round < rounds; ++round) {
      if (kFunction == FieldFunction::kMul) {
        u = f.mul(u, v);
        v = f.mul(v, u);
      } else if (kFunction == FieldFunction::kSqr) {
        u = f.sqr(u);
        v = f.sqr(v);
      } else {
        u = f.add(u, v);
        v = f.add(v, u);
      }
    }
    second.put(row, field.decode(kFunction == FieldFunction::kSqr ? f.add(u, v) : v));
  });
  write_integers(run, second, batch.out);
}

// Takes u and v, and gives v after rounds of u = u v and v = v u, or of the same with sums. With
// kSqr, each round squares both, and the result is their sum. It measures arithmetic in registers.
template <class R, class F>
void chain(R& run, const F& field, const Batch& batch) {
  switch (FieldFunction(ProbeSettings::of(batch).function)) {
    case FieldFunction::kMul: return chain_of<FieldFunction::kMul>(run, field, batch);
    case FieldFunction::kSqr: return chain_of<FieldFunction::kSqr>(run, field, batch);
    default: return chain_of<FieldFunction::kAdd>(run, field, batch);
  }
}

}  // namespace ecbatch
