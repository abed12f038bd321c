// SM2's key exchange (GB/T 32918.3). A is the initiator. Each side has a key d and an ephemeral
// secret r, with the points P and R, and both find V = (d + x(R) r) (P' + x(R') R'), where the
// primed points are the peer's and x() is short_x().
#pragma once

#include "core/op/weierstrass/key_operations.hpp"
#include "core/scheme/key_stream.hpp"

namespace ecbatch {

template <class R, class C>
struct Exchange {
  using Int = typename C::Int;
  using Point = typename C::Point;
  using Keys = KeyOperations<R, C, Sm2>;

  // A row's integers, in the order in which its confirmations hash those from kSharedX on.
  enum Item : u8 { kSharedY, kSharedX, kZa, kZb, kRa, kRb = kRa + 2, kItems = kRb + 2 };

  static OperationTable<R> operations() { return {{"exchange_finish", exchange_finish}}; }

  // keys, the peers' public keys, ephemeral secrets, the peers' points, own IDs, the peers' IDs;
  // the result is the confirmation to send, that to expect, and then the secret
  static void exchange_finish(R& run, const Batch& batch) {
    const C& curve = the_curve<C>();
    const auto keys = Keys::read_keys(run, curve, batch.in[0]);
    const auto peer_keys = read_points(run, curve, batch.in[1], Infinity::kRefused);
    const auto secrets = read_secrets(run, curve.order(), batch.in[2]);
    const auto peer_points = read_points(run, curve, batch.in[3], Infinity::kRefused);
    const auto own_keys = Keys::public_keys_of(run, curve, batch, keys);
    const auto own_points = Keys::times_generator(run, curve, batch.options, secrets);

    const auto own_scalars = run.template scratch<Int>(), factors = run.template scratch<Int>();
    run.each(EC_STAGE(u32 row) {
      const auto& fn = curve.fn;
      const Int x = short_x(curve.fp.decode(own_points.get(row).x));
      own_scalars.put(row, fn.add({keys.get(row)}, fn.mul({secrets.get(row)}, fn.encode(x))).value);
      factors.put(row, short_x(curve.fp.decode(peer_points.get(row).x)));
    });
    const auto sums = run.template scratch<Point>(), shared = run.template scratch<Point>();
    times_points(run, curve, {}, factors, peer_points, PointSink<C>(sums));
    add_points(run, curve, peer_keys, sums, PointSink<C>(sums));
    times_points(run, curve, {}, own_scalars, sums, PointSink<C>(shared));

    const bool initiator = batch.options.initiator;
    const auto items = run.template scratch<Int>(kItems);
    put_shared(run, items, shared, batch.in[3]);
    put_side(run, items, initiator, own_keys, own_points, batch.in[4]);
    put_side(run, items, !initiator, peer_keys, peer_points, batch.in[5]);
    write_confirmations(run, items, initiator, batch.out);
    write_secrets(run, items, batch.out);
  }

  // The rest are steps. They are public because nvcc allows no stage in a private function.

  // 2^127 + x mod 2^127, since n has 256 bits.
  EC_INLINE static Int short_x(const Int& x) {
    Int low{};
    EC_UNROLL for (int i = 0; i < 4; ++i) low.set_limb(i, x.limb(i) | (i == 3 ? 1U << 31 : 0));
    return low;
  }

  static void put_shared(R& run, Scratch<Int> items, Scratch<Point> shared, Column blamed) {
    const C& curve = the_curve<C>();
    run.each(EC_STAGE(u32 row) {
      const Point point = shared.get(row);
      blamed.require(!point.is_infinity().declassify(Disclosure::kInfinity), row, Cause::kNoKey);
      const auto xy = curve.coordinates(point);
      items.put(row, xy.x, kSharedX);
      items.put(row, xy.y, kSharedY);
    });
  }

  static void put_side(R& run, Scratch<Int> items, bool is_a, Scratch<Point> public_keys,
                       Scratch<Point> points, Column ids) {
    const C& curve = the_curve<C>();
    const auto domain = Sm2::domain_of(curve);
    const u32 z_item = is_a ? kZa : kZb, point_item = is_a ? kRa : kRb;
    run.each(EC_STAGE(u32 row) {
      ids.require(ids[row].size <= Sm2::kLongestUserId, row, Cause::kLength);
      const Cell id = ids[row].part(0, Sm2::kLongestUserId);
      const auto z = Sm2::identity(domain, id, curve.coordinates(public_keys.get(row)));
      items.put(row, leading_integer<Int>(z), z_item);
      const auto xy = curve.coordinates(points.get(row));
      items.put(row, xy.x, point_item);
      items.put(row, xy.y, point_item + 1);
    });
  }

  // SM3(tag || y || SM3(x || Za || Zb || Ra || Rb)). A sends the tag 3, and B the tag 2.
  static void write_confirmations(R& run, Scratch<Int> items, bool initiator, Column out) {
    run.each(EC_STAGE(u32 row) {
      Hasher inner(Sm3::hash());
      EC_ROLLED for (u32 i = kSharedX; i < kItems; ++i)
          inner.put_words(words_of(items.get(row, i)));
      const auto rest = joined(words_of(items.get(row, kSharedY)), inner.template finish<8>());
      EC_ROLLED for (u32 i = 0; i < 2; ++i) {
        const auto digest = hash_words<3>(Sm3::hash(), after_byte(2 + (i ^ u32(initiator)), rest));
        out[row].set_integer(i * Int::kBytes, leading_integer<Int>(digest));
      }
    });
  }

  // KDF(x || y || Za || Zb)
  static void write_secrets(R& run, Scratch<Int> items, Column out) {
    run.each(EC_STAGE(u32 row) {
      Hasher hasher(Sm3::hash());
      EC_ROLLED for (u32 i = 0; i <= kZb; ++i) {
        hasher.put_words(words_of(items.get(row, i < kZa ? kSharedX - i : i)));
      }
      const Cell secret = out[row].part(2 * Int::kBytes, out.width);
      KeyStream<HashedSecret>({hasher}).apply(Zeros{secret.size}, secret);
    });
  }
};

}  // namespace ecbatch
