// The loops of a Weierstrass curve on a vector type V. loops.hpp says what each does. The group law
// is that of curve/group.hpp, and its exceptions are argued in fixed_base.hpp and
// variable_base.hpp.
#pragma once

#include "core/curve/curve.hpp"
#include "core/curve/fixed_base.hpp"
#include "core/lanes/power.hpp"
#include "core/lanes/tables.hpp"

namespace ecbatch::lanes {

template <class V, class C>
class WeierstrassLoopsOn final : public LoopsWithPower<V, C> {
  using Base = LoopsWithPower<V, C>;
  using Base::kLinkLines;
  using Base::kSumLines;
  using Base::kTableLines;
  using typename Base::F;
  using typename Base::Odd;
  using typename Base::Parts;
  using E = typename F::Element;
  using A = Affine<E>;
  using J = Jacobian<E>;
  using X = Xyzz<E>;
  using Digits = LaneDigits<V, F::kWords>;

 public:
  void multiply_fixed(const Setting<C>& setting, const typename C::Point* table,
                      const Pack<const Odd>* scalars, const Pack<typename C::Sum>* sums,
                      u32 count) const override {
    const InLanes curve(setting);
    const u32 windows = windows_of<kSharedWindow>(setting.curve.n_length.bits());
    X totals[kFixedPacks];
    const auto take = [&](u32 pack, u32 i, const EntryPoint<F>& entry,
                          const Masks<V>& negative) EC_INLINE_LAMBDA {
      const A term{entry.x, curve.fp.negate_if(negative, entry.y)};
      if (i == 0) {
        totals[pack] = curve.group().to_xyzz(term);
      } else {
        i + 1 < windows ? add(curve, totals[pack], term) : add_complete(curve, totals[pack], term);
      }
    };
    each_fixed_term(curve.fp, table, windows, scalars, count, take);
    EC_ROLLED for (u32 pack = 0; pack < count; ++pack) finish(curve, totals[pack], sums[pack]);
  }

  void add_entries(const Setting<C>& setting, const Entries<typename C::Point>* entries, u32 count,
                   const Pack<const typename C::Sum>* starts,
                   const Pack<typename C::Sum>& sums) const override {
    const InLanes curve(setting);
    const F& f = curve.fp;
    const auto term = [&](u32 i) EC_INLINE_LAMBDA { return load_term(f, entries[i]); };
    X sum = starts == nullptr
                ? curve.group().to_xyzz(term(0))
                : X{f.load(*starts, 0), f.load(*starts, 1), f.load(*starts, 2), f.load(*starts, 3)};
    EC_ROLLED for (u32 i = starts == nullptr ? 1 : 0; i < count; ++i) add(curve, sum, term(i));
    finish(curve, sum, sums);
  }

  void add_comb(const Setting<C>& setting, const Entries<typename C::Point>* terms, CombShape shape,
                const Pack<typename C::Sum>& sums) const override {
    const InLanes curve(setting);
    const auto group = curve.group();
    X sum = group.to_xyzz(load_term(curve.fp, terms[0]));
    EC_ROLLED for (u32 i = 1; i < shape.terms(); ++i) {
      if (i % shape.tables == 0) {
        J point = group.to_jacobian(sum);
        double_times(curve, point, 1);
        sum = group.to_xyzz(point);
      }
      add(curve, sum, load_term(curve.fp, terms[i]));
    }
    finish(curve, sum, sums);
  }

  // curve/comb.hpp argues that only the last addition has to be complete.
  void multiply_comb(const Setting<C>& setting, const Pack<const typename C::Point>& combs,
                     const Pack<const Odd>& scalars, Line* table_lines,
                     const Pack<typename C::Sum>& sums) const override {
    if constexpr (C::kTuned) {
      const InLanes curve(setting);
      const F& f = curve.fp;
      auto& table = placed_in<LaneTable<F, kSecretComb.teeth - 1>, kTableLines>(table_lines);
      EC_ROLLED for (u32 j = 0; j < kSecretComb.entries(); ++j) {
        table.put(j, A{f.load(combs, 2 * j), f.load(combs, 2 * j + 1)});
      }
      const Digits digits(scalars);
      const auto term = [&](u32 column) EC_INLINE_LAMBDA {
        const auto digit = digits.in_column(column);
        const auto entry = table.select(digit.index);
        return A{entry.x, f.negate_if(digit.negative, entry.y)};
      };
      u32 column = kSecretComb.spacing - 1;
      J sum = curve.group().to_jacobian(term(column));
      EC_ROLLED for (;;) {
        double_times(curve, sum, 1);
        if (--column == 0) break;
        add(curve, sum, term(column));
      }
      X total = curve.group().to_xyzz(sum);
      add_complete(curve, total, term(0));
      finish(curve, total, sums);
    }
  }

  void chain(const Setting<C>& setting, const Pack<const typename C::Point>& points, Line* lines,
             const Pack<typename C::Element>& last_z) const override {
    const InLanes curve(setting);
    auto& links = placed_in<Links, kLinkLines>(lines);
    const A point{curve.fp.load(points, 0), curve.fp.load(points, 1)};
    const auto put = [&](u32 j, const ChainLink<E>& link) EC_INLINE_LAMBDA { links.of[j] = link; };
    curve.fp.store(last_z, 0, chain_odd_multiples<kOwnMultiples>(curve, point, put));
    V::wipe_registers();
  }

