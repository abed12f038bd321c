// SM2 encryption (GB/T 32918.4), on the parts of a ciphertext; scheme/ciphertext.hpp puts them
// together. With (x, y) the shared point, C2 is the message masked by a key stream from x || y, and
// C3 is SM3(x || message || y). Each comment lists the operands.
//
// The target of a bad row holds what must not be released: a message that is masked weakly or not
// at all, or one that C3 does not vouch for. The caller has to drop it.
#pragma once

#include "core/op/steps/absorbing.hpp"
#include "core/op/weierstrass/key_operations.hpp"
#include "core/scheme/key_stream.hpp"

namespace ecbatch {

template <class R, class C>
struct Encryption {
  using Int = typename C::Int;
  using Point = typename C::Point;
  using Keys = KeyOperations<R, C, Sm2>;
  using Stream = KeyStream<BlockSecret>;

  enum class Way : u8 { kEncrypt, kDecrypt };

  struct Masked {
    Scratch<Int> c3;
    Scratch<Stream> streams;
  };

  static OperationTable<R> operations() {
    return {
        {"encrypt", encrypt, {encrypting_traits, Keys::key_task}},
        {"decrypt", decrypt},
    };
  }

  // public keys, messages with a target for C2, nonces or none; the result is C1 || C3
  static void encrypt(R& run, const Batch& batch) {
    const C& curve = the_curve<C>();
    const Column given = batch.in[2], out = batch.out;
    const auto keys = Keys::read_public(run, curve, batch, false);
    const auto nonces = given.present ? read_secrets(run, curve.order(), given)
                                      : hedged_nonces(run, batch, keys.of_every_row(run));
    const auto c1 = Keys::times_generator(run, curve, batch.options, nonces);

    const Point one_key = read_single_point(curve, batch.singles[0]);
    const Point* table = table_if_worthwhile<kSecretWindow<R, C>>(run, curve, one_key);
    const auto shared = run.template scratch<Point>();
    if (table != nullptr) {
      times_base(run, curve, batch.options, table, nonces, PointSink<C>(shared));
    } else {
      to_affine(run, curve, multiply_keys<false>(run, curve, nonces, keys), PointSink<C>(shared));
    }

    const Masked masked = mask(run, shared, batch.in[1], Way::kEncrypt);
    const NonceCheck check(given, out);
    run.each(EC_STAGE(u32 row) {
      check.require(~masked.streams.get(row).was_all_zero(), row);
      const auto xy = curve.coordinates(c1.get(row));
      const Cell cell = out[row];
      cell.set_integer(0, xy.x);
      cell.set_integer(Int::kBytes, xy.y);
      cell.set_integer(2 * Int::kBytes, masked.c3.get(row));
    });
  }

  static KeyTraits encrypting_traits(const Batch& /*batch*/) {
    KeyTraits traits = key_traits<R>(the_curve<C>());
    traits.secret_scalars = true;
    return traits;
  }

  // keys, C2 with a target for the messages, C1, C3
  static void decrypt(R& run, const Batch& batch) {
    const C& curve = the_curve<C>();
    const Column c3 = batch.in[3];
    const auto keys = Keys::read_keys(run, curve, batch.in[0]);
    const auto c1 = read_points(run, curve, batch.in[2], Infinity::kRefused);
    const auto shared = run.template scratch<Point>();
    times_points(run, curve, {}, keys, c1, PointSink<C>(shared));

    const Masked masked = mask(run, shared, batch.in[1], Way::kDecrypt);
    run.each(EC_STAGE(u32 row) {
      // One verdict for both, or a forger could learn a byte of the stream without knowing C3.
      const Mask valid = is_equal(masked.c3.get(row), read_integer<Int>(c3, row)) &
                         ~masked.streams.get(row).was_all_zero();
      c3.require(valid.declassify(Disclosure::kValidity), row, Cause::kMismatch);
    });
  }

  // The rest are steps. They are public because nvcc allows no stage in a private function.

  // With the message in the hedge, a seed that repeats gives no key stream to two messages.
  static Scratch<Int> hedged_nonces(R& run, const Batch& batch, Scratch<Point> keys) {
    const C& curve = the_curve<C>();
    const auto xs = run.template scratch<Int>();
    run.each(EC_STAGE(u32 row) { xs.put(row, curve.fp.decode(keys.get(row).x)); });
    const auto digests = Hashing<R>::digests(run, HashName::kSha256, batch.in[1]);
    return Hashing<R>::nonces(run, batch, curve.order(), xs, digests);
  }

  static Masked mask(R& run, Scratch<Point> shared, Column bodies, Way way) {
    const C& curve = the_curve<C>();
    const auto hashers = run.template scratch<Hasher<Sm3>>();
    const Masked masked{run.template scratch<Int>(), run.template scratch<Stream>()};
    run.each(EC_STAGE(u32 row) {
      bodies.require(bodies[row].size != 0, row, Cause::kEmpty);
      const auto xy = curve.coordinates(shared.get(row));
      masked.streams.put(row, Stream(BlockSecret(joined(words_of(xy.x), words_of(xy.y)))));
      Hasher hasher(Sm3::hash());
      hasher.put_words(words_of(xy.x));
      hashers.put(row, hasher);
    });
    run.stream(bodies, [&](const Column& piece, u64 start, u64 count) {
      if (way == Way::kEncrypt) absorb_piece(run, hashers, piece, start, count);
      mask_piece(run, masked.streams, piece, start, count);
      if (way == Way::kDecrypt) absorb_piece(run, hashers, piece.at_target(), start, count);
    });
    run.each(EC_STAGE(u32 row) {
      Hasher<Sm3> hasher = hashers.get(row);
      hasher.put_words(words_of(curve.fp.decode(shared.get(row).y)));
      masked.c3.put(row, leading_integer<Int>(hasher.finish<8>()));
    });
    return masked;
  }
};

}  // namespace ecbatch
