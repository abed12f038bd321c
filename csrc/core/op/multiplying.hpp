// Steps that multiply points by scalars below n, and the tables that they need.
#pragma once

#include <string>

#include "core/curve/curve.hpp"
#include "core/curve/fixed_base.hpp"
#include "core/curve/variable_base.hpp"
#include "core/op/batch.hpp"

namespace ecbatch {

// Jacobian points, with z apart so that it can be inverted in place.
template <class C>
struct JacobianScratch {
  Scratch<typename C::Point> xy;
  Scratch<typename C::Element> z;

  template <class R>
  static JacobianScratch from(R& run) {
    return {run.template scratch<typename C::Point>(), run.template scratch<typename C::Element>()};
  }

  EC_INLINE typename C::Projective get(u32 row) const {
    const auto point = xy.get(row);
    return {point.x, point.y, z.get(row)};
  }

  EC_INLINE void put(u32 row, const typename C::Projective& point) const {
    xy.put(row, {point.x, point.y});
    z.put(row, point.z);
  }
};

// Uses up `points`.
template <class R, class C>
Scratch<typename C::Point> to_affine(R& run, const C& curve, JacobianScratch<C> points) {
  run.invert(curve.fp, points.z);
  run.each(EC_STAGE(u32 row) {
    const auto point = points.get(row);
    points.xy.put(row, curve.group().scale(point.x, point.y, point.z));
  });
  return points.xy;
}

// Without `bases`, row i is 2^(window i) G. With them, the rows are a table (see TableShape).
template <class R, class C>
Scratch<typename C::Point> table_rows(R& run, const C& curve, int window,
                                      const typename C::Point* bases) {
  const auto points = JacobianScratch<C>::from(run);
  run.each(EC_STAGE(u32 row) {
    const bool first_pass = bases == nullptr;
    const auto base = first_pass ? curve.generator : bases[row >> (window - 1)];
    const u32 odd = first_pass ? 1 : (2 * row + 1) % (1U << window);
    points.put(row,
               multiply_small_vartime(curve, base, odd, window, first_pass ? window * row : 0));
  });
  return to_affine(run, curve, points);
}

// A table that is read by address keeps each entry together. One that R::select reads is a Scratch.
template <class R, class Point>
void store_table(R& run, Scratch<Point> rows, void* memory, u32 count, bool by_address) {
  run.each(EC_STAGE(u32 row) {
    if (by_address) {
      static_cast<Point*>(memory)[row] = rows.get(row);
    } else {
      Scratch<Point>(memory, count).put(row, rows.get(row));
    }
  });
}

template <int kWindow, class R, class C>
void* generator_table(R& run, const C& curve, bool by_address) {
  using Point = typename C::Point;
  using Shape = TableShape<C::Int::kBits, kWindow>;
  const auto cached = [&](const char* kind, u32 count, const Point* bases, bool together) {
    const std::string key = C::Parameters::kName + (kind + std::to_string(kWindow));
    return run.table(key, count, count * sizeof(Point), [&](R& builder, void* memory) {
      store_table(builder, table_rows(builder, curve, kWindow, bases), memory, count, together);
    });
  };
  const auto* bases = static_cast<const Point*>(cached(" bases ", Shape::kWindows, nullptr, true));
  return cached(by_address ? " public " : " secret ", Shape::kWindows * Shape::kEntries, bases,
                by_address);
}

template <class R, class C>
JacobianScratch<C> multiply_generator(R& run, const C& curve, Scratch<typename C::Int> scalars) {
  using Shape = TableShape<C::Int::kBits, R::kSecretWindow>;
  const Scratch<typename C::Point> table(generator_table<R::kSecretWindow>(run, curve, false),
                                         Shape::kWindows * Shape::kEntries);
  const auto products = JacobianScratch<C>::from(run);
  run.each_selecting(EC_STAGE(u32 row) {
    const auto look_up = [&](u32 window, u32 index) {
      return R::select(table, window * Shape::kEntries, index);
    };
    products.put(row, multiply_fixed<R::kSecretWindow>(curve, scalars.get(row), look_up));
  });
  return products;
}

template <class R, class C>
JacobianScratch<C> multiply_generator_vartime(R& run, const C& curve,
                                              Scratch<typename C::Int> scalars) {
  using Shape = TableShape<C::Int::kBits, R::kPublicWindow>;
  const auto* table =
      static_cast<const typename C::Point*>(generator_table<R::kPublicWindow>(run, curve, true));
  const auto products = JacobianScratch<C>::from(run);
  run.each(EC_STAGE(u32 row) {
    const auto look_up = [&](u32 window, u32 index) {
      return table[window * Shape::kEntries + index];
    };
    products.put(row, multiply_fixed<R::kPublicWindow>(curve, scalars.get(row), look_up));
  });
  return products;
}

// Infinity is multiplied as 0 G.
template <class R, class C>
JacobianScratch<C> multiply_points(R& run, const C& curve, Scratch<typename C::Int> scalars,
                                   Scratch<typename C::Point> points) {
  using Link = ChainLink<typename C::Element>;
  using Table = typename R::template RowTable<typename C::Point, kOddMultiples>;
  const auto links = run.template scratch<Link>(kOddMultiples);
  const auto products = JacobianScratch<C>::from(run);

  run.each(EC_STAGE(u32 row) {
    const auto point = points.get(row);
    const auto put = [&](u32 j, const Link& link) { links.put(row, link, j); };
    const auto finite = select(point.is_infinity(), curve.generator, point);
    products.z.put(row, chain_odd_multiples(curve, finite, put));
  });
  run.invert(curve.fp, products.z);
  run.template each_with_table<Table>(EC_STAGE(u32 row, Table & table) {
    const auto get = [&](u32 j) { return links.get(row, j); };
    normalize_odd_multiples(curve, products.z.get(row), get, table);
    const auto k = scalars.get(row) & ~points.get(row).is_infinity();
    products.put(row, multiply_variable(curve, k, table));
  });
  return products;
}

}  // namespace ecbatch
