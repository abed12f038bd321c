// Choosing the comb of each key, by how many rows it has and how much memory there is.
#pragma once

#include <array>
#include <span>

#include "core/op/runner/shared_keys.hpp"

namespace ecbatch {

// Of the smallest comb's entries.
std::size_t least_comb_bytes(const KeyTraits& traits);

class CombPlan {
 public:
  // `counts` are the keys' rows. Their entries will take at most `bytes`, which must have room for
  // the smallest comb of each.
  CombPlan(std::span<const u32> counts, const KeyTraits& traits, u32 most_teeth, std::size_t bytes);

  // Its positions are left at zero.
  Comb comb_for(u32 count) const { return combs_.at(class_of(count)); }

  // In products, after the combs have been paid for.
  double saving() const { return saving_; }

 private:
  // Keys within a factor of four in their rows get the same shape.
  static constexpr u32 kClasses = Comb::kRanks - 1;
  static u32 class_of(u32 count);

  std::array<Comb, kClasses> combs_{};
  double saving_ = 0;
};

// In products.
double teeth_cost(const KeyTraits& traits, CombShape shape);
double entry_cost(const KeyTraits& traits, CombShape shape);

}  // namespace ecbatch
