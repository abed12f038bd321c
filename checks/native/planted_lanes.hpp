// Leaks in the lanes, which the taint check must find on the model and the reading of the
// disassembly in the real code.
#pragma once

#include "core/curve/curve.hpp"
#include "core/lanes/limbs.hpp"
#include "core/lanes/loops.hpp"

namespace ecbatch::lanes {

template <class C>
class PlantedLoops {
 public:
  using Scalars = Pack<typename C::Int>;

  // Each overwrites its scalars.
  virtual void none(const Scalars& scalars) const = 0;
  virtual void branch(const Scalars& scalars) const = 0;
  virtual void address(const Scalars& scalars) const = 0;
  virtual void spill(const Scalars& scalars) const = 0;

 protected:
  ~PlantedLoops() = default;
};

template <class V, class C>
class PlantedLoopsOn final : public PlantedLoops<C> {
 public:
  using Interface = PlantedLoops<C>;
  using Vector = V;
  using Scalars = typename Interface::Scalars;

  void none(const Scalars& scalars) const override {
    const auto words = load_words<V, 2>(scalars);
    store_words(scalars, 0, select(Masks<V>::if_bit(words[0], 0), words + words, words));
  }

  // An addition that is skipped when no lane needs it.
  void branch(const Scalars& scalars) const override {
    const auto words = load_words<V, 2>(scalars);
    if (Masks<V>::if_bit(words[0], 0).vartime()) store_words(scalars, 0, words + words);
  }

  // An entry that is read at the digit of a lane. The compiler moves that to a general register.
  void address(const Scalars& scalars) const override { look_up<false>(scalars); }

  // The same, with the digit on the stack in between.
  void spill(const Scalars& scalars) const override { look_up<true>(scalars); }

 private:
  template <bool kThroughMemory>
  EC_INLINE static void look_up(const Scalars& scalars) {
    const auto words = load_words<V, 2>(scalars);
    V digits = (words[0] + words[1]).hidden();
    if constexpr (kThroughMemory) asm volatile("" : "+m"(digits));
    u64 digit = 0;
    __builtin_memcpy(&digit, &digits, sizeof digit);
    store_words(scalars, 0, load_words<V, 2>(Scalars::repeating(*scalars.row[digit % kLanes])));
  }
};

}  // namespace ecbatch::lanes
