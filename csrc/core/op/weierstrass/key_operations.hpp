// The operations on keys and signatures, for a scheme S. Each comment lists the operands.
#pragma once

#include "core/op/weierstrass/combs.hpp"
#include "core/op/weierstrass/drawing.hpp"
#include "core/op/weierstrass/group_operations.hpp"

namespace ecbatch {

// What the second operand of signing and verifying holds.
enum class Signed : u8 { kMessages, kDigests };

template <class R, class C, class S>
struct KeyOperations {
  using Int = typename C::Int;
  using Point = typename C::Point;
  using Fn = typename C::Fn;
  using Scalar = typename Fn::Element;

  using Identity = Words<8>;  // SM2's Z

  struct Signing {
    Scratch<Signature<Int>> signatures;
    Scratch<Point> commitments;  // k G
  };

  struct Equations {
    Scratch<Int> of_generator, of_key, x_mod_n;
  };

  static void generate_keys(R& run, const Batch& batch) {
    const C& curve = curve_of<C>(batch);
    write_integers(run, Drawing<R, C>::keys(run, curve, batch, S::key_bound(curve.order())),
                   batch.out);
  }

  // keys
  static void public_keys(R& run, const Batch& batch) {
    const C& curve = curve_of<C>(batch);
    const auto keys = read_keys(run, curve, batch.in[0]);
    times_generator(run, curve, batch.options, keys, PointSink<C>(batch.out));
  }

  // keys, public keys
  static void ecdh(R& run, const Batch& batch) {
    const C& curve = curve_of<C>(batch);
    const auto keys = read_keys(run, curve, batch.in[0]);
    const PointSink<C> sink(batch.out);
    const Point one_peer = read_single_point(curve, batch.singles[1]);
    if (const Point* table = table_if_worthwhile<kSecretWindow<R, C>>(run, curve, one_peer)) {
      return times_base(run, curve, batch.options, table, keys, sink);
    }
    const auto peers = read_points(run, curve, batch.in[1], Infinity::kRefused);
    times_points(run, curve, {}, keys, peers, sink);
  }

  // keys, messages or digests, nonces or none, user IDs or none
  template <Signed kSigned>
  static void sign(R& run, const Batch& batch) {
    const C& curve = curve_of<C>(batch);
    write_signatures(run, sign_rows<kSigned>(run, curve, batch).signatures, curve.n_length,
                     batch.options.der, batch.out);
  }

  // public keys, messages or digests, signatures, user IDs or none
  template <Signed kSigned>
  static void verify(R& run, const Batch& batch) {
    const C& curve = curve_of<C>(batch);
    // First, so that no fault of a row's other operands hides that its signature is unreadable.
    const auto signatures =
        read_signatures(run, curve.order(), curve.n_length, batch.options.der, batch.in[2]);
    const Point one_key = read_single_point(curve, batch.singles[0]);
    const Point* key_table = table_if_worthwhile<kPublicWindow<R, C>>(run, curve, one_key);
    const auto keys = read_public(run, curve, batch, !one_key.is_infinity().vartime());
    const auto digests = digests_of<kSigned>(run, curve, batch, [&] { return keys; });
    const Equations equations = equations_of(run, curve.fn, batch, digests, signatures);
    const auto sums =
        combine_keys_vartime(run, curve, equations.of_generator, equations.of_key, keys, key_table);
    require_x(run, curve, sums, equations.x_mod_n, batch.in[2]);
  }

  static KeyTraits verifying_traits(const Batch& batch) {
    KeyTraits traits = key_traits<R>(curve_of<C>(batch));
    if (batch.in[KeyTraits::kUserIds].single) traits.identity_bytes = sizeof(Identity);
    return traits;
  }

  static void key_task(R& run, const Batch& batch) {
    const C& curve = curve_of<C>(batch);
    perform_key_task<CombLaw<C>>(run, curve, batch, [&](const Column& column) {
      const auto points = read_points(run, curve, column, Infinity::kRefused);
      if constexpr (S::kHashesIdentity) {
        if (auto* const kept = static_cast<Identity*>(batch.keys->identities)) {
          keep_by_key(run, *batch.keys, identities_of(run, curve, batch, points), kept);
        }
      }
      return points;
    });
  }

