// ECDSA signatures from which the public key can be recovered (SEC 1, section 4.1.6), and
// Ethereum's addresses. Each comment lists the operands.
//
// A recovery id tells which point R has the signature's r: its low bit is the parity of y, and its
// high bit is set if x is r + n.
#pragma once

#include <utility>

#include "core/hash/keccak.hpp"
#include "core/op/steps/lane_hashing.hpp"
#include "core/op/weierstrass/key_operations.hpp"
#include "core/scheme/ecdsa.hpp"

namespace ecbatch {

constexpr u32 kNoRecoveryId = 4;

// v is the id itself; or 27 plus the id, and in Bitcoin 4 more for a compressed key; or by EIP-155
// the id's low bit plus 35 plus twice a chain's ID.
EC_INLINE u32 recovery_id_of(u64 v) {
  if (v < 4) return u32(v);
  if (v >= 35) return u32(~v & 1);
  return v >= 27 ? u32(v - 27) % 4 : kNoRecoveryId;
}

template <class R, class C>
struct Recovery {
  using Int = typename C::Int;
  using Point = typename C::Point;
  using Keys = KeyOperations<R, C, Ecdsa>;

  static OperationTable<R> operations() {
    return {
        {"sign_recoverable", sign_recoverable},
        {"recover", recover},
        {"ethereum_addresses", ethereum_addresses},
        {"ethereum_signers", ethereum_signers},
    };
  }

  // keys, digests, nonces or none
  static void sign_recoverable(R& run, const Batch& batch) {
    const C& curve = the_curve<C>();
    // Negating s negates R, so that is done here, with the id.
    Batch any_s = batch;
    const bool low_s = std::exchange(any_s.options.low_s, false);
    const auto signing = Keys::template sign_rows<Signed::kDigests>(run, curve, any_s);
    const Column out = batch.out;
    run.each(EC_STAGE(u32 row) {
      // What a stand-in nonce gives would reveal the key.
      if (!out.is_good(row)) return;
      const Int n = curve.order();
      const Signature<Int> signature = signing.signatures.get(row);
      const auto xy = curve.coordinates(signing.commitments.get(row));
      const Mask negated = signature.has_high_s(n) & Mask::from_bit(low_s);
      const Mask odd = is_odd(xy.y) ^ negated, beyond = ~is_below(xy.x, n);
      const Cell cell = out[row];
      cell.set_integer(0, signature.r);
      cell.set_integer(Int::kBytes, select(negated, n - signature.s, signature.s));
      cell.set_byte(2 * Int::kBytes, u8((odd.as<u32>() & 1) | (beyond.as<u32>() & 2)));
    });
  }

  // digests, signatures, and v as 8 bytes unless it follows each signature
  static void recover(R& run, const Batch& batch) {
    const C& curve = the_curve<C>();
    const Column column = batch.in[1];
    const auto signatures = read_signatures(run, curve.order(), curve.n_length, false, column,
                                            batch.in[2].present ? 0 : 1);
    const auto digests = read_integers<Int>(run, digest_bytes(batch.options.hash), batch.in[0]);
    recover_into(run, digests, signatures, column, batch.in[2], PointSink<C>(batch.out));
  }

  // public keys
  static void ethereum_addresses(R& run, const Batch& batch) {
    write_addresses(run, read_points(run, the_curve<C>(), batch.in[0], Infinity::kRefused),
                    batch.out);
  }

  // digests, r || s || v
  static void ethereum_signers(R& run, const Batch& batch) {
    const C& curve = the_curve<C>();
    const Column column = batch.in[1];
    const auto signatures = read_signatures(run, curve.order(), curve.n_length, false, column, 1);
    const bool low_s = batch.options.low_s;
    run.each(EC_STAGE(u32 row) {
      if (!column.is_good(row)) return;
      // Ethereum has no x beyond n, and no mark for a compressed key.
      const u32 v = column[row].byte(2 * Int::kBytes);
      const Mask is_high = signatures.get(row).has_high_s(curve.order()) & Mask::from_bit(low_s);
      column.require(v < 2 || v == 27 || v == 28 || v >= 35, row, Cause::kRange);
      column.require(!is_high.vartime(), row, Cause::kHighS);
    });
    const auto digests = read_integers<Int>(run, Int::kBytes, batch.in[0]);
    const auto keys = run.template scratch<Point>();
    recover_into(run, digests, signatures, column, {}, PointSink<C>(keys));
    write_addresses(run, keys, batch.out);
  }

