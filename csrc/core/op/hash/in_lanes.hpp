// The digests that SM2 signs, eight rows at a time.
#pragma once

#include "core/op/steps/short_hashes.hpp"
#include "core/scheme/sm2.hpp"

namespace ecbatch {

// Of a user ID or a message. With the rest of what is hashed, it fits ShortHashes.
constexpr u32 kShortSm2Bytes = 768;

// Nothing, unless there are lanes and rows for them, and every user ID and message is short. It
// takes less scratch than the scalar stages, which are the ones that are measured.
template <class R, class Int>
std::optional<Scratch<Int>> sm2_digests_in_lanes(R& run, const Sm2::Domain<Int>& domain,
                                                 const Column& user_ids,
                                                 Scratch<Coordinates<Int>> public_keys,
                                                 const Column& messages) {
  const auto* loops = lanes::chosen<lanes::HashLoops<Sm3>>();
  if (loops == nullptr || run.rows() < 2) return std::nullopt;
  for (u32 row = 0; row < run.rows(); ++row) {
    if (std::max(user_ids[row].size, messages[row].size) > kShortSm2Bytes) return std::nullopt;
  }

  const auto digests = run.template scratch<Int>();
  ShortHashes<Sm3> hashes;
  each_pack(0, run.rows(), [&](PackRows rows) {
    for (u32 i = 0; i < rows.count; ++i) {
      const Cell id = user_ids[rows.first + i].part(0, kShortSm2Bytes);
      Sm2::put_identity(hashes[i], domain, id, public_keys.get(rows.first + i));
    }
    const auto identities = hashes.finish(*loops, Sm3::hash().initial, rows.count);
    for (u32 i = 0; i < rows.count; ++i) {
      hashes[i].put_words(digest_of<8>(identities[i]));
      hashes[i].put_few_bytes(messages[rows.first + i].part(0, kShortSm2Bytes));
    }
    const auto states = hashes.finish(*loops, Sm3::hash().initial, rows.count);
    for (u32 i = 0; i < rows.count; ++i) {
      digests.put(rows.first + i, leading_integer<Int>(digest_of<8>(states[i])));
    }
  });
  return digests;
}

}  // namespace ecbatch
