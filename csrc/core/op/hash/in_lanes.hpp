// The digests that SM2 signs, eight rows at a time.
#pragma once

#include <initializer_list>

#include "core/op/steps/short_hashes.hpp"
#include "core/scheme/sm2.hpp"

namespace ecbatch {

// Of a user ID or a message. With the rest of what is hashed, it fits ShortHashes.
constexpr u32 kShortSm2Bytes = 768;

// Null, unless there are lanes and rows for them, and every cell of these columns is short. The
// steps below take no more scratch than the scalar stages, which are the ones that are measured.
template <class R>
const lanes::HashLoops<Sm3>* sm3_loops_for(const R& run, std::initializer_list<Column> columns) {
  if (run.rows() < 2) return nullptr;
  for (const Column& column : columns) {
    for (u32 row = 0; row < run.rows(); ++row) {
      if (column[row].size > kShortSm2Bytes) return nullptr;
    }
  }
  return lanes::chosen<lanes::HashLoops<Sm3>>();
}

template <class R, class Int>
Scratch<Words<8>> sm2_identities_in_lanes(R& run, const lanes::HashLoops<Sm3>& loops,
                                          const Sm2::Domain<Int>& domain, const Column& user_ids,
                                          Scratch<Coordinates<Int>> public_keys) {
  const auto identities = run.template scratch<Words<8>>();
  ShortHashes<Sm3> hashes;
  each_pack(0, run.rows(), [&](PackRows rows) {
    for (u32 i = 0; i < rows.count; ++i) {
      const Cell id = user_ids[rows.first + i].part(0, kShortSm2Bytes);
      Sm2::put_identity(hashes[i], domain, id, public_keys.get(rows.first + i));
    }
    const auto states = hashes.finish(loops, Sm3::hash().initial, rows.count);
    for (u32 i = 0; i < rows.count; ++i) identities.put(rows.first + i, digest_of<8>(states[i]));
  });
  return identities;
}

template <class Int, class R>
Scratch<Int> sm2_digests_in_lanes(R& run, const lanes::HashLoops<Sm3>& loops,
                                  Scratch<Words<8>> identities, const Column& messages) {
  const auto digests = run.template scratch<Int>();
  ShortHashes<Sm3> hashes;
  each_pack(0, run.rows(), [&](PackRows rows) {
    for (u32 i = 0; i < rows.count; ++i) {
      hashes[i].put_words(identities.get(rows.first + i));
      hashes[i].put_few_bytes(messages[rows.first + i].part(0, kShortSm2Bytes));
    }
    const auto states = hashes.finish(loops, Sm3::hash().initial, rows.count);
    for (u32 i = 0; i < rows.count; ++i) {
      digests.put(rows.first + i, leading_integer<Int>(digest_of<8>(states[i])));
    }
  });
  return digests;
}

}  // namespace ecbatch