  // signatures; options.der is the form that they have, and the result has the other
  static void convert_signatures(R& run, const Batch& batch) {
    const C& curve = curve_of<C>(batch);
    const bool der = batch.options.der;
    const auto signatures = read_signatures(run, curve.order(), curve.n_length, der, batch.in[0]);
    write_signatures(run, signatures, curve.n_length, !der, batch.out);
  }

  // The rest are steps. They are public because nvcc allows no stage in a private function.

  static Scratch<Int> read_keys(R& run, const C& curve, const Column& column) {
    return read_secrets(run, S::key_bound(curve.order()), column, curve.n_length);
  }

  static PublicKeys<Point> read_public(R& run, const C& curve, const Batch& batch, bool is_one) {
    return read_public_keys<Point>(run, batch, is_one, [&](const Column& column) {
      return read_points(run, curve, column, Infinity::kRefused);
    });
  }

  static void times_generator(R& run, const C& curve, const Options& options, Scratch<Int> scalars,
                              PointSink<C> sink) {
    const Point* table = generator_table<kSecretWindow<R, C>>(run, curve);
    times_base(run, curve, options, table, scalars, sink);
  }

  static Scratch<Point> times_generator(R& run, const C& curve, const Options& options,
                                        Scratch<Int> scalars) {
    const auto points = run.template scratch<Point>();
    times_generator(run, curve, options, scalars, PointSink<C>(points));
    return points;
  }

  // Of the first operand's keys.
  static Scratch<Point> public_keys_of(R& run, const C& curve, const Batch& batch,
                                       Scratch<Int> keys) {
    if (!batch.in[0].single) return times_generator(run, curve, batch.options, keys);
    return run.with_rows(1, [&] { return times_generator(run, curve, {}, keys); });
  }

  template <Signed kSigned>
  static Signing sign_rows(R& run, const C& curve, const Batch& batch) {
    const auto keys = read_keys(run, curve, batch.in[0]);
    const auto digests = digests_of<kSigned>(run, curve, batch, [&] {
      return PublicKeys<Point>{public_keys_of(run, curve, batch, keys)};
    });
    const auto nonces = batch.in[2].present
                            ? read_secrets(run, curve.order(), batch.in[2], curve.n_length)
                            : Drawing<R, C>::nonces(run, curve, batch, keys, digests);
    const auto invert_all = [&] { return inverses_of(run, curve.fn, keys, nonces); };
    const bool once = batch.in[0].single && !S::kSignerInvertsNonce;
    return sign_with(run, curve, batch, keys, digests, nonces,
                     once ? run.with_rows(1, invert_all) : invert_all());
  }

  template <Signed kSigned, class GetKeys>
  static Scratch<Int> digests_of(R& run, const C& curve, const Batch& batch, GetKeys public_keys) {
    const HashName hash = batch.options.hash;
    if constexpr (kSigned == Signed::kDigests) {
      return read_digests<Int>(run, digest_bytes(hash), curve.n_length, batch.in[1]);
    } else if constexpr (S::kHashesIdentity) {
      const auto identities = identities_of_rows(run, curve, batch, public_keys());
      return Hashing<R>::sm2_digests(run, identities, batch.in[KeyTraits::kUserIds], batch.in[1]);
    } else {
      return Drawing<R, C>::digests(run, curve, hash, batch.in[1]);
    }
  }

  // With a single user ID, each key that serves many rows has its Z hashed once.
  static Scratch<Identity> identities_of_rows(R& run, const C& curve, const Batch& batch,
                                              const PublicKeys<Point>& keys) {
    const auto of_read = [&] { return identities_of(run, curve, batch, keys.read); };
    if (!batch.in[KeyTraits::kUserIds].single) {
      return identities_of(run, curve, batch, keys.of_every_row(run));
    }
    if (!keys.rows) return batch.in[0].single ? run.with_rows(1, of_read) : of_read();
    return by_key_or_place(run, *keys.rows, static_cast<const Identity*>(keys.shared->identities),
                           run.on_first_rows(keys.rows->rare, of_read));
  }

