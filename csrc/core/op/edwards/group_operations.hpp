// The group operations of an Edwards curve, and the steps that EdDSA shares with them. Each comment
// lists the operands.
#pragma once

#include "core/op/edwards/octets.hpp"
#include "core/op/edwards/tables.hpp"
#include "core/op/steps/subject.hpp"

namespace ecbatch::edwards {

// Sets `point` to the one encoded, or else to the generator. `power` is for lift().
template <class Form, class C>
EC_INLINE bool decode_point(const C& curve, const typename C::Encoded& encoded,
                            const Column& blamed, u32 row, typename C::Point& point,
                            const typename C::Element* power = nullptr) {
  const auto unpacked = curve.unpack(encoded);
  const Mask valid =
      curve.template lift<Form>(unpacked.y, unpacked.odd, point, power) & unpacked.canonical;
  point = select(valid, point, curve.generator);
  const u32 cause = unpacked.canonical.select(u32(Cause::kNotOnCurve), u32(Cause::kRange));
  return blamed.require(valid.declassify(Disclosure::kValidity), row,
                        Cause(declassify(Disclosure::kValidity, cause)));
}

template <class R, class C>
struct GroupOperations {
  using Prime = typename C::Prime;
  using Int = typename C::Int;
  using Point = typename C::Point;
  using Encoded = typename C::Encoded;

  // scalars
  static void fpmul(R& run, const Batch& batch) {
    write_points(run, times_generator(run, batch, read_scalars(run, batch.in[0])), batch.out);
  }

  // scalars, points
  static void upmul(R& run, const Batch& batch) {
    const C& curve = the_curve<C>();
    const Column column = batch.in[1];
    const auto scalars = read_scalars(run, batch.in[0]);
    const auto points = decode_points(run, batch, read_encoded(run, column), column);

    // The identity is multiplied as 0 G, so that nothing shows which rows have it.
    const auto odd = run.template scratch<OddScalar<Int>>();
    const auto orders = run.template scratch<OddScalar<Int>>();
    run.each(EC_STAGE(u32 row) {
      const Point point = points.get(row);
      const Mask small = curve.has_small_order(point.y);
      const Mask stray = small & ~is_equal(point.y, curve.fp.one());
      column.require(!stray.declassify(Disclosure::kValidity), row, Cause::kNotInSubgroup);
      points.put(row, select(small, curve.generator, point));
      odd.put(row, OddScalar<Int>::congruent_to(scalars.get(row) & ~small, curve.order()));
      orders.put(row, OddScalar<Int>::from_signed(curve.order()));
    });
    const auto multiples = odd_multiples(run, curve, points);
    const auto leftovers = times_points(run, batch, multiples, orders);
    run.each(EC_STAGE(u32 row) {
      const auto leftover = leftovers.get(row);
      const bool inside = is_equal(leftover.y, leftover.z).declassify(Disclosure::kValidity);
      column.require(inside, row, Cause::kNotInSubgroup);
    });
    write_points(run, times_points(run, batch, multiples, odd), batch.out);
  }

  // The rest are steps. They are public because nvcc allows no stage in a private function.

  static Scratch<Encoded> read_encoded(R& run, Column column) {
    const auto all = run.template scratch<Encoded>();
    run.each(EC_STAGE(u32 row) { all.put(row, read_octets<C::kBytes>(column, row)); });
    return all;
  }

  // Any value, mod n.
  static Scratch<Int> read_scalars(R& run, Column column) {
    const auto& fn = the_curve<C>().fn;
    const auto scalars = run.template scratch<Int>();
    run.each(EC_STAGE(u32 row) {
      scalars.put(row, reduced_mod(fn, read_octets<C::kBytes>(column, row)));
    });
    return scalars;
  }

  static Scratch<Point> decode_points(R& run, const Batch& batch, Scratch<Encoded> encoded,
                                      const Column& blamed) {
    return in_form<Prime>(run, batch.options.form,
                          [&](auto form) { return decode_in(run, form, encoded, blamed); });
  }

  template <class Form>
  static Scratch<Point> decode_in(R& run, Form /*form*/, Scratch<Encoded> encoded, Column blamed) {
    const C& curve = the_curve<C>();
    const auto points = run.template scratch<Point>();
    const auto base = [&](auto row) {
      const auto [u, v] = curve.x_squared(curve.unpack(encoded.get(row)).y);
      return curve.fp.mul(u, v);
    };
    each_with_power<C>(
        run, curve.fp, curve.root_exponent(), base,
        EC_STAGE(u32 row, const typename C::Element* power = nullptr) {
          Point point;
          decode_point<Form>(curve, encoded.get(row), blamed, row, point, power);
          points.put(row, point);
        });
    return points;
  }

  // Takes scalars below n.
  static Sums<C> times_generator(R& run, const Batch& batch, Scratch<Int> scalars) {
    const C& curve = the_curve<C>();
    const Point* table = edwards::generator_table<kSecretWindow<R, C>>(run, curve);
    return in_form<Prime>(run, batch.options.form, [&](auto form) {
      return edwards::multiply_base(run, curve, form, table, scalars);
    });
  }

  // It waits for memory, and doubles leave room for too few warps to hide that.
  static Sums<C> times_base_vartime(R& run, const Batch& batch, const Point* table,
                                    Scalars<C> scalars) {
    const FieldForm asked = batch.options.form;
    const FieldForm chosen = asked == FieldForm::kFastest ? FieldForm::kIntegers : asked;
    return in_form<Prime>(run, chosen, [&](auto form) {
      return multiply_base_vartime(run, the_curve<C>(), form, table, scalars);
    });
  }

  static Sums<C> times_points(R& run, const Batch& batch, OddMultiples<C> multiples,
                              Scalars<C> scalars) {
    return in_form<Prime>(run, batch.options.form, [&](auto form) {
      return edwards::multiply_points(run, the_curve<C>(), form, multiples, scalars);
    });
  }

  // To the result if that is present, and otherwise to scratch.
  static Scratch<Encoded> write_points(R& run, Sums<C> sums, Column out = {}) {
    const C& curve = the_curve<C>();
    const Normalized<C> points(run, curve, sums);
    const auto all = run.template scratch<Encoded>(out.present ? 0 : 1);
    run.each(EC_STAGE(u32 row) {
      const Encoded encoded = C::encode(points.get(curve, row));
      out.present ? write_octets<C::kBytes>(out[row], 0, encoded) : all.put(row, encoded);
    });
    return all;
  }
};

}  // namespace ecbatch::edwards
