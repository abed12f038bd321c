// The operations `hash` and `hash160`, and the definitions of the steps in hashing.hpp.
#pragma once

#include <string_view>

#include "core/hash/keccak.hpp"
#include "core/hash/ripemd160.hpp"
#include "core/hash/sha2.hpp"
#include "core/hash/sm3.hpp"
#include "core/hash/tagged.hpp"
#include "core/op/hash/hashing.hpp"
#include "core/op/hash/in_lanes.hpp"
#include "core/op/steps/absorbing.hpp"
#include "core/op/steps/subject.hpp"
#include "core/scheme/nonce.hpp"

namespace ecbatch {

// Keccak-256 has no HMAC here: its nonces are made with SHA-256, as libsecp256k1 makes them.
template <class Visit>
auto with_hash(HashName name, Visit visit) {
  switch (name) {
    case HashName::kSha224: return visit(Sha2<u32>::hash<7>());
    case HashName::kKeccak256:
    case HashName::kSha256: return visit(Sha2<u32>::hash<8>());
    case HashName::kSha384: return visit(Sha2<u64>::hash<12>());
    case HashName::kSha512: return visit(Sha2<u64>::hash<16>());
    case HashName::kSm3: break;
  }
  return visit(Sm3::hash());
}

template <class R, class H>
Scratch<Digest> finish_hashing(R& run, Scratch<H> hashers, const Column& messages) {
  absorb(run, hashers, messages);
  const auto digests = run.template scratch<Digest>();
  run.each(EC_STAGE(u32 row) {
    H hasher = hashers.get(row);
    digests.put(row, hasher.finish());
  });
  return digests;
}

template <class R, class H>
Scratch<H> start_hashing(R& run, H start) {
  const auto hashers = run.template scratch<H>();
  run.each(EC_STAGE(u32 row) { hashers.put(row, start); });
  return hashers;
}

template <class R>
Scratch<Digest> hash_messages(R& run, HashName name, const Column& messages) {
  if constexpr (HasLanes<R>) {
    const auto by_family = [&](const auto& hash) { return digests_in_lanes(run, hash, messages); };
    const auto digests = name == HashName::kKeccak256
                             ? digests_in_lanes<Keccak256>(run, KeccakState{}, messages)
                             : with_hash(name, by_family);
    if (digests) return *digests;
  }
  const auto by = [&](auto hasher) {
    return finish_hashing(run, start_hashing(run, hasher), messages);
  };
  if (name == HashName::kKeccak256) return by(Keccak256());
  return with_hash(name, [&](const auto& hash) { return by(Hasher(hash)); });
}

template <class R, class H>
Scratch<u32> expand_messages(R& run, H hash, const Column& messages, Column tags, u32 count) {
  const auto hashers = start_hashing(run, start_expanding(hash));
  absorb(run, hashers, messages);
  const auto words = run.template scratch<u32>(count);
  run.each(EC_STAGE(u32 row) {
    tags.require(tags[row].size != 0, row, Cause::kEmpty);
    finish_expanding(hash, hashers.get(row), tags[row].part(0, kLongestTag), count,
                     [&](u32 i, u32 word) { words.put(row, word, i); });
  });
  return words;
}

template <class R, class Int>
Scratch<Hasher<Sha2<u32>>> start_tagged(R& run, std::string_view tag, Scratch<Int> integers,
                                        u32 items) {
  const Hasher tagged(after_tag(tag), 1);
  const auto hashers = run.template scratch<Hasher<Sha2<u32>>>();
  run.each(EC_STAGE(u32 row) {
    auto hasher = tagged;
    EC_ROLLED for (u32 i = 0; i < items; ++i) hasher.put_words(words_of(integers.get(row, i)));
    hashers.put(row, hasher);
  });
  return hashers;
}

// Gives both hashers of a row its message, and then their digests as items 0 and 1.
template <class Int, class R, class Family>
Scratch<Int> finish_pairs(R& run, Scratch<Hasher<Family>> first, Scratch<Hasher<Family>> second,
                          const Column& messages) {
  const auto pairs = run.template scratch<HasherPair<Family>>();
  run.each(EC_STAGE(u32 row) { pairs.put(row, {first.get(row), second.get(row)}); });
  absorb(run, pairs, messages);
  const auto digests = run.template scratch<Int>(2);
  run.each(EC_STAGE(u32 row) {
    HasherPair<Family> pair = pairs.get(row);
    digests.put(row, leading_integer<Int>(pair.first.template finish<8>()), 0);
    digests.put(row, leading_integer<Int>(pair.second.template finish<8>()), 1);
  });
  return digests;
}

template <class R, class H, class Int>
Scratch<Int> rfc6979_nonces(R& run, H hash, Int n, u32 attempt, Scratch<Int> keys,
                            Scratch<Int> digests) {
  const auto nonces = run.template scratch<Int>();
  run.each(EC_STAGE(u32 row) {
    const Int digest = reduce_once(digests.get(row), typename Int::Word{0}, n);
    const SeedIntegers<Int> seed{keys.get(row), digest};
    nonces.put(row, rfc6979_nonce(hash, n, FullLength<Int>(), seed, attempt));
  });
  return nonces;
}

template <class R, class H, class Int>
Scratch<u32> rfc6979_nonce_words(R& run, H hash, Int n, u32 attempt, Scratch<u32> given) {
  const AnyLength length(n);
  const u32 limbs = length.limbs();
  const auto words = run.template scratch<u32>(limbs);
  run.each(EC_STAGE(u32 row) {
    const auto word = [&](u32 i) { return given.get(row, i); };
    const SeedWords<decltype(word)> seed{length, word};
    put_words(words, row, 0, limbs, rfc6979_nonce(hash, n, length, seed, attempt));
  });
  return words;
}

template <class R, class Int>
Scratch<Int> hedged_nonces(R& run, Column seed, Int n, Scratch<Int> keys, Scratch<Int> digests) {
  const auto nonces = run.template scratch<Int>();
  const u64 first = run.first_row();
  run.each(EC_STAGE(u32 row) {
    nonces.put(row, draw_scalar(seed[row].integer<Int>(), first + row, n, keys.get(row),
                                digests.get(row)));
  });
  return nonces;
}

template <class R>
Scratch<Digest> Hashing<R>::whole_digests(R& run, HashName name, const Column& messages) {
  return hash_messages(run, name, messages);
}

template <class R>
Scratch<typename Hashing<R>::Int> Hashing<R>::digests(R& run, HashName name,
                                                      const Column& messages) {
  return leading_integers<Int>(run, hash_messages(run, name, messages), digest_bytes(name) / 4);
}

template <class R>
Scratch<Words<8>> Hashing<R>::sm2_identities(R& run, const Sm2::Domain<Int>& domain,
                                             const Column& user_ids,
                                             Scratch<Coordinates<Int>> public_keys) {
  if constexpr (HasLanes<R>) {
    if (const auto* loops = sm3_loops_for(run, {user_ids})) {
      return sm2_identities_in_lanes(run, *loops, domain, user_ids, public_keys);
    }
  }
  const auto identities = run.template scratch<Words<8>>();
  run.each(EC_STAGE(u32 row) {
    const Cell id = user_ids[row].part(0, Sm2::kLongestUserId);
    identities.put(row, Sm2::identity(domain, id, public_keys.get(row)));
  });
  return identities;
}

template <class R>
Scratch<typename Hashing<R>::Int> Hashing<R>::sm2_digests(R& run, Scratch<Words<8>> identities,
                                                          const Column& user_ids,
                                                          const Column& messages) {
  if constexpr (HasLanes<R>) {
    if (const auto* loops = sm3_loops_for(run, {user_ids, messages})) {
      return sm2_digests_in_lanes<Int>(run, *loops, identities, messages);
    }
  }
  const auto hashers = run.template scratch<Hasher<Sm3>>();
  const auto sm3 = Sm3::hash();
  run.each(EC_STAGE(u32 row) {
    user_ids.require(user_ids[row].size <= Sm2::kLongestUserId, row, Cause::kLength);
    Hasher hasher(sm3);
    hasher.put_words(identities.get(row));
    hashers.put(row, hasher);
  });
  return leading_integers<Int>(run, finish_hashing(run, hashers, messages), 8);
}

template <class R>
Scratch<typename Hashing<R>::Int> Hashing<R>::tagged_digests(R& run, std::string_view tag,
                                                             Scratch<Int> integers, u32 items,
                                                             const Column& messages) {
  const auto hashers = start_tagged(run, tag, integers, items);
  return leading_integers<Int>(run, finish_hashing(run, hashers, messages), 8);
}

template <class R>
Scratch<typename Hashing<R>::Int> Hashing<R>::tagged_digest_pairs(
    R& run, std::string_view first_tag, Scratch<Int> first, std::string_view second_tag,
    Scratch<Int> second, const Column& messages) {
  return finish_pairs<Int>(run, start_tagged(run, first_tag, first, 2),
                           start_tagged(run, second_tag, second, 2), messages);
}

template <class R>
Scratch<u32> Hashing<R>::expanded(R& run, HashName name, const Column& messages, const Column& tags,
                                  u32 count) {
  const auto by = [&](auto hash) { return expand_messages(run, hash, messages, tags, count); };
  if (name == HashName::kSha384) return by(Sha2<u64>::hash<12>());
  if (name == HashName::kSha512) return by(Sha2<u64>::hash<16>());
  return name == HashName::kSm3 ? by(Sm3::hash()) : by(Sha2<u32>::hash<8>());
}

template <class R>
Scratch<typename Hashing<R>::Int> Hashing<R>::random_scalars(R& run, const Batch& batch,
                                                             const Int& bound) {
  const Column seed = batch.in[Batch::kSeed];
  const auto scalars = run.template scratch<Int>();
  const u64 first = run.first_row();
  run.each(EC_STAGE(u32 row) {
    scalars.put(row, draw_scalar(seed[row].integer<Int>(), first + row, bound));
  });
  return scalars;
}

template <class R>
Scratch<typename Hashing<R>::Int> Hashing<R>::nonces(R& run, const Batch& batch, const Int& n,
                                                     Scratch<Int> keys, Scratch<Int> digests) {
  const Options& options = batch.options;
  if (!options.deterministic) return hedged_nonces(run, batch.in[Batch::kSeed], n, keys, digests);
  return with_hash(options.hash, [&](const auto& hash) {
    return rfc6979_nonces(run, hash, n, options.attempt, keys, digests);
  });
}

template <class R>
Scratch<u32> Hashing<R>::random_words(R& run, const Batch& batch, Scratch<u32> context,
                                      u32 context_words, u32 count) {
  const Column seed = batch.in[Batch::kSeed];
  const Words<8> domain = domain_digest(domain_of(batch));
  const auto words = run.template scratch<u32>(count);
  if constexpr (HasLanes<R>) {
    if (const auto* loops = hash_loops_for<Sha2<u32>>(run)) {
      draw_words_in_lanes<Int>(run, *loops, seed, domain, context, context_words, words, count);
      return words;
    }
  }
  const u64 first = run.first_row();
  run.each(EC_STAGE(u32 row) {
    draw_words(
        words_of(seed[row].integer<Int>()), domain, first + row, context_words,
        [&](u32 i) { return context.get(row, i); }, count,
        [&](u32 i, u32 word) { words.put(row, word, i); });
  });
  return words;
}

template <class R>
Scratch<u32> Hashing<R>::rfc6979_words(R& run, const Batch& batch, Scratch<u32> keys_and_digests) {
  const auto n = resized<UintOf<typename R::Word, kMostBits>>(domain_of(batch).n);
  return with_hash(batch.options.hash, [&](const auto& hash) {
    return rfc6979_nonce_words(run, hash, n, batch.options.attempt, keys_and_digests);
  });
}

template <class R>
struct HashSuite {
  static constexpr const char* kName = "hash";

  // messages
  static void hash(R& run, const Batch& batch) {
    const auto digests = hash_messages(run, batch.options.hash, batch.in[0]);
    const Column out = batch.out;
    run.each(EC_STAGE(u32 row) {
      const Digest digest = digests.get(row);
      EC_UNROLL for (u32 i = 0; i < 16; ++i) {
        if (4 * i < out.width) out[row].set_word(4 * i, digest.word[i]);
      }
    });
  }

  // messages
  static void hash160(R& run, const Batch& batch) {
    const auto digests = hash_messages(run, HashName::kSha256, batch.in[0]);
    const Column out = batch.out;
    run.each(EC_STAGE(u32 row) {
      const Digest first = digests.get(row);
      Words<8> message;
      EC_UNROLL for (u32 i = 0; i < 8; ++i) message.word[i] = first.word[i];
      const Words<5> digest = ripemd160::of(message);
      EC_UNROLL for (u64 i = 0; i < 5; ++i) out[row].set_word(4 * i, digest.word[i]);
    });
  }

  static OperationTable<R> operations() { return {{"hash", hash}, {"hash160", hash160}}; }
};

}  // namespace ecbatch
