// A field or a curve that the caller chooses at run time.
#pragma once

#include "core/field/montgomery.hpp"

namespace ecbatch {

// p has at most 521 bits, so n has at most 522.
constexpr int kMostBits = 522;

// As python/ecbatch/_base/domain.py packs it. The numbers have been checked there, and nothing here
// checks them again. A field alone has only the first two.
struct Domain {
  using Number = UintOf<u32, kMostBits>;

  Number p;
  Number unit;  // its order is the largest power of two that divides p - 1
  Number third_of_a, b, gx, gy, n;
  Number minus_z;  // for swu.hpp, if the curve is hashed to
};

// The parameters of all curves whose p and n have at most so many bits.
template <int kBits>
struct AnyParameters {
  static constexpr char kName[] = {
      'a', 'n', 'y', '0' + kBits / 100, '0' + kBits / 10 % 10, '0' + kBits % 10, 0};
  template <class Word>
  using Prime = AnyPrime<UintOf<Word, kBits>>;
};

}  // namespace ecbatch
