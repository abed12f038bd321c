// The Schnorr signatures of BIP-340, in which a point is given by its x and has an even y. Each
// comment lists the operands.
#pragma once

#include "core/op/weierstrass/batch_verification.hpp"
#include "core/op/weierstrass/key_operations.hpp"
#include "core/scheme/ecdsa.hpp"

namespace ecbatch {

template <class R, class C>
struct Schnorr {
  using Int = typename C::Int;
  using Point = typename C::Point;
  using Keys = KeyOperations<R, C, Ecdsa>;
  static constexpr std::string_view kNonceTag = "BIP0340/nonce";
  static constexpr std::string_view kChallengeTag = "BIP0340/challenge";

  static OperationTable<R> operations() {
    return {
        {"schnorr_sign", sign},
        {"schnorr_verify", verify, {verifying_traits, key_task}, verify_sets},
    };
  }

  // keys, messages, auxiliary bytes or none
  static void sign(R& run, const Batch& batch) {
    const C& curve = the_curve<C>();
    const Column messages = batch.in[1], given = batch.in[2], out = batch.out;
    const auto keys = read_secrets(run, curve.order(), batch.in[0]);
    const auto public_keys = Keys::public_keys_of(run, curve, batch, keys);
    const auto auxiliary = given.present ? read_integers<Int>(run, Int::kBytes, given)
                                         : Hashing<R>::random_scalars(run, batch, curve.order());
    const auto masks = Hashing<R>::tagged_digests(run, "BIP0340/aux", auxiliary, 1, {});

    // What is hashed before the message: the masked key or the x of R, and then that of the key.
    const auto heads = run.template scratch<Int>(2);
    run.each(EC_STAGE(u32 row) {
      const auto xy = curve.coordinates(public_keys.get(row));
      const Int key = for_even_y(curve, keys.get(row), xy);
      heads.put(row, leading_integer<Int>(words_of(key) ^ words_of(masks.get(row))), 0);
      heads.put(row, xy.x, 1);
    });
    const auto nonces = Hashing<R>::tagged_digests(run, kNonceTag, heads, 2, messages);
    const NonceCheck check(given, out);
    run.each(EC_STAGE(u32 row) {
      const auto nonce = unscaled(curve.fn, nonces.get(row));
      check.require(~is_zero(nonce), row);
      nonces.put(row, nonce.value);
    });

    const auto commitments = Keys::times_generator(run, curve, batch.options, nonces);
    const auto challenge_heads = given.present ? run.template scratch<Int>(2) : heads;
    run.each(EC_STAGE(u32 row) {
      challenge_heads.put(row, curve.fp.decode(commitments.get(row).x), 0);
      challenge_heads.put(row, heads.get(row, 1), 1);
    });
    const auto challenges =
        given.present ? challenges_if_unchanged(run, challenge_heads, heads, nonces, messages)
                      : challenges_of(run, challenge_heads, messages);
    const auto signatures = run.template scratch<Signature<Int>>();
    run.each(EC_STAGE(u32 row) {
      const auto& fn = curve.fn;
      const auto commitment = curve.coordinates(commitments.get(row));
      const Int key = for_even_y(curve, keys.get(row), curve.coordinates(public_keys.get(row)));
      const auto product = fn.mul(unscaled(fn, challenges.get(row)), fn.encode(key));
      const auto s = fn.add({for_even_y(curve, nonces.get(row), commitment)}, product);
      signatures.put(row, {commitment.x, s.value});
    });
    write_signatures(run, signatures, curve.n_length, false, out);
  }

  // x-only keys, messages, signatures
  static void verify(R& run, const Batch& batch) {
    const C& curve = the_curve<C>();
    const Column key_column = batch.in[0], column = batch.in[2];
    const auto heads = run.template scratch<Int>(2), of_generator = run.template scratch<Int>();
    read_signatures_into(run, column, key_column, heads, of_generator);

    u8 status = 0;
    const Point one_key = read_key(curve, column_of(batch.singles[0], status), 0);
    const Point* key_table = table_if_worthwhile<kPublicWindow<R, C>>(run, curve, one_key);
    const auto keys = read_public_keys<Point>(run, batch, !one_key.is_infinity().vartime(),
                                              [&](const Column& x) { return read_keys(run, x); });

    // R = s G - e P
    const auto of_key = challenges_of(run, heads, batch.in[1]);
    run.each(EC_STAGE(u32 row) {
      of_key.put(row, curve.fn.neg(unscaled(curve.fn, of_key.get(row))).value);
    });
    const auto commitments = affine_rows(
        run, curve, combine_keys_vartime(run, curve, of_generator, of_key, keys, key_table));
    run.each(EC_STAGE(u32 row) {
      const Point commitment = commitments.get(row);
      const auto xy = curve.coordinates(commitment);
      const Mask valid = ~commitment.is_infinity() & ~is_odd(xy.y) & is_equal(xy.x, heads.get(row));
      column.require(valid.vartime(), row, Cause::kMismatch);
    });
  }

