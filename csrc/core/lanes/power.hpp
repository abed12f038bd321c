// Powers with a public exponent, which is the same for all lanes.
#pragma once

#include <new>

#include "core/lanes/field.hpp"
#include "core/lanes/loops.hpp"

namespace ecbatch::lanes {

// Begins the life of a T in working space of kLines, without writing to it.
template <class T, u32 kLines>
EC_INLINE T& placed_in(Line* lines) {
  static_assert(sizeof(T) <= kLines * sizeof(Line) && alignof(T) <= alignof(Line));
  return *new (lines) T;
}

// Sliding windows of five bits, on one pack or two. Each square waits for the one before, so a
// second pack fills the multiplier's idle time.
template <class F>
class PublicPower {
 public:
  using Element = typename F::Element;
  static constexpr int kWindow = 5;

  struct Table {
    Element odd_powers[1 << (kWindow - 1)][2];
  };

  template <class Int, class Residue>
  EC_INLINE static void raise(const F& f, const Int& exponent, const Pack<Residue>* packs,
                              u32 count, Table& table) {
    auto& odd = table.odd_powers;
    Element power[2];
    EC_ROLLED for (u32 i = 0; i < count; ++i) {
      odd[0][i] = f.load(packs[i]);
      power[i] = f.sqr(odd[0][i]);
    }
    EC_ROLLED for (int j = 1; j < 1 << (kWindow - 1); ++j) {
      multiply(f, odd[j], odd[j - 1], power, count);
    }

    const auto bit = [&](int i) EC_INLINE_LAMBDA { return u32(exponent[i / 64] >> i % 64 & 1); };
    int top = Int::kBits - 1;
    while (top >= 0 && bit(top) == 0) --top;
    power[0] = power[1] = f.one();
    EC_ROLLED while (top >= 0) {
      int low = top;
      if (bit(top) != 0) low = top < kWindow ? 0 : top - kWindow + 1;
      while (low < top && bit(low) == 0) ++low;
      u32 digit = 0;
      EC_ROLLED for (; top >= low; --top) {
        digit = 2 * digit + bit(top);
        EC_ROLLED for (u32 i = 0; i < count; ++i) power[i] = f.for_loops().sqr(power[i]);
      }
      if (digit != 0) multiply(f, power, power, odd[digit / 2], count);
    }
    EC_ROLLED for (u32 i = 0; i < count; ++i) f.store(packs[i], 0, power[i]);
  }

 private:
  EC_CALLED static void multiply(const F& f, Element* to, const Element* a, const Element* b,
                                 u32 count) {
    EC_ROLLED for (u32 i = 0; i < count; ++i) to[i] = f.for_loops().mul(a[i], b[i]);
  }
};

// What the loops of both kinds of curve have in common.
template <class V, class C>
class LoopsWithPower : public Loops<C> {
 public:
  using Interface = Loops<C>;
  using Vector = V;
  using Prime = typename Interface::Prime;
  using F = LaneField<V, Prime>;

  void power(const Constants<Prime>& constants, const typename C::Int& exponent,
             const Pack<typename C::Element>* packs, u32 count, Line* work) const final {
    auto& table = placed_in<typename PublicPower<F>::Table, Interface::kPowerLines>(work);
    PublicPower<F>::raise(F(constants), exponent, packs, count, table);
    V::wipe_registers();
  }

 protected:
  ~LoopsWithPower() = default;
};

}  // namespace ecbatch::lanes
