// The keys and signatures of RFC 8032, for a scheme S. Each comment lists the operands.
#pragma once

#include <optional>

#include "core/op/edwards/combs.hpp"
#include "core/op/edwards/eddsa_hashing.hpp"
#include "core/op/edwards/group_operations.hpp"

namespace ecbatch::edwards {

template <class R, class S>
struct EddsaOperations {
  using C = Curve<typename S::Parameters, typename R::Word>;
  using Int = typename C::Int;
  using Point = typename C::Point;
  using Encoded = typename C::Encoded;
  using Group = GroupOperations<R, C>;
  using Hashes = Hashing<R, S, C>;
  using Start = typename Hashes::Start;
  static constexpr u32 kBytes = C::kBytes;

  struct ExpandedKeys {
    Scratch<Int> scalars;  // mod n
    Scratch<Encoded> prefixes;
  };

  struct Signers : ExpandedKeys {
    Scratch<Encoded> public_keys;
  };

  // Also for RFC 7748. A row's key is the digest of the seed and its position, each in as many
  // bytes as a point has, cut to the width of the result.
  static void generate_keys(R& run, const Batch& batch) {
    const Column seed = batch.in[Batch::kSeed], out = batch.out;
    const auto seeds = run.template scratch<Encoded>(), positions = run.template scratch<Encoded>();
    const u64 first = run.first_row();
    run.each(EC_STAGE(u32 row) {
      seeds.put(row, slice<Encoded>(octets_at<32>(seed[row], 0)));
      positions.put(row, {{u32(first + row), u32((first + row) >> 32)}});
    });
    const auto digests = Hashes::digests(run, Start().with(seeds).with(positions));
    run.each(EC_STAGE(u32 row) {
      const auto digest = digests.get(row);
      write_octets<Int::kBytes>(out[row], 0, digest);
      if (out.width > Int::kBytes) out[row].set_byte(Int::kBytes, u8(digest[Int::kLimbs]));
    });
  }

  // keys
  static void public_keys(R& run, const Batch& batch) {
    const auto scalars = expand_keys(run, batch.in[0]).scalars;
    Group::write_points(run, Group::times_generator(run, batch, scalars), batch.out);
  }

  // public keys; the result is each that verify() takes
  static void check_public_keys(R& run, const Batch& batch) {
    const auto encoded = Group::read_encoded(run, batch.in[0]);
    decode_keys(run, batch, encoded, batch.in[0]);
    const Column out = batch.out;
    run.each(EC_STAGE(u32 row) { write_octets<kBytes>(out[row], 0, encoded.get(row)); });
  }

  // keys, messages, contexts or none
  //
  // A message is read for the nonce, and again for the challenge. If it changed in between, one
  // nonce could serve two challenges, which gives away the key. So the second reading makes the
  // nonce once more, and a row whose nonces differ is bad. The contexts must not change.
  static void sign(R& run, const Batch& batch) {
    const Column& keys = batch.in[0];
    const bool once = keys.single && keys.width == kBytes;
    const auto derive = [&] { return signers_of(run, batch); };
    const Signers signers = once ? run.with_rows(1, derive) : derive();
    if (once) check_keys(run, keys);

    const Start tagged = tagged_head(run, batch, batch.in[2]);
    const Column messages = tagged.prehash ? Column{} : batch.in[1];
    const Start for_nonce = tagged.with(signers.prefixes);
    const auto nonces = Hashes::scalars(run, for_nonce, messages);
    const auto commitments = Group::write_points(run, Group::times_generator(run, batch, nonces));
    const auto pairs = Hashes::scalar_pairs(run, tagged.with(commitments).with(signers.public_keys),
                                            for_nonce, messages);
    write_signatures(run, batch, signers.scalars, nonces, commitments, pairs);
  }

