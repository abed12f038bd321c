// Field elements from the uniform bytes that a hash gives.
#pragma once

#include "core/field/uint.hpp"
#include "core/op/runner/scratch.hpp"

namespace ecbatch {

// The integer in bytes [start, start + count) of a row's big-endian words, mod p. Both numbers are
// even, and the integer fits two Ints.
template <class F>
EC_INLINE typename F::Element uniform_element(const F& f, Scratch<u32> words, u32 row, u32 start,
                                              u32 count) {
  using Int = typename F::Int;
  EC_ASSERT(start % 2 == 0 && count % 2 == 0 && count <= 2 * Int::kBytes);
  typename Int::Wide value{};
  EC_ROLLED for (u32 at = start; at < start + count; at += 2) {
    value = shift_left<16>(value);
    value[0] |= words.get(row, at / 4) >> (at % 4 == 0 ? 16 : 0) & 0xffff;
  }
  const auto two_to_bits = f.encode(Int{} - f.modulus());
  return f.add(f.mul(f.encode(slice<Int>(value, Int::kWords)), two_to_bits),
               f.encode(slice<Int>(value)));
}

}  // namespace ecbatch
