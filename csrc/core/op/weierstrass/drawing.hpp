// The steps that hash for a curve's keys and signatures. Those of hashing.hpp are compiled once, so
// for a curve that is not tuned they work on limbs, and these put its Int around them.
#pragma once

#include "core/op/hash/hashing.hpp"
#include "core/op/steps/uniform.hpp"

namespace ecbatch {

template <class R, class C>
struct Drawing {
  using Int = typename C::Int;

  // Of each message's digest, as many leading bits as the order has.
  static Scratch<Int> digests(R& run, const C& curve, HashName name, const Column& messages) {
    if constexpr (C::kTuned) {
      return Hashing<R>::digests(run, name, messages);
    } else {
      return leading_integers<Int>(run, Hashing<R>::whole_digests(run, name, messages),
                                   digest_bytes(name) / 4, curve.n_length);
    }
  }

  // In [1, bound). Only a tuned curve has a bound other than n.
  static Scratch<Int> keys(R& run, const C& curve, const Batch& batch, const Int& bound) {
    if constexpr (C::kTuned) {
      return Hashing<R>::random_scalars(run, batch, bound);
    } else {
      return hedged(run, curve, batch, {nullptr, 0}, 0);
    }
  }

  // Hedged, or by RFC 6979.
  static Scratch<Int> nonces(R& run, const C& curve, const Batch& batch, Scratch<Int> keys,
                             Scratch<Int> digests) {
    if constexpr (C::kTuned) {
      return Hashing<R>::nonces(run, batch, curve.order(), keys, digests);
    } else {
      const u32 limbs = curve.n_length.limbs();
      const auto both = as_words(run, curve.order(), limbs, keys, digests);
      if (!batch.options.deterministic) return hedged(run, curve, batch, both, 2 * limbs);
      return as_integers(run, Hashing<R>::rfc6979_words(run, batch, both), limbs);
    }
  }

  // The rest are steps. They are public because nvcc allows no stage in a private function.

  // So many more than the order has that, mod n, no test can tell them from uniform.
  static constexpr u32 kExtraWords = 6;

  // An order may be just above a power of two, and discarding half of all candidates would have
  // each warp wait for its unluckiest row. So only zero is discarded.
  static Scratch<Int> hedged(R& run, const C& curve, const Batch& batch, Scratch<u32> context,
                             u32 context_words) {
    const u32 count = curve.n_length.limbs() + kExtraWords;
    const auto words = Hashing<R>::random_words(run, batch, context, context_words, count);
    const auto scalars = run.template scratch<Int>();
    const auto& fn = curve.fn;
    const Column out = batch.out;
    run.each(EC_STAGE(u32 row) {
      const Int value = fn.decode(uniform_element(fn, words, row, 0, 4 * count));
      const Mask zero = is_zero(value);
      out.require(!zero.declassify(Disclosure::kRejection), row, Cause::kRetry);
      scalars.put(row, select(zero, Int{{1}}, value));
    });
    return scalars;
  }

  // The key and then the digest mod n, each as so many big-endian words.
  static Scratch<u32> as_words(R& run, Int n, u32 limbs, Scratch<Int> keys, Scratch<Int> digests) {
    const auto words = run.template scratch<u32>(2 * limbs);
    run.each(EC_STAGE(u32 row) {
      put_words(words, row, 0, limbs, keys.get(row));
      put_words(words, row, limbs, limbs, reduce_once(digests.get(row), typename Int::Word{0}, n));
    });
    return words;
  }

  static Scratch<Int> as_integers(R& run, Scratch<u32> words, u32 limbs) {
    const auto integers = run.template scratch<Int>();
    run.each(EC_STAGE(u32 row) { integers.put(row, get_words<Int>(words, row, 0, limbs)); });
    return integers;
  }
};

}  // namespace ecbatch
