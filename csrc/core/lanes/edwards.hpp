// The loops of an Edwards curve and its Montgomery curve on a vector type V. loops.hpp says what
// each does. The group law is that of curve/edwards_group.hpp, and edwards_multiply.hpp argues that
// only the last addition has to be complete.
#pragma once

#include "core/curve/edwards_multiply.hpp"
#include "core/lanes/power.hpp"
#include "core/lanes/tables.hpp"

namespace ecbatch::lanes {

template <class V, class C>
class EdwardsLoopsOn final : public LoopsWithPower<V, C> {
  using Base = LoopsWithPower<V, C>;
  using typename Base::F;
  using typename Base::Link;
  using typename Base::Odd;
  using P = typename C::Parameters;
  using E = typename F::Element;
  using A = edwards::Affine<E>;
  using X = edwards::Extended<E>;
  using Digits = LaneDigits<V, F::kWords>;

 public:
  void multiply_fixed(const Setting<C>& setting, const typename C::Point* table,
                      const Pack<const Odd>* scalars, const Pack<typename C::Sum>* sums,
                      u32 count) const override {
    const InLanes curve(setting);
    constexpr u32 kWindows = windows_of<kSharedWindow>(P::kNBits);
    X totals[kFixedPacks];
    const auto take = [&](u32 pack, u32 i, const EntryPoint<F>& entry, const Masks<V>& negative)
                          EC_INLINE_LAMBDA {
                            const A term{curve.fp.negate_if(negative, entry.x), entry.y};
                            if (i == 0) {
                              totals[pack] = curve.group().to_extended(term);
                            } else if (i + 1 < kWindows) {
                              add(curve, totals[pack], term, true);
                            } else {
                              finish(curve, totals[pack], term, sums[pack]);
                            }
                          };
    each_fixed_term(curve.fp, table, kWindows, scalars, count, take);
  }

  void add_entries(const Setting<C>& setting, const Entries<typename C::Point>* entries, u32 count,
                   [[maybe_unused]] const Pack<const typename C::Sum>* starts,
                   const Pack<typename C::Sum>& sums) const override {
    EC_ASSERT(starts == nullptr && count >= 2);
    const InLanes curve(setting);
    const auto term = [&](u32 i) EC_INLINE_LAMBDA { return load_term(curve.fp, entries[i]); };
    X sum = curve.group().to_extended(term(0));
    EC_ROLLED for (u32 i = 1; i + 1 < count; ++i) add(curve, sum, term(i), true);
    finish(curve, sum, term(count - 1), sums);
  }

  void add_comb(const Setting<C>& setting, const Entries<typename C::Point>* terms, CombShape shape,
                const Pack<typename C::Sum>& sums) const override {
    const InLanes curve(setting);
    const auto group = curve.group();
    X sum{group.to_projective(load_term(curve.fp, terms[0])), curve.fp.zero()};
    EC_ROLLED for (u32 i = 1;; ++i) {
      if (i % shape.tables == 0) double_times(curve, sum, 1);
      const A term = load_term(curve.fp, terms[i]);
      if (i + 1 == shape.terms()) return finish(curve, sum, term, sums);
      sum = {curve.add(sum, group.to_projective(term)), curve.fp.zero()};
    }
  }

  void chain(const Setting<C>& setting, const Pack<const typename C::Point>& points,
             const Pack<Link>* links, const Pack<typename C::Element>& products) const override {
    const InLanes curve(setting);
    const F& f = curve.fp;
    const auto put = [&](u32 j, const ChainLink<E>& link) EC_INLINE_LAMBDA {
      f.store(links[j], 0, link.x);
      f.store(links[j], 1, link.y);
      f.store(links[j], 2, link.z_ratio);
    };
    const A point{f.load(points, 0), f.load(points, 1)};
    f.store(products, 0, edwards::chain_odd_multiples(curve, point, put));
    V::wipe_registers();
  }

