#include "runtime/comb_plan.hpp"

#include <algorithm>
#include <bit>
#include <vector>

namespace ecbatch {
namespace {

constexpr u32 kFewestTeeth = kSecretComb.teeth;
// To make a point affine, with its share of an inversion.
constexpr u32 kAffineCost = 10;

std::vector<CombShape> shapes_for(const KeyTraits& traits, u32 most_teeth) {
  if (traits.secret_scalars) return {kSecretComb};
  std::vector<CombShape> shapes;
  for (u32 teeth = kFewestTeeth; teeth <= most_teeth; ++teeth) {
    // The fewest tables for each spacing.
    for (u32 tables = 1, before = 0; before != 1; ++tables) {
      const u32 spacing = (traits.order_bits + teeth * tables - 1) / (teeth * tables);
      const CombShape shape{u8(teeth), u8(tables), u8(spacing)};
      if (spacing != before && shape.fits(traits.order_bits)) shapes.push_back(shape);
      before = spacing;
    }
  }
  return shapes;
}

struct KeyClass {
  double keys = 0, rows = 0;

  double saving(const KeyTraits& traits, CombShape shape) const {
    const double a_row =
        shape.terms() * traits.addition_cost + (shape.spacing - 1) * traits.doubling_cost;
    const double a_key = teeth_cost(traits, shape) + shape.entries() * entry_cost(traits, shape);
    return rows * (traits.plain_cost - a_row) - keys * a_key * traits.building_factor;
  }

  // None if none saves anything. Each entry beyond the smallest comb's costs `price` more.
  CombShape best(const KeyTraits& traits, std::span<const CombShape> shapes, double price) const {
    CombShape chosen;
    double most = 0;
    for (const CombShape shape : shapes) {
      const double extra = keys * (shape.entries() - kSecretComb.entries());
      if (const double value = saving(traits, shape) - price * extra; value > most) {
        most = value;
        chosen = shape;
      }
    }
    return chosen;
  }
};

}  // namespace

double teeth_cost(const KeyTraits& traits, CombShape shape) {
  return (shape.bits() - shape.spacing) * traits.doubling_cost + shape.all_teeth() * kAffineCost;
}

double entry_cost(const KeyTraits& traits, CombShape shape) {
  return (shape.teeth - 1) * traits.addition_cost + kAffineCost;
}

std::size_t least_comb_bytes(const KeyTraits& traits) {
  return std::size_t{kSecretComb.entries()} * traits.point_bytes;
}

u32 CombPlan::class_of(u32 count) {
  return std::min(u32(std::bit_width(count / SharedKeys::kFewestRows / 2)) / 2, kClasses - 1);
}

// Memory is given a price, which rises until what the classes then choose fits.
CombPlan::CombPlan(std::span<const u32> counts, const KeyTraits& traits, u32 most_teeth,
                   std::size_t bytes) {
  std::array<KeyClass, kClasses> classes;
  for (const u32 count : counts) {
    classes.at(class_of(count)).keys += 1;
    classes.at(class_of(count)).rows += count;
  }
  const std::vector<CombShape> shapes = shapes_for(traits, most_teeth);
  const auto entries_at = [&](double price) {
    double entries = 0;
    for (u32 i = 0; i < kClasses; ++i) {
      if (classes.at(i).keys == 0) continue;
      combs_.at(i).shape = classes.at(i).best(traits, shapes, price);
      entries += classes.at(i).keys * combs_.at(i).shape.entries();
    }
    return entries;
  };
  for (double price = 1; entries_at(price) * traits.point_bytes > double(bytes);) price *= 1.5;

  for (u32 i = 0; i < kClasses; ++i) {
    Comb& comb = combs_.at(i);
    if (comb.shape.teeth == 0) continue;
    comb.rank = i != 0 && combs_.at(i - 1).shape == comb.shape ? combs_.at(i - 1).rank : u8(i + 1);
    saving_ += classes.at(i).saving(traits, comb.shape);
  }
}

}  // namespace ecbatch
