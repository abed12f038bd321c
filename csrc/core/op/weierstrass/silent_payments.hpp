// Scanning for the silent payments of BIP-352. The scan key and all that comes of it are secret,
// and only whether a row has a match is disclosed. Each comment lists the operands.
//
// An *address* here is x || y || tweak: a spend key plus its label's tweak times the generator, and
// that tweak, which is zero for no label.
#pragma once

#include "core/hash/tagged.hpp"
#include "core/op/weierstrass/wallets.hpp"

namespace ecbatch {

template <class R, class C>
struct SilentPayments {
  using Int = typename C::Int;
  using Point = typename C::Point;
  using Sum = typename C::Sum;
  static constexpr u32 kPointBytes = 2 * Int::kBytes, kAddressBytes = 3 * Int::kBytes;
  // Of a row. They fit one piece of a cell on the GPU, and a block has room for fewer.
  static constexpr u32 kMostOutputs = 32767;

  static OperationTable<R> operations() {
    return {{"silent_addresses", addresses}, {"scan_silent_payments", scan}};
  }

  // scan keys, spend keys, labels as 8 bytes, where one of more than 32 bits stands for no label
  static void addresses(R& run, const Batch& batch) {
    const C& curve = the_curve<C>();
    const Column spend_column = batch.in[1], labels = batch.in[2], out = batch.out;
    const auto keys = read_secrets(run, curve.order(), batch.in[0]);
    const auto spend_keys = read_points(run, curve, spend_column, Infinity::kRefused);
    const auto tagged = after_tag("BIP0352/Label");
    const auto tweaks = run.template scratch<Int>();
    run.each(EC_STAGE(u32 row) {
      const auto label = read_integer<Uint<u32, 2>>(labels, row);
      const auto digest =
          hash_words(tagged, joined(words_of(keys.get(row)), Words<1>{{label[0]}}), 1);
      tweaks.put(row,
                 unscaled(curve.fn, leading_integer<Int>(digest)).value & Mask::if_zero(label[1]));
    });
    const auto points = KeyOperations<R, C, Ecdsa>::times_generator(run, curve, {}, tweaks);
    add_points(run, curve, points, spend_keys, PointSink<C>(points));
    run.each(EC_STAGE(u32 row) {
      const Point point = points.get(row);
      spend_column.require(!point.is_infinity().declassify(Disclosure::kValidity), row,
                           Cause::kNoKey);
      const auto xy = curve.coordinates(point);
      out[row].set_integer(0, xy.x);
      out[row].set_integer(Int::kBytes, xy.y);
      out[row].set_integer(kPointBytes, tweaks.get(row));
    });
  }

  // scan keys, the transactions' tweaks, their x-only outputs joined, addresses joined, and k as 8
  // bytes. A row with no output for that k has a mismatch. The result, if one is wanted, is the
  // first such output and what to add to the spend key for it.
  static void scan(R& run, const Batch& batch) {
    const C& curve = the_curve<C>();
    const auto keys = read_secrets(run, curve.order(), batch.in[0]);
    const auto shared = read_points(run, curve, batch.in[1], Infinity::kRefused);
    times_points(run, curve, {}, keys, shared, PointSink<C>(shared));

    const Column counters = batch.in[4];
    const auto tagged = after_tag("BIP0352/SharedSecret");
    const auto tweaks = run.template scratch<Int>();
    run.each(EC_STAGE(u32 row) {
      const u32 k = read_integer<Uint<u32, 2>>(counters, row)[0];
      const auto digest =
          hash_words<3>(tagged, point_and_number(curve.coordinates(shared.get(row)), k), 1);
      // BIP-352 fails on a hash that is zero or not below n. Here it finds nothing.
      const Int tweak = leading_integer<Int>(digest);
      tweaks.put(row, tweak & is_below(tweak, curve.order()));
    });
    const auto offsets =
        multiply_base(run, curve, generator_table<kSecretWindow<R, C>>(run, curve), tweaks);
    match_outputs(run, offsets, tweaks, batch.in[2], batch.in[3], batch.out);
  }

  // The rest are steps. They are public because nvcc allows no stage in a private function.

  // The first of a row's outputs that is the x of one of the sums that it is given. A sum stays
  // projective, so that a comparison takes one product and nothing is inverted.
  class Match {
   public:
    // A row of the wrong length gets that cause, and has no outputs.
    EC_INLINE Match(const Column& outputs, u32 row) : keys_(outputs[row]) {
      const bool fits = keys_.size % Int::kBytes == 0 && keys_.size <= kMostOutputs * Int::kBytes;
      first_ = count_ = outputs.require(fits, row, Cause::kLength) ? keys_.size / Int::kBytes : 0;
    }