  // The same operands. A row that this refuses has the cause that verify() gives it.
  static void verify_sets(R& run, const Batch& batch) {
    const C& curve = the_curve<C>();
    const Column key_column = batch.in[0], column = batch.in[2];
    const auto heads = run.template scratch<Int>(2), responses = run.template scratch<Int>();
    read_signatures_into(run, column, key_column, heads, responses);
    const auto keys = read_keys(run, key_column);
    const auto challenges = challenges_of(run, heads, batch.in[1]);

    const auto commitments = run.template scratch<Point>();
    const auto x = [&](auto row) { return std::optional(heads.get(row)); };
    each_solving_y(
        run, curve, x, EC_STAGE(u32 row, const typename C::Element* power = nullptr) {
          const Point point = lift_vartime(curve, heads.get(row), false, power);
          column.require(!point.is_infinity().vartime(), row, Cause::kMismatch);
          commitments.put(row, point);
        });
    check_sets(run, curve, batch, SchnorrEquations<C>{commitments, keys, challenges, responses});
  }

  static KeyTraits verifying_traits(const Batch& /*batch*/) {
    KeyTraits traits = key_traits<R>(the_curve<C>());
    traits.plain_cost += traits.order_bits;  // for the root that gives y
    return traits;
  }

  static void key_task(R& run, const Batch& batch) {
    perform_key_task<CombLaw<C>>(run, the_curve<C>(), batch,
                                 [&](const Column& x) { return read_keys(run, x); });
  }

  // The rest are steps. They are public because nvcc allows no stage in a private function.

  // `point` is the scalar times the generator. Gives the scalar of the point with that x and an
  // even y.
  EC_INLINE static Int for_even_y(const C& curve, const Int& scalar,
                                  const Coordinates<Int>& point) {
    return select(is_odd(point.y), curve.order() - scalar, scalar);
  }

  static Scratch<Int> challenges_of(R& run, Scratch<Int> heads, const Column& messages) {
    return Hashing<R>::tagged_digests(run, kChallengeTag, heads, 2, messages);
  }

  // The challenges, from a reading of the messages that also makes the nonces once more. A row
  // whose nonces differ is bad: its message has changed, and with fixed auxiliary bytes one nonce
  // could serve two challenges, which gives away the key.
  static Scratch<Int> challenges_if_unchanged(R& run, Scratch<Int> heads, Scratch<Int> nonce_heads,
                                              Scratch<Int> nonces, Column messages) {
    const auto& fn = the_curve<C>().fn;
    const auto pairs = Hashing<R>::tagged_digest_pairs(run, kChallengeTag, heads, kNonceTag,
                                                       nonce_heads, messages);
    run.each(EC_STAGE(u32 row) {
      const Mask same = is_equal(nonces.get(row), unscaled(fn, pairs.get(row, 1)).value);
      messages.require(same.declassify(Disclosure::kValidity), row, Cause::kChanged);
    });
    return pairs;
  }

  // Unlike ECDSA's, r is in [0, p) and s in [0, n).
  static void read_signatures_into(R& run, Column column, Column keys, Scratch<Int> heads,
                                   Scratch<Int> all_s) {
    const C& curve = the_curve<C>();
    run.each(EC_STAGE(u32 row) {
      const Cell cell = column[row];
      Signature<Int> signature{};
      if (column.require(cell.size == 2 * Int::kBytes, row, Cause::kLength)) {
        signature = {cell.integer<Int>(), cell.integer<Int>(Int::kBytes)};
      }
      const Mask in_range =
          is_below(signature.r, curve.fp.modulus()) & is_below(signature.s, curve.order());
      column.require(in_range.vartime(), row, Cause::kRange);
      heads.put(row, signature.r, 0);
      heads.put(row, read_integer<Int>(keys, row), 1);
      all_s.put(row, signature.s & in_range);
    });
  }

  // The stand-in is infinity.
  EC_INLINE static Point read_key(const C& curve, const Column& column, u32 row,
                                  const typename C::Element* power = nullptr) {
    if (!column.require(column[row].size == Int::kBytes, row, Cause::kLength)) return {};
    const Point point = lift_vartime(curve, column[row].integer<Int>(), false, power);
    column.require(!point.is_infinity().vartime(), row, Cause::kNotOnCurve);
    return point;
  }

  static Scratch<Point> read_keys(R& run, Column column) {
    const C& curve = the_curve<C>();
    const auto points = run.template scratch<Point>();
    const auto x = [&](auto row) {
      const Cell cell = column[row];
      return cell.size == Int::kBytes ? std::optional(cell.integer<Int>()) : std::nullopt;
    };
    each_solving_y(
        run, curve, x, EC_STAGE(u32 row, const typename C::Element* power = nullptr) {
          points.put(row, read_key(curve, column, row, power));
        });
    return points;
  }
};

}  // namespace ecbatch