  // public keys, messages, signatures, contexts or none
  static void verify(R& run, const Batch& batch) {
    const C& curve = the_curve<C>();
    const auto commitments = run.template scratch<Encoded>();
    const auto responses = run.template scratch<OddScalar<Int>>();
    read_signatures(run, batch.in[2], commitments, responses);

    const std::optional<Point> one_key = read_single_key(batch.singles[0]);
    const auto read_encoded = [&] { return Group::read_encoded(run, batch.in[0]); };
    const auto encoded = one_key ? run.with_rows(1, read_encoded) : read_encoded();
    const auto keys = read_public_keys<Point>(
        run, batch, one_key.has_value(),
        [&](const Column& column) { return read_keys(run, batch, column); });

    const Start tagged = tagged_head(run, batch, batch.in[3]);
    const auto challenges = Hashes::scalars(run, tagged.with(commitments).with(encoded),
                                            tagged.prehash ? Column{} : batch.in[1]);

    constexpr int kWindow = kPublicWindow<R, C>;
    const auto odd = rounded_up_to_odd(run, challenges);
    const Point* table =
        one_key ? edwards::table_if_worthwhile<kWindow>(run, curve, *one_key) : nullptr;
    const auto of_key = table != nullptr ? Group::times_base_vartime(run, batch, table, odd)
                                         : times_keys(run, batch, keys, odd);
    const auto sums = Group::times_base_vartime(
        run, batch, edwards::generator_table<kWindow>(run, curve), responses);
    subtract_challenges(run, sums, of_key, challenges, keys.of_every_row(run));
    require_commitments(run, Normalized<C>(run, curve, sums), commitments, batch.in[2]);
  }

  static KeyTraits verifying_traits(const Batch& /*batch*/) { return edwards::key_traits<R, C>(); }

  static void key_task(R& run, const Batch& batch) {
    perform_key_task<CombLaw<C>>(run, the_curve<C>(), batch, [&](const Column& column) {
      return read_keys(run, batch, column);
    });
  }

  // The rest are steps. They are public because nvcc allows no stage in a private function.

  static ExpandedKeys expand_keys(R& run, Column column) {
    const auto& fn = the_curve<C>().fn;
    const auto seeds = run.template scratch<Encoded>();
    run.each(EC_STAGE(u32 row) { seeds.put(row, read_private_key<kBytes>(column, row)); });
    const auto digests = Hashes::digests(run, Start().with(seeds));
    const ExpandedKeys keys{run.template scratch<Int>(), seeds};
    run.each(EC_STAGE(u32 row) {
      auto digest = digests.get(row);
      const Int scalar = clamped<typename S::Parameters>(limbs_from<Int>(digest));
      keys.scalars.put(row, reduced_mod(fn, scalar));
      if constexpr (kBytes % 4 != 0) digest = shift_right<8 * (kBytes % 4)>(digest);
      keys.prefixes.put(row, limbs_from<Encoded>(digest, kBytes / 4));
    });
    return keys;
  }

  // Gives every row the status of a single key, which was expanded for the first alone.
  static void check_keys(R& run, Column keys) {
    run.each(EC_STAGE(u32 row) { read_private_key<kBytes>(keys, row); });
  }

  // No public key comes from the caller: two signatures under different ones would give away the
  // private key.
  static Signers signers_of(R& run, const Batch& batch) {
    const ExpandedKeys keys = expand_keys(run, batch.in[0]);
    return {keys, Group::write_points(run, Group::times_generator(run, batch, keys.scalars))};
  }

  // What all of a signature's digests have, around their own parts.
  static Start tagged_head(R& run, const Batch& batch, const Column& contexts) {
    Start head{.signs = true, .contexts = contexts, .prehash = batch.options.prehash};
    if (head.prehash) head.prehashed = Hashes::digests(run, {}, batch.in[1]);
    return head;
  }

  // Each pair is the challenge, and the nonce again.
  static void write_signatures(R& run, const Batch& batch, Scratch<Int> keys, Scratch<Int> nonces,
                               Scratch<Encoded> commitments, Scratch<Int> pairs) {
    const auto& fn = the_curve<C>().fn;
    const Column messages = batch.in[1], out = batch.out;
    run.each(EC_STAGE(u32 row) {
      const Int nonce = nonces.get(row);
      const bool unchanged = is_equal(nonce, pairs.get(row, 1)).declassify(Disclosure::kValidity);
      messages.require(unchanged, row, Cause::kChanged);
      if (!out.is_good(row)) return;
      const auto response = fn.add({nonce}, fn.mul({pairs.get(row, 0)}, fn.encode(keys.get(row))));
      write_octets<kBytes>(out[row], 0, commitments.get(row));
      write_octets<kBytes>(out[row], kBytes, response.value);
    });
  }

