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

// Any integer mod n, where the field is that of AnyPrime.
template <class Fn, class Long>
EC_INLINE typename Fn::Int reduced_mod(const Fn& fn, const Long& value) {
  using Int = typename Fn::Int;
  constexpr int kTop = (Long::kLimbs - 1) / Int::kLimbs * Int::kLimbs;
  auto sum = fn.encode(limbs_from<Int>(value, kTop));
  EC_UNROLL for (int first = kTop - Int::kLimbs; first >= 0; first -= Int::kLimbs) {
    // Encoding multiplies by 2^kBits.
    sum = fn.add(fn.encode(sum.value), fn.encode(limbs_from<Int>(value, first)));
  }
  return fn.decode(sum);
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