  static Scratch<Identity> identities_of(R& run, const C& curve, const Batch& batch,
                                         Scratch<Point> public_keys) {
    const auto coordinates = run.template scratch<Coordinates<Int>>();
    run.each(EC_STAGE(u32 row) { coordinates.put(row, curve.coordinates(public_keys.get(row))); });
    return Hashing<R>::sm2_identities(run, Sm2::domain_of(curve), batch.in[KeyTraits::kUserIds],
                                      coordinates);
  }

  static Scratch<Scalar> inverses_of(R& run, const Fn& fn, Scratch<Int> keys, Scratch<Int> nonces) {
    const auto inverses = run.template scratch<Scalar>();
    run.each(EC_STAGE(u32 row) {
      inverses.put(row, S::denominator(fn, keys.get(row), nonces.get(row)));
    });
    invert(run, fn, inverses);
    return inverses;
  }

  static Signing sign_with(R& run, const C& curve, const Batch& batch, Scratch<Int> keys,
                           Scratch<Int> digests, Scratch<Int> nonces, Scratch<Scalar> inverses) {
    const auto commitments = times_generator(run, curve, batch.options, nonces);
    const auto signatures = run.template scratch<Signature<Int>>();
    const NonceCheck check(batch.in[2], batch.out);
    const bool low_s = batch.options.low_s;
    run.each(EC_STAGE(u32 row) {
      const Int x = curve.fp.decode(commitments.get(row).x);
      auto [signature, usable] =
          S::sign(curve.fn, keys.get(row), nonces.get(row), digests.get(row), x, inverses.get(row));
      check.require(usable, row);
      const Int n = curve.order();
      if (low_s) signature.s = select(signature.has_high_s(n), n - signature.s, signature.s);
      signatures.put(row, signature);
    });
    return {signatures, commitments};
  }

  static Scratch<Scalar> s_inverses_of(R& run, const Fn& fn, Scratch<Signature<Int>> signatures) {
    const auto inverses = run.template scratch<Scalar>();
    run.each(EC_STAGE(u32 row) { inverses.put(row, fn.encode(signatures.get(row).s)); });
    invert(run, fn, inverses);
    return inverses;
  }

  static Equations equations_of(R& run, const Fn& fn, const Batch& batch, Scratch<Int> digests,
                                Scratch<Signature<Int>> signatures) {
    const Column column = batch.in[2];
    const bool low_s = batch.options.low_s;
    Scratch<Scalar> s_inverses(nullptr, 0);
    if constexpr (S::kVerifierInvertsS) s_inverses = s_inverses_of(run, fn, signatures);

    const Equations all{run.template scratch<Int>(), run.template scratch<Int>(),
                        run.template scratch<Int>()};
    run.each(EC_STAGE(u32 row) {
      const Signature<Int> signature = signatures.get(row);
      column.require(!low_s || !signature.has_high_s(fn.modulus()).vartime(), row, Cause::kHighS);
      const auto equation = S::equation(fn, signature, digests.get(row),
                                        S::kVerifierInvertsS ? s_inverses.get(row) : Scalar{});
      column.require(S::admits(equation).vartime(), row, Cause::kMismatch);
      all.of_generator.put(row, equation.of_generator);
      all.of_key.put(row, equation.of_key);
      all.x_mod_n.put(row, equation.x_mod_n);
    });
    return all;
  }

  static void require_x(R& run, const C& curve, Scratch<typename C::Sum> sums, Scratch<Int> x_mod_n,
                        Column blamed) {
    run.each(EC_STAGE(u32 row) {
      blamed.require(curve.has_x_mod_n_vartime(sums.get(row), x_mod_n.get(row)), row,
                     Cause::kMismatch);
    });
  }
};

}  // namespace ecbatch