  void multiply(const Setting<C>& setting, const Pack<Link>* links,
                const Pack<const typename C::Element>& inverses, const Pack<const Odd>& scalars,
                const Pack<typename C::Sum>& sums) const override {
    const InLanes curve(setting);
    const F& f = curve.fp;
    LaneTable<F, kVariableWindow - 1> table;
    const auto get = [&](u32 j) EC_INLINE_LAMBDA {
      return ChainLink<E>{f.load(links[j], 0), f.load(links[j], 1), f.load(links[j], 2)};
    };
    edwards::normalize_odd_multiples(curve, f.load(inverses), get, table);

    const Digits digits(scalars);
    constexpr u32 kWindows = windows_of<kVariableWindow>(P::kNBits);
    const auto term = [&](u32 i) EC_INLINE_LAMBDA {
      const auto digit = digits.template at<kVariableWindow>(i, kWindows);
      const auto entry = table.select(digit.index);
      return A{f.negate_if(digit.negative, entry.x), entry.y};
    };
    X sum{curve.group().to_projective(term(kWindows - 1)), f.zero()};
    EC_ROLLED for (u32 i = kWindows - 2;; --i) {
      double_times(curve, sum, kVariableWindow);
      if (i == 0) return finish(curve, sum, term(0), sums);
      add(curve, sum, term(i), false);
    }
  }

  void climb(const Setting<C>& setting, const Pack<const typename C::Int>& keys,
             const Pack<typename C::Element>& above,
             const Pack<typename C::Element>& below) const override {
    const F f(setting.constants);
    const auto words = load_words<V, F::kWords>(keys);
    const auto bit = [&](u32 i)
                         EC_INLINE_LAMBDA { return Masks<V>::if_bit(words[int(i / 64)], i % 64); };
    const auto ratio = ladder<P::kA24, P::kPBits>(for_ladder(f), bit, f.load(above));
    f.store(above, 0, ratio.u);
    f.store(below, 0, ratio.z);
    V::wipe_registers();
  }

 private:
  // The curve as the formulas use it.
  struct InLanes {
    using Element = E;
    using Point = A;
    using Sum = edwards::Projective<E>;

    F fp;
    E d;

    EC_INLINE explicit InLanes(const Setting<C>& setting)
        : fp(setting.constants), d(fp.spread(setting.curve.d)) {}

    EC_INLINE auto group() const { return edwards::Group<F, P::kA>(fp); }
    EC_INLINE auto group_for_loops() const {
      return edwards::Group<decltype(fp.for_loops()), P::kA>(fp.for_loops());
    }
    EC_CALLED Sum add(const Sum& p, const Sum& q) const { return group().add_complete(p, q, d); }
    EC_INLINE A to_affine(const A& numerators, const E& inverse) const {
      return {fp.mul(numerators.x, inverse), fp.mul(numerators.y, inverse)};
    }
  };

  // In Montgomery's form, the ladder's small factor is an element like any other.
  struct WithA24 : F {
    typename F::Entry a24;

    template <u32 kFactor, class Value>
    EC_INLINE auto mul_small(const Value& a) const {
      static_assert(kFactor == P::kA24);
      return this->mul(a, a24);
    }
  };

  EC_INLINE static auto for_ladder(const F& f) {
    if constexpr (F::Modulus::kIsMontgomery) {
      return WithA24{f, f.spread({{{P::kA24}}})};
    } else {
      return f.for_loops();
    }
  }

  EC_INLINE static A load_term(const F& f, const Entries<typename C::Point>& entries) {
    const auto negated = Masks<V>::if_negative(V::load(entries.negated));
    return {f.negate_if(negated, f.load(entries.points, 0)), f.load(entries.points, 1)};
  }

  // The sum has its t afterwards.
  EC_CALLED static void double_times(const InLanes& curve, X& sum, int times) {
    const auto group = curve.group_for_loops();
    X point = sum;
    EC_ROLLED for (int i = times; i > 0; --i) point = group.twice(point, i == 1);
    sum = point;
  }

  EC_CALLED static void add(const InLanes& curve, X& sum, const A& term, bool with_t) {
    sum = curve.group_for_loops().add_distinct(sum, term, with_t);
  }

  EC_INLINE static void finish(const InLanes& curve, const X& sum, const A& last,
                               const Pack<typename C::Sum>& sums) {
    const auto total = curve.add(sum, curve.group().to_projective(last));
    curve.fp.store(sums, 0, total.x);
    curve.fp.store(sums, 1, total.y);
    curve.fp.store(sums, 2, total.z);
    V::wipe_registers();
  }
};

}  // namespace ecbatch::lanes
