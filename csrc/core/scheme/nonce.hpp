// Secret scalars: nonces and new keys. Candidates out of range are discarded, so there is no bias;
// that one was discarded says nothing about the one that is kept, and may be public.
#pragma once

#include "core/field/uint.hpp"
#include "core/hash/sha2.hpp"

namespace ecbatch {

// Fresh from the operating system for every call.
struct Seed {
  u32 word[8];
};

// A scalar in [1, bound): SHA-256 of the seed, the row's position in the call, a counter and the
// `context`. A nonce has the key and the digest as its context, so that it stays secret and never
// serves two messages even if the seed is known or repeats.
template <class Int, class... Context>
EC_INLINE Int draw_scalar(const Hash<Sha2<u32>>& sha256, const Seed& seed, u64 position,
                          const Int& bound, const Context&... context) {
  static_assert(Int::kBits == 256);
  for (u32 counter = 0;; ++counter) {
    Hasher hasher(sha256);
    const u32 unique[3] = {u32(position >> 32), u32(position), counter};
    hasher.put_words(seed.word, 8);
    hasher.put_words(unique, 3);
    (hasher.put_integer(context), ...);
    const Int candidate = leading_integer<Int>(hasher.finish(), 8);
    if (is_positive_below(candidate, bound).declassify()) return candidate;
  }
}

// The generator of RFC 6979, section 3.2, for an order that fills Int.
template <class Family, class Int>
class Rfc6979 {
 public:
  // `digest` is already reduced mod n.
  EC_INLINE Rfc6979(const Hash<Family>& hash, const Int& key, const Int& digest)
      : hash_(hash), hmac_(hash, Digest{}) {
    for (u32& word : v_.word) word = 0x01010101;
    EC_ROLLED for (u32 separator = 0; separator < 2; ++separator) rekey(separator, key, digest);
  }

  // The candidate in [1, n) that follows `unusable` others, which the signature scheme refused.
  EC_INLINE Int nonce(const Int& n, u32 unusable) {
    for (;; rekey(0)) {
      Digest bits{};
      EC_ROLLED for (u32 filled = 0; filled < Int::kLimbs;) {
        advance();
        for (u32 i = 0; i < hash_.words && filled < Int::kLimbs; ++i)
          bits.word[filled++] = v_.word[i];
      }
      const Int candidate = leading_integer<Int>(bits, Int::kLimbs);
      if (is_positive_below(candidate, n).declassify() && unusable-- == 0) return candidate;
    }
  }

 private:
  EC_CALLED void advance() {
    Hasher message = hmac_.start();
    message.put_words(v_.word, hash_.words);
    v_ = hmac_.finish(message);
  }

  template <class... Ints>
  EC_INLINE void rekey(u32 separator, const Ints&... material) {
    Hasher message = hmac_.start();
    message.put_words(v_.word, hash_.words);
    message.put(separator, 1);
    (message.put_integer(material), ...);
    hmac_ = Hmac<Family>(hash_, hmac_.finish(message));
    advance();
  }

  Hash<Family> hash_;
  Hmac<Family> hmac_;
  Digest v_{};
};

}  // namespace ecbatch
