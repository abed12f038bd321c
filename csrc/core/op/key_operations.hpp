// The operations on keys and signatures, for a scheme S. Each comment lists the operands.
#pragma once

#include "core/op/group_operations.hpp"
#include "core/op/hashing.hpp"

namespace ecbatch {

// What the second operand of signing and verifying holds.
enum class Signed : u8 { kMessages, kDigests };

template <class R, class C, class S>
struct KeyOperations {
  using Int = typename C::Int;
  using Point = typename C::Point;

  static void generate_keys(R& run, const Batch& batch) {
    write_integers(run, Hashing<R>::random_scalars(run, batch, key_bound()), batch.out);
  }

  // keys
  static void public_keys(R& run, const Batch& batch) {
    const auto keys = read_secrets(run, key_bound(), batch.in[0]);
    write_points(run, the_curve<C>(), times_generator(run, keys), batch.out);
  }

  // keys, public keys
  static void ecdh(R& run, const Batch& batch) {
    const C& curve = the_curve<C>();
    const auto keys = read_secrets(run, key_bound(), batch.in[0]);
    const auto peers = read_points(run, curve, batch.in[1], Infinity::kRefused);
    const auto shared = multiply_points(run, curve, keys, peers);
    write_points(run, curve, to_affine(run, curve, shared), batch.out);
  }

  // keys, messages or digests, nonces or none, user IDs or none
  template <Signed kSigned>
  static void sign(R& run, const Batch& batch) {
    const Int n = the_curve<C>().order();
    const auto keys = read_secrets(run, key_bound(), batch.in[0]);
    const auto digests =
        digests_of(run, batch, kSigned, [&] { return times_generator(run, keys); });
    const auto nonces = batch.in[2].present ? read_secrets(run, n, batch.in[2])
                                            : Hashing<R>::nonces(run, batch, n, keys, digests);
    write_signatures(run, sign_with(run, batch, keys, digests, nonces), batch.options.der,
                     batch.out);
  }

  // public keys, messages or digests, signatures, user IDs or none
  template <Signed kSigned>
  static void verify(R& run, const Batch& batch) {
    const C& curve = the_curve<C>();
    // First, so that no fault of a row's other operands hides that its signature is unreadable.
    const auto signatures = read_signatures(run, curve.order(), batch.options.der, batch.in[2]);
    const auto keys = read_points(run, curve, batch.in[0], Infinity::kRefused);
    check(run, batch, keys, digests_of(run, batch, kSigned, [&] { return keys; }), signatures);
  }

  // signatures; options.der is the form that they have, and the result has the other
  static void convert_signatures(R& run, const Batch& batch) {
    const bool der = batch.options.der;
    write_signatures(run, read_signatures(run, the_curve<C>().order(), der, batch.in[0]), !der,
                     batch.out);
  }

  // The rest are steps. They are public because nvcc allows no stage in a private function.

  static Int key_bound() { return S::key_bound(the_curve<C>().order()); }

  static Scratch<Point> times_generator(R& run, Scratch<Int> scalars) {
    const C& curve = the_curve<C>();
    return to_affine(run, curve, multiply_generator(run, curve, scalars));
  }

  template <class PublicKeys>
  static Scratch<Int> digests_of(R& run, const Batch& batch, Signed what, PublicKeys public_keys) {
    const HashName hash = batch.options.hash;
    if (what == Signed::kDigests) return read_integers<Int>(run, digest_bytes(hash), batch.in[1]);
    if constexpr (S::kHashesIdentity) {
      return identity_digests(run, batch.in[3], public_keys(), batch.in[1]);
    } else {
      return Hashing<R>::digests(run, hash, batch.in[1]);
    }
  }

  static Scratch<Int> identity_digests(R& run, const Column& user_ids, Scratch<Point> public_keys,
                                       const Column& messages) {
    const C& curve = the_curve<C>();
    const auto coordinates = run.template scratch<Coordinates<Int>>();
    run.each(EC_STAGE(u32 row) { coordinates.put(row, curve.coordinates(public_keys.get(row))); });
    const Sm2::Domain<Int> domain{curve.fp.decode(curve.a), curve.fp.decode(curve.b),
                                  curve.coordinates(curve.generator)};
    return Hashing<R>::sm2_digests(run, domain, user_ids, coordinates, messages);
  }

  static Scratch<Signature<Int>> sign_with(R& run, const Batch& batch, Scratch<Int> keys,
                                           Scratch<Int> digests, Scratch<Int> nonces) {
    const C& curve = the_curve<C>();
    const auto inverses = run.template scratch<typename C::Fn::Element>();
    run.each(EC_STAGE(u32 row) {
      inverses.put(row, S::denominator(curve.fn, keys.get(row), nonces.get(row)));
    });
    run.invert(curve.fn, inverses);
    const auto commitments = times_generator(run, nonces);

    const auto signatures = run.template scratch<Signature<Int>>();
    const bool given = batch.in[2].present;
    const Column blamed = given ? batch.in[2] : batch.out;
    const bool low_s = batch.options.low_s;
    run.each(EC_STAGE(u32 row) {
      const Int x = curve.fp.decode(commitments.get(row).x);
      auto [signature, usable] =
          S::sign(curve.fn, keys.get(row), nonces.get(row), digests.get(row), x, inverses.get(row));
      blamed.require(usable.declassify(), row, given ? Cause::kUnusableNonce : Cause::kRetry);
      const Int n = curve.order();
      if (low_s) signature.s = select(signature.has_high_s(n), n - signature.s, signature.s);
      signatures.put(row, signature);
    });
    return signatures;
  }

  static void check(R& run, const Batch& batch, Scratch<Point> keys, Scratch<Int> digests,
                    Scratch<Signature<Int>> signatures) {
    const C& curve = the_curve<C>();
    const Column column = batch.in[2];
    const bool low_s = batch.options.low_s;

    const auto s_values = run.template scratch<typename C::Fn::Element>();
    run.each(EC_STAGE(u32 row) {
      const Signature<Int> signature = signatures.get(row);
      const bool high = signature.has_high_s(curve.order()).declassify();
      column.require(!(low_s && high), row, Cause::kHighS);
      s_values.put(row, curve.fn.encode(signature.s));
    });
    if (S::kVerifierInvertsS) run.invert(curve.fn, s_values);

    const auto of_generator = run.template scratch<Int>();
    const auto of_key = run.template scratch<Int>();
    const auto expected = run.template scratch<Int>();
    run.each(EC_STAGE(u32 row) {
      const auto equation =
          S::equation(curve.fn, signatures.get(row), digests.get(row), s_values.get(row));
      column.require(S::admits(equation).declassify(), row, Cause::kMismatch);
      of_generator.put(row, equation.of_generator);
      of_key.put(row, equation.of_key);
      expected.put(row, equation.x_mod_n);
    });

    const auto left = multiply_generator_vartime(run, curve, of_generator);
    const auto right = multiply_points(run, curve, of_key, keys);
    run.each(EC_STAGE(u32 row) {
      const auto sum = curve.group().add_vartime(left.get(row), right.get(row));
      column.require(curve.has_x_mod_n_vartime(sum, expected.get(row)), row, Cause::kMismatch);
    });
  }
};

}  // namespace ecbatch