    // `sum` is the address plus `tweak` times the generator.
    EC_INLINE void take(const C& curve, const Sum& sum, const Int& tweak, const Int& label_tweak) {
      const Mask usable = ~sum.is_infinity() & ~is_zero(tweak);
      EC_ROLLED for (u32 i = 0; i < count_; ++i) {
        const Int x = keys_.template integer<Int>(i * Int::kBytes);
        const Mask is_earlier = Mask::from_bit((i - first_) >> 31);
        const Mask matches = usable & is_earlier & is_below(x, curve.fp.modulus()) &
                             is_equal(curve.fp.mul(curve.fp.encode(x), sum.zz), sum.x);
        first_ = matches.select(i, first_);
        found_ = select(matches, x, found_);
        label_tweak_ = select(matches, label_tweak, label_tweak_);
      }
    }

    EC_INLINE void report(const C& curve, const Int& tweak, const Column& outputs,
                          const Column& out, u32 row) const {
      const bool any = !Mask::if_zero(first_ ^ count_).declassify(Disclosure::kMatch);
      if (!outputs.require(any, row, Cause::kMismatch) || !out.present) return;
      out[row].set_integer(0, found_);
      out[row].set_integer(Int::kBytes, curve.fn.add({tweak}, {label_tweak_}).value);
    }

   private:
    Cell keys_{};
    u32 count_ = 0, first_ = 0;
    Int found_{}, label_tweak_{};
  };

  // Every address is tried on every output, since a look-up would reveal the label.
  static void match_outputs(R& run, Scratch<Sum> offsets, Scratch<Int> tweaks, Column outputs,
                            Column addresses, Column out) {
    const C& curve = the_curve<C>();
    if constexpr (HasLanes<R>) {
      if (const auto* loops = loops_for<C>(run); loops != nullptr && addresses.single) {
        return match_in_lanes(run, *loops, offsets, tweaks, outputs, addresses[0], out);
      }
    }
    run.each(EC_STAGE(u32 row) {
      const Cell known = addresses[row];
      Match match(outputs, row);
      EC_ROLLED for (u32 at = 0; at + kAddressBytes <= known.size; at += kAddressBytes) {
        const Sum sum = curve.group().add_finite(offsets.get(row),
                                                 reread_point(curve, known.part(at, kPointBytes)));
        match.take(curve, sum, tweaks.get(row), known.integer<Int>(at + kPointBytes));
      }
      match.report(curve, tweaks.get(row), outputs, out, row);
    });
  }

  // The lanes' addition gives infinity where an offset is the address or its negative. Its x is
  // then the square of the difference in y, so it is zero just where the sum is a doubling.
  static void match_in_lanes(R& run, const lanes::Loops<C>& loops, Scratch<Sum> offsets,
                             Scratch<Int> tweaks, const Column& outputs, const Cell& known,
                             const Column& out) {
    const C& curve = the_curve<C>();
    const auto group = curve.group();
    const lanes::Setting<C> setting{curve};
    const auto matches = run.template scratch<Match>();
    if (run.rows() == 0) return;
    run.each([&](u32 row) { matches.put(row, Match(outputs, row)); });
    for (u32 at = 0; at + kAddressBytes <= known.size; at += kAddressBytes) {
      const Point address = reread_point(curve, known.part(at, kPointBytes));
      const Int label_tweak = known.integer<Int>(at + kPointBytes);
      const Sum doubled = group.to_xyzz(group.twice(group.to_jacobian(address)));
      const lanes::Entries<Point> entry{lanes::Pack<const Point>::repeating(address), {}};
      each_pack(0, run.rows(), [&](PackRows rows) {
        const lanes::Pack<const Sum> starts = rows.of(offsets);
        Sum sums[lanes::kLanes];
        loops.add_entries(setting, &entry, 1, &starts, rows.in(sums));
        for (u32 i = 0; i < rows.count; ++i) {
          const Sum sum = select(sums[i].is_infinity() & is_zero(sums[i].x), doubled, sums[i]);
          matches.at(rows.first + i).take(curve, sum, tweaks.get(rows.first + i), label_tweak);
        }
      });
    }
    run.each([&](u32 row) { matches.get(row).report(curve, tweaks.get(row), outputs, out, row); });
  }
};

}  // namespace ecbatch
