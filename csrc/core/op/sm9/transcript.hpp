// What each row has given SM3 so far, and the scalars, digests and keys that come of it.
#pragma once

#include "core/op/sm9/encoding.hpp"
#include "core/op/steps/absorbing.hpp"
#include "core/scheme/sm9.hpp"

namespace ecbatch::sm9 {

// A stage cannot see the members of its class, so each function first copies what it needs.
template <class R>
class Transcript {
 public:
  using Int = IntOf<R>;
  using Stream = KeyStream<HashedSecret>;

  explicit Transcript(R& run) : run_(run), hashers_(run.template scratch<Hasher<Sm3>>()) {
    start();
  }

  Transcript(R& run, Tag tag) : Transcript(run) { put(u8(tag)); }

  // For a nonce, which then takes all that its use depends on. So it serves no two purposes even if
  // the seed repeats, and stays secret if it has taken a secret.
  static Transcript hedge(R& run, const Batch& batch, Tag purpose) {
    Transcript transcript(run, purpose);
    return transcript.put(batch.in[Batch::kSeed]).put_number(run.first_row(), 1, 8);
  }

  Transcript& put(const Column& column) {
    absorb(run_, hashers_, column);
    return *this;
  }

  Transcript& put(Encoded<R> values) {
    const auto hashers = hashers_;
    run_.each(EC_STAGE(u32 row) {
      Hasher<Sm3> hasher = hashers.get(row);
      EC_ROLLED for (u32 i = 0; i < values.count; ++i) {
        hasher.put_words(words_of(values.integers.get(row, i)));
      }
      hashers.put(row, hasher);
    });
    return *this;
  }

  Transcript& put(u8 byte) { return put_number(byte, 0, 1); }

  // None of these ends the transcript.

  Encoded<R> digest() const {
    const auto hashers = hashers_;
    const auto digests = run_.template scratch<Int>();
    run_.each(EC_STAGE(u32 row) {
      Hasher<Sm3> hasher = hashers.get(row);
      digests.put(row, leading_integer<Int>(hasher.template finish<8>()));
    });
    return {digests};
  }

  // In [1, n).
  Scratch<Int> scalars(u32 bytes = kHashedBytes) const {
    const auto hashers = hashers_;
    const Int n = the_curve<G1Of<R>>().order();
    const auto scalars = run_.template scratch<Int>();
    run_.each(EC_STAGE(u32 row) { scalars.put(row, scalar_from({hashers.get(row)}, bytes, n)); });
    return scalars;
  }

  Scratch<Stream> streams() const {
    const auto hashers = hashers_;
    const auto streams = run_.template scratch<Stream>();
    run_.each(EC_STAGE(u32 row) { streams.put(row, Stream({hashers.get(row)})); });
    return streams;
  }

  // Fills the result from byte `start` on.
  Scratch<Stream> write_key(Column out, u32 start) const {
    const auto all = streams();
    run_.each(EC_STAGE(u32 row) {
      Stream stream = all.get(row);
      const Cell key = out[row].part(start, out.width);
      stream.apply(Zeros{key.size}, key);
      all.put(row, stream);
    });
    return all;
  }

  // The rest are steps. They are public because nvcc allows no stage in a private function.

  void start() {
    const auto hashers = hashers_;
    run_.each(EC_STAGE(u32 row) { hashers.put(row, Hasher(Sm3::hash())); });
  }

  void put_piece(const Column& piece, u64 start, u64 count) {
    absorb_piece(run_, hashers_, piece, start, count);
  }

  // first + row * a_row, in so many bytes.
  Transcript& put_number(u64 first, u64 a_row, u32 bytes) {
    const auto hashers = hashers_;
    run_.each(EC_STAGE(u32 row) {
      Hasher<Sm3> hasher = hashers.get(row);
      const u64 number = first + a_row * row;
      EC_ROLLED for (u32 i = bytes; i-- > 0;) hasher.put(u8(number >> 8 * i), 1);
      hashers.put(row, hasher);
    });
    return *this;
  }

 private:
  R& run_;
  Scratch<Hasher<Sm3>> hashers_;
};

// H1(identity || hid)
template <class R>
Scratch<IntOf<R>> identity_scalars(R& run, const Column& identities, u8 hid) {
  return Transcript<R>(run, Tag::kIdentity).put(identities).put(hid).scalars();
}

// The caller's, or from hedge(), which gives a Transcript.
template <class R, class Hedge>
Scratch<IntOf<R>> nonces_of(R& run, const Column& given, Hedge hedge) {
  if (given.present) return read_secrets(run, the_curve<G1Of<R>>().order(), given);
  return hedge().scalars(kNonceBytes);
}

}  // namespace ecbatch::sm9
