// Powers with a secret exponent.
#pragma once

#include "core/field/field.hpp"

namespace ecbatch {

constexpr int kPowerWindow = 4;
constexpr u32 kPowers = 1U << kPowerWindow;

// For an exponent below 2^bits; 0^0 is 1. The table is working space for kPowers elements, and its
// select(i) does not reveal i.
template <class F, class Table>
EC_INLINE typename F::Element power(const F& f, const typename F::Element& base,
                                    typename F::Int exponent, u32 bits, Table& table) {
  auto result = f.one();
  EC_ROLLED for (u32 i = 0; i < kPowers; ++i, result = f.mul(result, base)) table.put(i, result);

  const u32 windows = (bits + kPowerWindow - 1) / kPowerWindow;
  exponent = windows_at_top<kPowerWindow>(exponent, windows);
  result = table.select(top_bits<kPowerWindow>(exponent));
  const auto in_loop = f.template for_loops<Loop::kCrowded>();
  EC_ROLLED for (u32 done = 1; done < windows; ++done) {
    EC_ROLLED for (int i = 0; i < kPowerWindow; ++i) result = in_loop.sqr(result);
    exponent = shift_left<kPowerWindow>(exponent);
    result = in_loop.mul(result, table.select(top_bits<kPowerWindow>(exponent)));
  }
  return result;
}

}  // namespace ecbatch
