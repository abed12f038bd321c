// The forms of the 25519 and 448 fields that only a 64-bit CPU has, as tests reach them.
#pragma once

#include <stdexcept>

#include "core/field/forms.hpp"
#include "testing/probe_settings.hpp"

#ifndef __CUDACC__

namespace ecbatch {

// In the order of FUNCTIONS in test_cpu_forms.py.
enum class CpuFormFunction : u8 { kMul, kSqr, kMulSmall, kToResidue, kAdd, kSub, kNormalize };

// Each function takes the largest values that it may.

inline Radix56Field::Digits apply_in_form(CpuFormFunction function, const Radix56Field::Digits& a,
                                          const Radix56Field::Digits& b) {
  using F = Radix56Field;
  const F f;
  switch (function) {
    case CpuFormFunction::kMul: return f.mul(F::Sized<4>{a}, F::Sized<8>{b});
    case CpuFormFunction::kSqr: return f.sqr(F::Sized<5>{a});
    case CpuFormFunction::kMulSmall: return f.mul_small<39081>(F::Sized<6>{a});
    case CpuFormFunction::kToResidue: return f.from_residue(f.to_residue({a}));
    case CpuFormFunction::kAdd: return f.add(F::Element{a}, F::Element{b});
    case CpuFormFunction::kSub: return f.sub(F::Element{a}, F::Element{b});
    case CpuFormFunction::kNormalize: break;
  }
  return f.normalize(F::Sized<8>{a});
}

inline Uint256<u64> apply_in_form([[maybe_unused]] CpuFormFunction function,
                                  [[maybe_unused]] const Uint256<u64>& a,
                                  [[maybe_unused]] const Uint256<u64>& b) {
#ifdef EC_X86_64
  const adx::LazyField25519 f;
  if (cpu_features.adx) {
    switch (function) {
      case CpuFormFunction::kMul: return f.mul({a}, {b}).value;
      case CpuFormFunction::kSqr: return f.sqr({a}).value;
      case CpuFormFunction::kMulSmall: return f.mul_small<121665>({a}).value;
      case CpuFormFunction::kToResidue: return f.to_residue({{a}}).value;
      case CpuFormFunction::kAdd: return f.add({{a}}, {{b}}).value;
      case CpuFormFunction::kSub: return f.sub({{a}}, {{b}}).value;
      case CpuFormFunction::kNormalize: break;
    }
  }
#endif
  throw std::invalid_argument("25519 has no such function on this processor");
}

// Operands and the result are the limbs themselves, as big-endian words of 64 bits.
template <class Prime, class R>
void apply_cpu_form_function(R& run, const Batch& batch) {
  using Number = std::conditional_t<Prime::Int::kWords == 4, Uint256<u64>, Radix56Field::Digits>;
  using One = Uint<u64, 1>;
  const auto function = CpuFormFunction(ProbeSettings::of(batch).function);
  run.each([&](u32 row) {
    Number a, b;
    for (int i = 0; i < Number::kWords; ++i) {
      a[i] = typename Number::Word(batch.in[1][row].integer<One>(8 * i)[0]);
      b[i] = typename Number::Word(batch.in[2][row].integer<One>(8 * i)[0]);
    }
    const Number result = apply_in_form(function, a, b);
    for (int i = 0; i < Number::kWords; ++i)
      batch.out[row].set_integer(8 * i, One{{u64(result[i])}});
  });
}

}  // namespace ecbatch

#endif
