// Steps that hash. They serve every curve, so they are compiled once, from suite.hpp.
#pragma once

#include <algorithm>
#include <string_view>

#include "core/hash/expand.hpp"
#include "core/op/runner/batch.hpp"
#include "core/scheme/sm2.hpp"

namespace ecbatch {

inline u32 digest_bytes(HashName name) {
  constexpr u32 kBytes[] = {28, 32, 48, 64, 32, 32};
  return kBytes[u8(name)];
}

// Takes digests of so many words. Gives as many leading bits of each as the length has.
template <class Int, class R, class Length = FullLength<Int>>
Scratch<Int> leading_integers(R& run, Scratch<Digest> digests, u32 words, Length length = {}) {
  const auto integers = run.template scratch<Int>();
  const u32 kept = std::min(words, length.limbs());
  run.each(EC_STAGE(u32 row) {
    integers.put(row, leftmost_bits(leading_integer<Int>(digests.get(row), kept), kept, length));
  });
  return integers;
}

// An integer as `count` big-endian words, which are a row's items from `first` on.
template <class Int>
EC_INLINE void put_words(Scratch<u32> words, u32 row, u32 first, u32 count, const Int& value) {
  EC_UNROLL for (u32 i = 0; i < Int::kLimbs; ++i) {
    if (i < count) words.put(row, value.limb(int(i)), first + count - 1 - i);
  }
}

template <class Int>
EC_INLINE Int get_words(Scratch<u32> words, u32 row, u32 first, u32 count) {
  Int value{};
  EC_UNROLL for (u32 i = 0; i < Int::kLimbs; ++i) {
    if (i < count) value.set_limb(int(i), words.get(row, first + count - 1 - i));
  }
  return value;
}

template <class R>
struct Hashing {
  using Int = Uint256<typename R::Word>;

  static Scratch<Digest> whole_digests(R& run, HashName name, const Column& messages);

  // The leading bits of each message's digest.
  static Scratch<Int> digests(R& run, HashName name, const Column& messages);

  // Z. A user ID that is too long is cut.
  static Scratch<Words<8>> sm2_identities(R& run, const Sm2::Domain<Int>& domain,
                                          const Column& user_ids,
                                          Scratch<Coordinates<Int>> public_keys);

  // SM3(Z || message). It also checks the lengths of the user IDs.
  static Scratch<Int> sm2_digests(R& run, Scratch<Words<8>> identities, const Column& user_ids,
                                  const Column& messages);

  // BIP-340's tagged hash of `items` integers a row, and then of the messages if they are present.
  static Scratch<Int> tagged_digests(R& run, std::string_view tag, Scratch<Int> integers, u32 items,
                                     const Column& messages);

  // Two such hashes, each of two integers a row, from one reading of the messages: items 0 and 1.
  static Scratch<Int> tagged_digest_pairs(R& run, std::string_view first_tag, Scratch<Int> first,
                                          std::string_view second_tag, Scratch<Int> second,
                                          const Column& messages);

  // expand_message_xmd to so many words a row.
  static Scratch<u32> expanded(R& run, HashName name, const Column& messages, const Column& tags,
                               u32 count);

  static Scratch<Int> random_scalars(R& run, const Batch& batch, const Int& bound);

  // Hedged, or by RFC 6979. The order n has 256 bits.
  static Scratch<Int> nonces(R& run, const Batch& batch, const Int& n, Scratch<Int> keys,
                             Scratch<Int> digests);

  // The last two are for the batch's domain.

  // `count` secret words a row, which depend on its context even if the seed is known or repeats.
  static Scratch<u32> random_words(R& run, const Batch& batch, Scratch<u32> context,
                                   u32 context_words, u32 count);

  // Takes a key and a digest mod n, and gives the nonce, each with as many words as n.
  static Scratch<u32> rfc6979_words(R& run, const Batch& batch, Scratch<u32> keys_and_digests);
};

}  // namespace ecbatch
