// The byte strings of RFC 7748 and RFC 8032, which spell integers in little-endian order.
#pragma once

#include "core/field/uint.hpp"

namespace ecbatch {

// The integer of so many bytes. Its bits beyond them are zero.
template <u32 kBytes>
using Octets = UintOf<u32, 8 * kBytes>;

template <int N>
EC_INLINE Uint<u32, N> byte_reversed(const Uint<u32, N>& value) {
  Uint<u32, N> reversed;
  EC_UNROLL for (int i = 0; i < N; ++i) reversed[i] = swap_bytes(value[N - 1 - i]);
  return reversed;
}

// The limbs of `a` from `first` on, cut or filled with zeros to make a `To`.
template <class To, class From>
EC_INLINE To limbs_from(const From& a, int first = 0) {
  To part{};
  EC_UNROLL for (int i = 0; i < To::kLimbs; ++i) {
    if (first + i < From::kLimbs) part.set_limb(i, a.limb(first + i));
  }
  return part;
}

// The limbs of any integer from kFirst on, as an element of a field of AnyPrime.
template <int kFirst = 0, class Fn, class Long>
EC_INLINE typename Fn::Element encoded_long(const Fn& fn, const Long& value) {
  using Int = typename Fn::Int;
  if constexpr (kFirst + Int::kLimbs >= Long::kLimbs) {
    return fn.encode(limbs_from<Int>(value, kFirst));
  } else {
    // Encoding once more multiplies by 2^kBits.
    const auto upper = fn.encode(encoded_long<kFirst + Int::kLimbs>(fn, value).value);
    return fn.add(upper, fn.encode(limbs_from<Int>(value, kFirst)));
  }
}

template <class Fn, class Long>
EC_INLINE typename Fn::Int reduced_mod(const Fn& fn, const Long& value) {
  return fn.decode(encoded_long(fn, value));
}

// The "clamping" that both RFCs give a private scalar: a multiple of the cofactor that has exactly
// as many bits as p.
template <class Parameters, class Int>
EC_INLINE Int clamped(Int k) {
  using Word = typename Int::Word;
  constexpr Word kTopBit = Word{1} << (Parameters::kPBits - 1) % Int::kWordBits;
  k[0] &= ~Word{0} << Parameters::kCofactorBits;
  k[Int::kWords - 1] = (k[Int::kWords - 1] & (kTopBit - 1)) | kTopBit;
  return k;
}

}  // namespace ecbatch
