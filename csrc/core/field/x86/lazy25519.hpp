// The field of 25519 for the ladder, where cpu_features.adx is set, in constant time. Products are
// inlined, and nothing is reduced further than the next step needs.
#pragma once

#include "core/field/field.hpp"
#include "core/field/rfc7748_primes.hpp"

#ifdef EC_X86_64

namespace ecbatch::adx {

class LazyField25519 {
 public:
  using Prime = Prime25519<u64>;

  // Any value below 2^256, which may only be a factor.
  struct Factor {
    Int value;

    EC_INLINE friend Factor select(Mask mask, const Factor& if_set, const Factor& if_clear) {
      return {select(mask, if_set.value, if_clear.value)};
    }
  };

  // Below 2^255 + 2^26.
  struct Element : Factor {};

  EC_INLINE Element one() const { return {{{{1}}}}; }
  EC_INLINE Element from_residue(const Residue<Prime>& a) const { return {{a.value}}; }
  EC_INLINE Residue<Prime> to_residue(const Element& a) const {
    return {Prime::reduce_short(a.value, 0)};
  }

  // 2^256 is 38. What a carry leaves is below 2^27, and what a borrow leaves is above 2^254, so
  // neither comes twice.
  EC_INLINE Factor add(const Element& a, const Element& b) const {
    Int sum = a.value;
    const u64 carry = add_to(sum, b.value);
    return {sum + Int{{38 * carry}}};
  }

  EC_INLINE Factor sub(const Element& a, const Element& b) const {
    Int difference = a.value;
    const Mask borrow = subtract_from(difference, b.value);
    return {difference - Int{{38 & borrow.as<u64>()}}};
  }

  EC_INLINE Element mul(const Factor& a, const Factor& b) const {
    return reduce(product(a.value, b.value));
  }
  EC_INLINE Element sqr(const Factor& a) const { return reduce(square(a.value)); }

  template <u32 kFactor>
  EC_INLINE Element mul_small(const Factor& a) const {
    static_assert(kFactor < 1U << 20);
    Int low;
    const u64 top = start_row(low, a.value, kFactor);
    return fold(low, top);
  }

 private:
  EC_INLINE static Element reduce(const Int::Wide& t) {
    Int low = slice<Int>(t);
    const u64 top = add_row_of_registers(low, slice<Int>(t, 4), 38);
    return fold(low, top);
  }

  // low + top 2^256, for top < 2^20. All from bit 255 on comes back times 19.
  EC_INLINE static Element fold(Int low, u64 top) {
    const u64 excess = 2 * top + top_bits<1>(low);
    low[3] &= ~u64{0} >> 1;
    return {{low + Int{{19 * excess}}}};
  }
};

}  // namespace ecbatch::adx

#endif
