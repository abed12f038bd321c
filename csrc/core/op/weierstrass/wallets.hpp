// Public keys that Bitcoin's wallets derive: BIP-32's children and BIP-341's output keys. Each is a
// point plus a hash times the generator, and all operands are public. Each comment lists them.
#pragma once

#include "core/hash/fixed.hpp"
#include "core/hash/sha2.hpp"
#include "core/op/steps/lane_hashing.hpp"
#include "core/op/weierstrass/schnorr.hpp"

namespace ecbatch {

// SEC 1's compressed form of a point, and then a number of four bytes. The last three bytes of the
// result are unused.
template <class Int>
EC_INLINE auto point_and_number(const Coordinates<Int>& point, u32 number) {
  return after_byte(2 + (point.y.limb(0) & 1), joined(words_of(point.x), Words<1>{{number}}));
}

template <class R, class C>
struct Wallets {
  using Int = typename C::Int;
  using Point = typename C::Point;
  static constexpr u32 kPointBytes = 2 * Int::kBytes;
  static constexpr u32 kFirstHardened = 1U << 31;

  static OperationTable<R> operations() {
    return {{"derive_children", derive_children}, {"taproot_keys", taproot_keys}};
  }

  // one parent as x || y || chain code, indices as 8 bytes
  static void derive_children(R& run, const Batch& batch) {
    const C& curve = the_curve<C>();
    const Cell given = batch.singles[0];
    const bool is_whole = given.size == kPointBytes + Int::kBytes;
    const Point parent = is_whole ? read_single_point(curve, given.part(0, kPointBytes)) : Point{};
    if (parent.is_infinity().vartime()) throw std::invalid_argument("the parent is not valid");
    // HMAC pads its key with zeros, so these change nothing.
    const Hmac hmac(Sha2<u64>::hash<16>(),
                    joined(words_of(given.integer<Int>(kPointBytes)), Words<8>{}));
    const auto xy = curve.coordinates(parent);

    const Column indices = batch.in[1];
    const auto points = run.template scratch<Point>();
    const auto tweaks = run.template scratch<Int>();
    if constexpr (HasLanes<R>) {
      if (const auto* loops = hash_loops_for<Sha2<u64>>(run)) {
        const auto message = [&](u32 row) { return point_and_number(xy, index_of(indices, row)); };
        hmacs_in_lanes<3>(*loops, hmac, run.rows(), message, [&](u32 row, const Digest& mac) {
          tweaks.put(row, leading_integer<Int>(mac));
          points.put(row, parent);
        });
        return add_tweaks(run, points, tweaks, indices, batch.out);
      }
    }
    run.each(EC_STAGE(u32 row) {
      const u32 index = index_of(indices, row);
      tweaks.put(row, leading_integer<Int>(hmac.template of<3>(point_and_number(xy, index))));
      points.put(row, parent);
    });
    add_tweaks(run, points, tweaks, indices, batch.out);
  }

  // x-only keys; Merkle roots, each of which may be empty, or none
  static void taproot_keys(R& run, const Batch& batch) {
    const Column keys = batch.in[0], roots = batch.in[1];
    const auto points = Schnorr<R, C>::read_keys(run, keys);
    const auto xs = run.template scratch<Int>();
    run.each(EC_STAGE(u32 row) {
      xs.put(row, read_integer<Int>(keys, row));
      if (!roots.present) return;
      roots.require(roots[row].size == 0 || roots[row].size == Int::kBytes, row, Cause::kLength);
    });
    add_tweaks(run, points, Hashing<R>::tagged_digests(run, "TapTweak", xs, 1, roots), keys,
               batch.out);
  }

  EC_INLINE static u32 index_of(const Column& indices, u32 row) {
    const auto index = read_integer<Uint<u32, 2>>(indices, row);
    indices.require(index[1] == 0 && index[0] < kFirstHardened, row, Cause::kRange);
    return index[0];
  }

  // A step, which is public because nvcc allows no stage in a private function. Both BIPs fail on a
  // tweak that is not below n, and on a sum at infinity. Either has a chance of about 2^-128.
  static void add_tweaks(R& run, Scratch<Point> points, Scratch<Int> tweaks, Column blamed,
                         const Column& out) {
    const C& curve = the_curve<C>();
    const auto sums = run.template scratch<typename C::Sum>();
    run.each(EC_STAGE(u32 row) {
      // A row that fails here becomes infinity plus zero times the generator.
      const Point point = points.get(row);
      const Mask usable = ~point.is_infinity() & is_below(tweaks.get(row), curve.order());
      tweaks.put(row, tweaks.get(row) & usable);
      sums.put(row, select(usable, curve.group().to_xyzz(point), typename C::Sum{}));
    });
    add_multiples_vartime(run, curve, generator_table<kPublicWindow<R, C>>(run, curve), tweaks,
                          sums, true);
    run.each(EC_STAGE(u32 row) {
      blamed.require(!sums.get(row).is_infinity().vartime(), row, Cause::kNoKey);
    });
    to_affine(run, curve, sums, PointSink<C>(out));
  }
};

}  // namespace ecbatch