  // The rest are steps. They are public because nvcc allows no stage in a private function.

  static void recover_into(R& run, Scratch<Int> digests, Scratch<Signature<Int>> signatures,
                           Column column, const Column& vs, PointSink<C> sink) {
    const C& curve = the_curve<C>();
    const auto commitments = commitments_of(run, signatures, column, vs);

    // The key is (s R - e G) / r.
    const auto inverses = run.template scratch<typename Keys::Scalar>();
    run.each(EC_STAGE(u32 row) { inverses.put(row, curve.fn.encode(signatures.get(row).r)); });
    invert(run, curve.fn, inverses);
    const auto of_generator = run.template scratch<Int>(), of_point = run.template scratch<Int>();
    run.each(EC_STAGE(u32 row) {
      const auto& fn = curve.fn;
      const auto inverse = inverses.get(row);
      of_generator.put(row, fn.neg(fn.mul(unscaled(fn, digests.get(row)), inverse)).value);
      of_point.put(row, fn.mul({signatures.get(row).s}, inverse).value);
    });
    const auto sums = combine_vartime(run, curve, of_generator, of_point, commitments, nullptr);
    run.each(EC_STAGE(u32 row) {
      column.require(!sums.get(row).is_infinity().vartime(), row, Cause::kNoKey);
    });
    to_affine(run, curve, sums, sink);
  }

  static void write_addresses(R& run, Scratch<Point> points, Column out) {
    const C& curve = the_curve<C>();
    if constexpr (HasLanes<R>) {
      if (const auto* loops = hash_loops_for<Keccak256>(run)) {
        const auto start = [&](u32 row, LaneMessage<Keccak256>& lane) {
          lane.start_words(key_words(curve, points.get(row)));
        };
        const auto finish = [&](u32 row, const KeccakState& state) {
          write_address(out[row], digest_of<kDigestWords>(state));
        };
        return hash_in_lanes(*loops, KeccakState{}, run.rows(), start, finish);
      }
    }
    run.each(EC_STAGE(u32 row) {
      const Digest digest = Keccak256::of(key_words(curve, points.get(row)));
      write_address(out[row], digest);
    });
  }

  EC_INLINE static Words<2 * Int::kLimbs> key_words(const C& curve, const Point& key) {
    const auto xy = curve.coordinates(key);
    return joined(words_of(xy.x), words_of(xy.y));
  }

  EC_INLINE static void write_address(const Cell& cell, const Digest& digest) {
    EC_UNROLL for (u64 i = 0; i < 5; ++i) cell.set_word(4 * i, digest.word[3 + i]);
  }

  static Scratch<Point> commitments_of(R& run, Scratch<Signature<Int>> signatures, Column column,
                                       Column vs) {
    const C& curve = the_curve<C>();
    const auto points = run.template scratch<Point>();
    // Only a crafted signature has an x other than r.
    const auto r = [&](auto row) { return signatures.get(row).r; };
    each_solving_y(
        run, curve, r, EC_STAGE(u32 row, const typename C::Element* power = nullptr) {
          if (vs.present) vs.require(vs[row].size == 8, row, Cause::kLength);
          if (!column.is_good(row)) return points.put(row, {});
          const u32 id = recovery_id_of(vs.present ? u64(vs[row].word(0)) << 32 | vs[row].word(4)
                                                   : column[row].byte(2 * Int::kBytes));
          (vs.present ? vs : column).require(id != kNoRecoveryId, row, Cause::kRange);
          Int x = signatures.get(row).r;
          const bool wrapped = (id & 2) != 0 && add_to(x, curve.order()) != 0;
          const Point point =
              lift_vartime(curve, x, (id & 1) != 0, (id & 2) == 0 ? power : nullptr);
          column.require(!wrapped && !point.is_infinity().vartime(), row, Cause::kNoKey);
          points.put(row, point);
        });
    return points;
  }
};

}  // namespace ecbatch
