// The operations on G1, G2 and GT, and the pairing. Each comment lists the operands.
#pragma once

#include "core/op/sm9/cached.hpp"

namespace ecbatch::sm9 {

template <class R>
struct GroupOperations {
  using V = ValueOf<R>;

  // scalars, and one base or none
  static void g1_fpmul(R& run, const Batch& batch) {
    const auto scalars = read_scalars(run, curve(), batch.in[0]);
    if (!batch.in[1].present) return write_g1(run, batch, times_p1(run, scalars));
    // The table of infinity is that of its stand-in.
    const auto bases = read_g1(run, batch.in[1], Infinity::kAllowed);
    run.each(
        EC_STAGE(u32 row) { scalars.put(row, scalars.get(row) & ~bases.get(row).is_infinity()); });
    write_g1(run, batch, times_g1_operand(run, Operand(batch, 1), bases, scalars));
  }

  // scalars, points
  static void g1_upmul(R& run, const Batch& batch) {
    const auto scalars = read_scalars(run, curve(), batch.in[0]);
    const auto points = read_g1(run, batch.in[1], Infinity::kAllowed);
    write_g1(run, batch, g1_multiples(run, points, scalars, batch.options.vartime));
  }

  // points, points
  static void g1_add(R& run, const Batch& batch) {
    const auto p = read_g1(run, batch.in[0], Infinity::kAllowed);
    const auto q = read_g1(run, batch.in[1], Infinity::kAllowed);
    add_points(run, curve(), p, q, PointSink<G1Of<R>>(batch.out));
  }

  // points
  static void g1_is_valid_point(R& run, const Batch& batch) {
    read_g1(run, batch.in[0], Infinity::kRefused);
  }

  // scalars, and one base or none
  static void g2_fpmul(R& run, const Batch& batch) {
    G2<R> g2(run);
    const auto scalars = read_scalars(run, curve(), batch.in[0]);
    if (!batch.in[1].present) return write_g2(g2, batch, times_p2(g2, scalars));

    const Operand base(batch, 1);
    const auto build = [](R& builder, void* memory, const Column& source) {
      G2<R> group(builder);
      V point;
      builder.on_first_rows(1, [&] { point = read_twist(group, source, Infinity::kAllowed); });
      fill_table(group, std::move(point), memory);
    };
    const void* table = base.table(run, table_request<G2<R>>("sm9 G2", kWorthRows<R>), build);
    void* walk = walk_of(run, base);
    if (table == nullptr || walk == nullptr) return g2_upmul(run, batch);
    const V bases = read_twist(g2, base.column, Infinity::kAllowed);
    require_infinity(run, recalled(g2, {walk, 1}, 0), base.column);
    const V multiples = multiple_by_table(g2, static_cast<const Fp2Of<R>*>(table), scalars);
    // A table cannot hold infinity.
    const ViewOf<R> out = multiples, given = bases;
    run.each(EC_STAGE(u32 row) {
      const Fp2Of<R> z = given[row][twist::kZ];
      out[row].set(twist::kZ, select(is_zero(z), z, out[row][twist::kZ]));
    });
    write_g2(g2, batch, multiples);
  }

  // scalars, points
  static void g2_upmul(R& run, const Batch& batch) {
    G2<R> g2(run);
    const auto scalars = read_scalars(run, curve(), batch.in[0]);
    write_g2(g2, batch, multiple_of(g2, read_g2(g2, batch.in[1], Infinity::kAllowed), scalars));
  }

  // points, points
  static void g2_add(R& run, const Batch& batch) {
    G2<R> g2(run);
    const V p = read_g2(g2, batch.in[0], Infinity::kAllowed);
    write_g2(g2, batch, g2.add(p, read_g2(g2, batch.in[1], Infinity::kAllowed)));
  }

  // points
  static void g2_is_valid_point(R& run, const Batch& batch) {
    G2<R> g2(run);
    read_g2(g2, batch.in[0], Infinity::kRefused);
  }

  // elements, elements
  static void gt_mul(R& run, const Batch& batch) {
    Gt<R> gt(run);
    const V a = read_gt(gt, batch.in[0]);
    write_fp12(run, batch, gt.mul(a, read_gt(gt, batch.in[1])));
  }

  // elements, scalars
  static void gt_pow(R& run, const Batch& batch) {
    Gt<R> gt(run);
    const V bases = read_gt(gt, batch.in[0]);
    write_fp12(run, batch, multiple_of(gt, bases, read_scalars(run, curve(), batch.in[1])));
  }

  // points of G1, points of G2
  static void pairing(R& run, const Batch& batch) {
    Gt<R> gt(run);
    G2<R> g2(run);
    const auto p = read_g1(run, batch.in[0], Infinity::kAllowed);
    const V points = read_twist(g2, batch.in[1], Infinity::kAllowed);
    const Paired<R> paired = pair(gt, g2, p, points);
    require_infinity(run, paired.end, batch.in[1]);

    const V ones = gt.one();
    const ViewOf<R> q = points, one = ones, values = paired.value;
    run.each(EC_STAGE(u32 row) {
      const Mask trivial = p.get(row).is_infinity() | is_zero(q[row][twist::kZ]);
      EC_ROLLED for (u32 i = 0; i < 6; ++i) {
        values[row].set(i, select(trivial, one[row][i], values[row][i]));
      }
    });
    write_fp12(run, batch, paired.value);
  }

  // bytes. It takes apart what is on a GPU, as some operations have several results in one.
  static void copy(R& run, const Batch& batch) {
    const Column from = batch.in[0], out = batch.out;
    run.each(EC_STAGE(u32 row) {
      const Cell cell = from[row];
      if (!from.require(cell.size == out.width, row, Cause::kLength)) return;
      u64 at = 0;
      EC_ROLLED for (; at + 4 <= cell.size; at += 4) out[row].set_word(at, cell.word(at));
      EC_ROLLED for (; at < cell.size; ++at) out[row].set_byte(at, cell.byte(at));
    });
  }

 private:
  static const G1Of<R>& curve() { return the_curve<G1Of<R>>(); }

  static V read_g2(G2<R>& g2, const Column& column, Infinity infinity) {
    V points = read_twist(g2, column, infinity);
    require_in_g2(g2, points, column);
    return points;
  }

  static V read_gt(Gt<R>& gt, const Column& column) {
    V elements = read_fp12(gt, column, true);
    gt.require_member_or_zero(elements, column);
    return elements;
  }

  static void write_g1(R& run, const Batch& batch, Scratch<PointOf<R>> points) {
    write(run, batch.out, 0, encoded(run, points));
  }

  static void write_g2(G2<R>& g2, const Batch& batch, const V& points) {
    write(g2.run, batch.out, 0, encoded(g2.run, g2.to_affine(points)));
  }

  static void write_fp12(R& run, const Batch& batch, const V& elements) {
    write(run, batch.out, 0, encoded(run, elements));
  }
};

}  // namespace ecbatch::sm9
