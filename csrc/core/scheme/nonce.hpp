// Secret scalars: nonces and new keys. Candidates out of range are discarded, so there is no bias;
// that one was discarded says nothing about the one that is kept, and may be public.
#pragma once

#include "core/curve/domain.hpp"
#include "core/field/length.hpp"
#include "core/hash/fixed.hpp"
#include "core/hash/sha2.hpp"

namespace ecbatch {

// A scalar in [1, bound): SHA-256 of a seed, which is fresh from the operating system for every
// call, the row's position in the call, a counter, the bound's low limb, which tells the curves
// apart, and the `context`. A signature's nonce has the key and the digest as its context, so that
// it stays secret and never serves two signatures even if the seed is known or repeats.
template <class Int, class... Context>
EC_INLINE Int draw_scalar(const Int& seed, u64 position, const Int& bound,
                          const Context&... context) {
  static_assert(Int::kBits == 256);
  for (u32 counter = 0;; ++counter) {
    const Words<4> unique{{u32(position >> 32), u32(position), counter, bound.limb(0)}};
    const auto input = joined(words_of(seed), unique, words_of(context)...);
    const Int candidate = leading_integer<Int>(hash_words(Sha2<u32>::hash<8>(), input));
    if (is_positive_below(candidate, bound).declassify(Disclosure::kRejection)) return candidate;
  }
}

// What tells the curves of the caller's choice apart.
inline Words<8> domain_digest(const Domain& domain) {
  Hasher hasher(Sha2<u32>::hash<8>());
  for (const auto* number :
       {&domain.p, &domain.third_of_a, &domain.b, &domain.gx, &domain.gy, &domain.n}) {
    hasher.put_words(words_of(*number));
  }
  return hasher.finish<8>();
}

// What draw_words() hashes for its key.
template <class Sink, class Context>
EC_INLINE void put_hedge(Sink& sink, const Words<8>& seed, const Words<8>& domain, u64 position,
                         u32 context_words, Context context) {
  sink.put_words(joined(seed, domain, Words<2>{{u32(position >> 32), u32(position)}}));
  EC_ROLLED for (u32 i = 0; i < context_words; ++i) sink.put(context(i), 4);
}

// And for the eight words from `first` on.
EC_INLINE Words<9> counted(const Words<8>& key, u32 first) {
  return joined(key, Words<1>{{first / 8}});
}

// The same hedge for a scalar of any length: SHA-256 of the seed, the domain, the position and the
// words context(i) is a key, and SHA-256 of that and a counter gives each eight of the words
// put(i, word).
template <class Context, class Put>
EC_INLINE void draw_words(const Words<8>& seed, const Words<8>& domain, u64 position,
                          u32 context_words, Context context, u32 count, Put put) {
  const auto hash = Sha2<u32>::hash<8>();
  Hasher hasher(hash);
  put_hedge(hasher, seed, domain, position, context_words, context);
  const Words<8> key = hasher.template finish<8>();
  Words<8> block{};
  EC_ROLLED for (u32 i = 0; i < count; ++i) {
    if (i % 8 == 0) block = hash_words(hash, counted(key, i));
    put(i, block.word[0]);
    shift_in(block, 0);
  }
}

// What seeds RFC 6979: the key and the digest mod n. mac() is HMAC(V || separator || both).

// For an order that fills an Int.
template <class Int>
struct SeedIntegers {
  Int key, digest;

  template <class Family, u32 kWords>
  EC_INLINE Words<kWords> mac(const Hmac<Family, kWords>& hmac, const Words<kWords>& v,
                              u32 separator) const {
    const auto both = after_byte(separator, joined(words_of(key), words_of(digest)));
    return hmac.template of<3>(joined(v, both));
  }
};

// For any order. word(i) gives the big-endian words of both, with as many for each as n has. The
// GPU's registers could not keep them beside SHA-512.
template <class Word>
struct SeedWords {
  AnyLength length;
  Word word;

  template <class Family, u32 kWords>
  EC_INLINE Words<kWords> mac(const Hmac<Family, kWords>& hmac, const Words<kWords>& v,
                              u32 separator) const {
    Hasher<Family> hasher = hmac.start();
    hasher.put_words(v);
    hasher.put(separator, 1);
    EC_ROLLED for (u32 i = 0; i < 2 * length.limbs(); ++i) {
      hasher.put(word(i), i == 0 || i == length.limbs() ? (length.bytes() - 1) % 4 + 1 : 4);
    }
    return hmac.finish(hasher);
  }
};

// RFC 6979, section 3.2. Returns the candidate in [1, n) that follows `unusable` others, which the
// signature scheme has refused.
template <class Family, u32 kWords, class Int, class Length, class Seed>
EC_INLINE Int rfc6979_nonce(const Hash<Family, kWords>& hash, const Int& n, Length length,
                            const Seed& seed, u32 unusable) {
  Hmac hmac(hash, Words<kWords>{});
  auto v = repeated<kWords>(0x01010101);
  const auto rekey = [&](const Words<kWords>& next) {
    hmac = Hmac(hash, next);
    v = hmac.of(v);
  };

  EC_ROLLED for (u32 separator = 0; separator < 2; ++separator) {
    rekey(seed.mac(hmac, v, separator));
  }
  for (;; rekey(hmac.template of<3>(joined(v, Words<1>{})))) {
    Int string{};
    for (u32 limbs = 0; limbs < length.limbs(); limbs += kWords) {
      v = hmac.of(v);
      EC_UNROLL for (u32 i = 0; i < kWords; ++i) {
        if (limbs + i < length.limbs()) string = with_lowest_limb(string, v.word[i]);
      }
    }
    const Int candidate = leftmost_bits(string, length.limbs(), length);
    const bool in_range = is_positive_below(candidate, n).declassify(Disclosure::kRejection);
    if (in_range && unusable-- == 0) return candidate;
  }
}

}  // namespace ecbatch
