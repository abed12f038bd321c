// The steps of suite.hpp that hash in the lanes.
#pragma once

#include <initializer_list>

#include "core/op/steps/short_hashes.hpp"
#include "core/scheme/nonce.hpp"
#include "core/scheme/sm2.hpp"

namespace ecbatch {

// A tile of such messages takes a tenth of a second or less, in which Ctrl-C is not heard.
constexpr u64 kLongestInLanes = 128 << 10;

// Nothing, unless there are lanes and rows for them, and each message is adjacent bytes and not too
// long.
template <class Family, class R>
std::optional<Scratch<Digest>> digests_in_lanes(
    R& run, const typename lanes::HashLoops<Family>::State& initial, const Column& messages) {
  const auto* loops = hash_loops_for<Family>(run);
  if (loops == nullptr || !messages.present || messages.step != 1) return {};
  for (u32 row = 0; row < run.rows(); ++row) {
    if (messages[row].size > kLongestInLanes) return {};
  }
  const auto digests = run.template scratch<Digest>();
  const auto start = [&](u32 row, LaneMessage<Family>& lane) {
    const Cell message = messages[row];
    lane.start(message.data, message.size);
  };
  hash_in_lanes(*loops, initial, run.rows(), start, [&](u32 row, const auto& state) {
    digests.put(row, digest_of<kDigestWords>(state));
  });
  return digests;
}

template <class R, class Family, u32 kWords>
auto digests_in_lanes(R& run, const Hash<Family, kWords>& hash, const Column& messages) {
  return digests_in_lanes<Family>(run, hash.initial, messages);
}

// Sets the `count` words of each row as draw_words() does.
template <class Int, class R>
void draw_words_in_lanes(R& run, const lanes::HashLoops<Sha2<u32>>& loops, const Column& seeds,
                         const Words<8>& domain, Scratch<u32> context, u32 context_words,
                         Scratch<u32> words, u32 count) {
  using Hedges = ShortHashes<Sha2<u32>, 256>;  // 72 bytes, and two integers of at most 68
  const auto initial = Sha2<u32>::hash<8>().initial;
  const auto seed = words_of(seeds[0].integer<Int>());
  Hedges hedges;
  each_pack<Hedges::kRows>(0, run.rows(), [&](PackRows rows) {
    for (u32 i = 0, row = rows.first; i < rows.count; ++i, ++row) {
      put_hedge(hedges[i], seed, domain, run.first_row() + row, context_words,
                [&](u32 item) { return context.get(row, item); });
    }
    const auto keys = hedges.finish(loops, initial, rows.count);
    for (u32 first = 0; first < count; first += 8) {
      const auto start = [&](u32 i, auto& lane) {
        lane.start_words(counted(digest_of<8>(keys[i]), first));
      };
      hash_in_lanes(loops, initial, rows.count, start, [&](u32 i, const HashState<u32>& state) {
        for (u32 item = first; item < std::min(count, first + 8); ++item) {
          words.put(rows.first + i, state.word[item - first], item);
        }
      });
    }
  });
}

// Of a user ID or a message. With the rest of what is hashed, it fits ShortHashes.
constexpr u32 kShortSm2Bytes = 768;

// As hash_loops_for(), and null unless every cell of these columns is short.
template <class R>
const lanes::HashLoops<Sm3>* sm3_loops_for(const R& run, std::initializer_list<Column> columns) {
  for (const Column& column : columns) {
    for (u32 row = 0; row < run.rows(); ++row) {
      if (column[row].size > kShortSm2Bytes) return nullptr;
    }
  }
  return hash_loops_for<Sm3>(run);
}

template <class R, class Int>
Scratch<Words<8>> sm2_identities_in_lanes(R& run, const lanes::HashLoops<Sm3>& loops,
                                          const Sm2::Domain<Int>& domain, const Column& user_ids,
                                          Scratch<Coordinates<Int>> public_keys) {
  const auto identities = run.template scratch<Words<8>>();
  ShortHashes<Sm3> hashes;
  each_pack<ShortHashes<Sm3>::kRows>(0, run.rows(), [&](PackRows rows) {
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
  each_pack<ShortHashes<Sm3>::kRows>(0, run.rows(), [&](PackRows rows) {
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