  // With the GLV method a half is below 2^129, so before the last window both are below 2^125.
  void multiply(const Setting<C>& setting, const Line* lines,
                const Pack<const typename C::Element>& inverses, const Pack<const Parts>& scalars,
                Line* table_lines, const Pack<typename C::Sum>& sums) const override {
    const InLanes curve(setting);
    const F& f = curve.fp;
    const Table& table = table_of(curve, lines, inverses, table_lines);

    constexpr u32 kParts = C::kHasGlv ? 2 : 1;
    const u32 windows = windows_of<kOwnWindow>(C::kHasGlv ? 129 : setting.curve.n_length.bits());
    const Digits digits[2] = {Digits(scalars), Digits(scalars, kParts - 1)};
    E beta = f.zero();
    if constexpr (C::kHasGlv) beta = f.spread(setting.curve.glv.beta);
    // Term i is for window i / kParts.
    const auto term = [&](u32 i) EC_INLINE_LAMBDA {
      const auto digit = digits[i % kParts].template at<kOwnWindow>(i / kParts, windows);
      const auto entry = table.select(digit.index);
      A point{entry.x, f.negate_if(digit.negative, entry.y)};
      if (i % kParts != 0) point.x = f.mul(point.x, beta);
      return point;
    };

    u32 left = kParts * windows - 1;
    J sum = curve.group().to_jacobian(term(left));
    EC_ROLLED for (;;) {
      if (left % kParts == 0) double_times(curve, sum, kOwnWindow);
      if (left == kParts) break;
      add(curve, sum, term(--left));
    }
    X total = curve.group().to_xyzz(sum);
    EC_ROLLED while (left > 0) add_complete(curve, total, term(--left));
    finish(curve, total, sums);
  }

  void add_windows(const Setting<C>& setting, const Line* lines,
                   const Pack<const typename C::Element>& inverses, const Pack<const Odd>& scalars,
                   Line* table_lines, Line* totals, bool is_first) const override {
    const InLanes curve(setting);
    const Table& table = table_of(curve, lines, inverses, table_lines);
    const Digits digits(scalars);
    const u32 windows = windows_of<kOwnWindow>(setting.curve.n_length.bits());
    EC_ROLLED for (u32 i = 0; i < windows; ++i, totals += kSumLines) {
      const auto digit = digits.template at<kOwnWindow>(i, windows);
      const auto entry = table.select(digit.index);
      const A term{entry.x, curve.fp.negate_if(digit.negative, entry.y)};
      if (is_first) {
        placed_in<X, kSumLines>(totals) = curve.group().to_xyzz(term);
      } else {
        add_complete(curve, *std::launder(reinterpret_cast<X*>(totals)), term);
      }
    }
    V::wipe_registers();
  }

  void store_sums(const Setting<C>& setting, const Line* total,
                  const Pack<typename C::Sum>& sums) const override {
    finish(InLanes(setting), *std::launder(reinterpret_cast<const X*>(total)), sums);
  }

 private:
  struct Links {
    ChainLink<E> of[kOwnMultiples];
  };
  using Table = LaneTable<F, kOwnWindow - 1>;

  // The curve as the formulas use it.
  struct InLanes {
    using Element = E;
    using Point = A;

    F fp;
    typename CoefficientOf<typename C::Parameters, E>::Type coefficient;

    EC_INLINE explicit InLanes(const Setting<C>& setting)
        : fp(setting.constants), coefficient(setting.curve.coefficient.in_form(fp)) {}

    EC_INLINE auto group() const { return Group(fp, coefficient); }
    template <bool kIsHottest = false>
    EC_INLINE auto group_for_loops() const {
      return Group(fp.template for_loops<kIsHottest>(), coefficient);
    }
  };

  EC_CALLED static const Table& table_of(const InLanes& curve, const Line* lines,
                                         const Pack<const typename C::Element>& inverses,
                                         Line* table_lines) {
    const Links& links = *std::launder(reinterpret_cast<const Links*>(lines));
    auto& table = placed_in<Table, kTableLines>(table_lines);
    const auto get = [&](u32 j) EC_INLINE_LAMBDA { return links.of[j]; };
    normalize_odd_multiples<kOwnMultiples>(curve, curve.fp.load(inverses), get, table);
    return table;
  }

  EC_INLINE static A load_term(const F& f, const Entries<typename C::Point>& entries) {
    const auto negated = Masks<V>::if_negative(V::load(entries.negated));
    return {f.load(entries.points, 0), f.negate_if(negated, f.load(entries.points, 1))};
  }

  EC_CALLED static void double_times(const InLanes& curve, J& sum, int times) {
    const auto group = curve.group_for_loops();
    J point = sum;
    EC_ROLLED for (int i = 0; i < times; ++i) point = group.twice(point);
    sum = point;
  }

  template <class Sum>
  EC_CALLED static void add(const InLanes& curve, Sum& sum, const A& term) {
    sum = curve.template group_for_loops<std::is_same_v<Sum, X>>().add_distinct(sum, term);
  }

  // Any sum.
  EC_CALLED static void add_complete(const InLanes& curve, X& sum, const A& term) {
    sum = curve.group().add_complete(sum, term);
  }

  EC_INLINE static void finish(const InLanes& curve, const X& sum,
                               const Pack<typename C::Sum>& sums) {
    curve.fp.store(sums, 0, sum.x);
    curve.fp.store(sums, 1, sum.y);
    curve.fp.store(sums, 2, sum.zz);
    curve.fp.store(sums, 3, sum.zzz);
    V::wipe_registers();
  }
};

}  // namespace ecbatch::lanes
