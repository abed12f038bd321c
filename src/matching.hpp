// Finding secret values among others, in constant time and without comparing every pair. All are
// sorted by a network, so that equal ones meet, and what each has met is then sorted back.
#pragma once

#include <algorithm>
#include <bit>
#include <span>

#include "core/field/uint.hpp"
#include "core/op/runner/column.hpp"
#include "runtime/memory.hpp"

namespace ecbatch::matching {

using Value = Uint<u64, 4>;

// Batcher's merge exchange (Knuth, TAOCP 5.2.2, algorithm M). It compares about n log2(n)^2 / 4
// pairs, which depend on n alone.
template <class Key>
void sort(std::span<Key> keys) {
  const std::size_t top = std::bit_ceil(keys.size()) / 2;
  for (std::size_t p = top; p > 0; p /= 2) {
    for (std::size_t q = top, r = 0, d = p; d > 0; d = q - p, q /= 2, r = p) {
      for (std::size_t i = r; i + d < keys.size(); i = ((i + 1) & p) == r ? i + 1 : i + 1 + p) {
        const Key a = keys[i], b = keys[i + d];
        const Mask swaps = is_below(b, a);
        keys[i] = select(swaps, b, a);
        keys[i + d] = select(swaps, a, b);
      }
    }
  }
}

// Sets firsts[i] to i times 2^32, plus the least j for which value(j) equals value(i).
template <class Values>
void find_firsts(Values value, std::span<Uint<u64, 1>> firsts) {
  using Placed = Uint<u64, Value::kWords + 1>;  // the value above its place
  const SecretBytes room(firsts.size() * sizeof(Placed));
  const std::span all(reinterpret_cast<Placed*>(room.data()), firsts.size());
  for (u32 i = 0; i < all.size(); ++i) {
    const Value each = value(i);
    all[i] = {{i, each[0], each[1], each[2], each[3]}};
  }
  sort(all);
  u64 first = 0;
  for (std::size_t i = 0; i < all.size(); ++i) {
    const Placed& each = all[i];
    const Mask repeats =
        i == 0 ? Mask(0) : is_equal(slice<Value>(each, 1), slice<Value>(all[i - 1], 1));
    first = repeats.select(first, each[0]);
    firsts[i] = {{each[0] << 32 | first}};
  }
  sort(firsts);
}

// For each group of `size` candidates, writes the first of the known values that is among them, or
// else zero. There are fewer than 2^31 values in all, and each is the first 32 bytes of its row.
inline void first_matches(const Column& known, u32 count, const Column& candidates, u32 groups,
                          u32 size, const Column& out) {
  const auto value = [&](u32 i) {
    return (i < count ? known[i] : candidates[i - count]).integer<Value>();
  };
  const u32 total = count + groups * size;
  const SecretBytes room(total * sizeof(Uint<u64, 1>));
  const std::span firsts(reinterpret_cast<Uint<u64, 1>*>(room.data()), total);
  find_firsts(value, firsts);
  for (u32 group = 0, i = count; group < groups; ++group) {
    u32 least = count;
    Value found{};
    for (const u32 end = i + size; i < end; ++i) {
      const u32 first = firsts[i].limb(0);
      const Mask is_earlier = Mask::from_bit((first - least) >> 31);
      least = is_earlier.select(first, least);
      found = select(is_earlier, value(i), found);
    }
    out[group].set_integer(0, found);
  }
}

}  // namespace ecbatch::matching