  // The stand-in for S is zero.
  static void read_signatures(R& run, Column column, Scratch<Encoded> commitments,
                              Scalars<C> responses) {
    const C& curve = the_curve<C>();
    run.each(EC_STAGE(u32 row) {
      const Cell cell = column[row];
      Encoded commitment{}, response{};
      if (column.require(cell.size == 2 * kBytes, row, Cause::kLength)) {
        commitment = octets_at<kBytes>(cell, 0);
        response = octets_at<kBytes>(cell, kBytes);
      }
      const auto unpacked = curve.unpack(commitment);
      const Mask below_n = is_below(response, limbs_from<Encoded>(curve.order()));
      column.require((below_n & unpacked.canonical).vartime(), row, Cause::kRange);
      column.require(!curve.has_small_order(unpacked.y).vartime(), row, Cause::kSmallOrder);
      commitments.put(row, commitment);
      responses.put(
          row, OddScalar<Int>::congruent_to(limbs_from<Int>(response) & below_n, curve.order()));
    });
  }

  static Scratch<Point> read_keys(R& run, const Batch& batch, const Column& column) {
    return decode_keys(run, batch, Group::read_encoded(run, column), column);
  }

  // The stand-in is the generator.
  static Scratch<Point> decode_keys(R& run, const Batch& batch, Scratch<Encoded> encoded,
                                    Column column) {
    const C& curve = the_curve<C>();
    const auto points = Group::decode_points(run, batch, encoded, column);
    run.each(EC_STAGE(u32 row) {
      const bool small = curve.has_small_order(points.get(row).y).vartime();
      if (!column.require(!small, row, Cause::kSmallOrder)) points.put(row, curve.generator);
    });
    return points;
  }

  static Sums<C> times_keys(R& run, const Batch& batch, const PublicKeys<Point>& keys,
                            Scalars<C> scalars) {
    const C& curve = the_curve<C>();
    const auto times_read = [&](Scalars<C> theirs) {
      return Group::times_points(run, batch, odd_multiples(run, curve, keys.read), theirs);
    };
    if (!keys.rows) return times_read(scalars);
    const auto sums = Sums<C>::from(run);
    run.on_first_rows(keys.rows->rare, [&] {
      scatter_rare(run, *keys.rows, times_read(gather_rare(run, *keys.rows, scalars)), sums);
    });
    edwards::multiply_combs_vartime(run, curve, scalars, RowCombs<C>(run, *keys.shared, *keys.rows),
                                    sums);
    return sums;
  }

  // Nothing if there is none or it is bad.
  static std::optional<Point> read_single_key(const Cell& cell) {
    if (cell.size != kBytes) return std::nullopt;
    const C& curve = the_curve<C>();
    u8 status = 0;
    Point point;
    const bool good =
        decode_point<OnIntegers>(curve, octets_at<kBytes>(cell, 0), {.status = &status}, 0, point);
    return good && !curve.has_small_order(point.y).vartime() ? std::optional(point) : std::nullopt;
  }

  // A key need not have the order n, so taking n off an even challenge would change the product.
  static Scalars<C> rounded_up_to_odd(R& run, Scratch<Int> challenges) {
    const auto odd = run.template scratch<OddScalar<Int>>();
    run.each(EC_STAGE(u32 row) { odd.put(row, {shift_right<1>(challenges.get(row))}); });
    return odd;
  }

  // Takes each challenge times its key off the sum. `of_key` is by the odd challenge.
  static void subtract_challenges(R& run, Sums<C> sums, Sums<C> of_key, Scratch<Int> challenges,
                                  Scratch<Point> keys) {
    const C& curve = the_curve<C>();
    run.each(EC_STAGE(u32 row) {
      auto taken = of_key.get(row);
      taken.x = curve.fp.neg(taken.x);
      const auto sum = curve.add(sums.get(row), taken);
      const bool exact = is_odd(challenges.get(row)).vartime();
      sums.put(row, exact ? sum : curve.add(sum, curve.group().to_projective(keys.get(row))));
    });
  }

  // R is never decoded: only an encoding of the right point can be equal to ours. With the
  // cofactor, which is then 4, R may differ from it by a multiple of (1, 0), and adding that point
  // is a quarter turn.
  static void require_commitments(R& run, Normalized<C> points, Scratch<Encoded> commitments,
                                  Column blamed) {
    static_assert(!S::kCofactored || (S::Parameters::kCofactorBits == 2 && S::Parameters::kA == 1));
    const C& curve = the_curve<C>();
    run.each(EC_STAGE(u32 row) {
      const Encoded commitment = commitments.get(row);
      Point point = points.get(curve, row);
      bool valid = false;
      EC_ROLLED for (int turn = 0; turn < (S::kCofactored ? 4 : 1); ++turn) {
        valid |= is_equal(C::encode(point), commitment).vartime();
        point = {point.y, curve.fp.neg(point.x)};
      }
      blamed.require(valid, row, Cause::kMismatch);
    });
  }
};

}  // namespace ecbatch::edwards
