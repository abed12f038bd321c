// What portable code and the lanes pass each other. Nothing here needs a vector instruction.
#pragma once

#include <type_traits>

#include "core/base.hpp"

namespace ecbatch::lanes {

constexpr u32 kLanes = 8;

// IFMA multiplies the low 52 bits of its operands.
constexpr int kLimbBits = 52;
constexpr u64 kLimbMask = (u64{1} << kLimbBits) - 1;

// Where the value of each lane's row is. In a pack of fewer than eight rows, the spare lanes repeat
// the last: they compute what it does, and write the same result to the same place.
template <class T>
struct Pack {
  T* row[kLanes];

  EC_INLINE static Pack repeating(T& value) {
    Pack pack;
    EC_UNROLL for (T*& row : pack.row) row = &value;
    return pack;
  }

  // NOLINTNEXTLINE(google-explicit-constructor): as a pointer converts to one to const.
  template <class Const>
    requires std::is_same_v<Const, const T>
  EC_INLINE operator Pack<Const>() const {
    Pack<Const> pack;
    EC_UNROLL for (u32 lane = 0; lane < kLanes; ++lane) pack.row[lane] = row[lane];
    return pack;
  }
};

// An entry of a table for each lane, at public addresses.
template <class Point>
struct Entries {
  Pack<const Point> points;
  u64 negated[kLanes];  // all ones or all zeros
};

}  // namespace ecbatch::lanes
