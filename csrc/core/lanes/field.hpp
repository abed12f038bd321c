// A field with a row in each of eight lanes, in constant time: the third form of a field, beside
// those of field/forms.hpp. The group laws and the ladder run on it as they are.
#pragma once

#include "core/lanes/bounded.hpp"
#include "core/lanes/moduli.hpp"

namespace ecbatch::lanes {

// Products as calls, which keep the code and the build short. Operands pass through memory, which
// costs little beside the multiplier's time.

template <class V, int N>
EC_CALLED Limbs<V, 2 * N> call_product(const Limbs<V, N>& a, const Limbs<V, N>& b) {
  return product(a, b);
}

template <class V, int N>
EC_CALLED Limbs<V, 2 * N> call_square(const Limbs<V, N>& a) {
  return square(a);
}

template <int kBelow, class M, class Columns>
EC_CALLED typename M::Number call_reduce(M modulus, const Columns& t) {
  return modulus.template reduce<kBelow>(t);
}

// The residue of the scalar field, with limbs in [0, B): the integer x R mod p, in [0, p).
template <class M>
EC_CALLED typename M::Number canonical(const Bounded<M, kElementBounds>& element) {
  const M modulus = element.modulus;
  typename M::Number a;  // below 2 p
  if constexpr (M::kIsMontgomery) {
    a = carried(call_reduce<0>(modulus, call_product(element.limbs, modulus.r())));
  } else {
    a = carried(limbs_within<kEntryBounds>(element));
  }
  const auto less = carried(a - modulus.p());
  return select(Masks<typename M::Vector>::if_negative(less[M::N - 1]), a, less);
}

template <class M, Bounds kBounds>
EC_INLINE Masks<typename M::Vector> is_zero(const Bounded<M, kBounds>& a) {
  const auto limbs = canonical<M>(a);
  auto any = limbs[0];
  EC_UNROLL for (int i = 1; i < M::N; ++i) any = any | limbs[i];
  return Masks<typename M::Vector>::if_zero(any);
}

template <class M, Bounds kBounds>
EC_INLINE Masks<typename M::Vector> is_equal(const Bounded<M, kBounds>& a,
                                             const Bounded<M, kBounds>& b) {
  return is_zero(Bounded<M, kBounds + -kBounds>(a.limbs - b.limbs, a.modulus));
}

template <class V, class Prime, bool kInlined = false>
class LaneField {
 public:
  using Modulus = ModulusOf<V, Prime>;
  template <Bounds kBounds>
  using Value = Bounded<Modulus, kBounds>;
  using Element = Value<kElementBounds>;
  using Entry = Value<kEntryBounds>;
  static constexpr int N = Modulus::N, kWords = Prime::Int::kWords;
  using Words = Limbs<V, kWords>;

  // It may point to the constants.
  EC_INLINE explicit LaneField(const Constants<Prime>& constants) : m_(modulus_of<V>(constants)) {}
  EC_INLINE explicit LaneField(Modulus modulus) : m_(modulus) {}

  // The same field for an inner loop. Inlined, a value that is a factor twice is carried once, and
  // the rounds of one reduction overlap with other products. A prime in memory is inlined only in
  // the hottest loop, and only at five limbs, for the time that it takes to compile.
  template <bool kIsHottest = false>
  EC_INLINE auto for_loops() const {
    constexpr bool kInlines = Modulus::kIsFixed || (kIsHottest && N == 5);
    return LaneField < V, Prime, kInlines && !V::kIsModel > (m_);
  }

  EC_INLINE Element zero() const { return {Number::zero(), m_}; }
  EC_INLINE Element one() const {
    if constexpr (Prime::kMontgomery) {
      return from_words(in_radix<kWords, 64, kLimbBits>(carried(m_.r())));
    } else {
      auto words = Words::zero();
      words[0] = V::all(1);
      return from_words(words);
    }
  }

  // Takes the words of a Residue. Where both forms have a radix, theirs is a power of two apart.
  EC_INLINE Entry from_words(const Words& words) const {
    constexpr int kShift = Prime::kMontgomery ? kLimbBits * N - 64 * kWords : 0;
    const Number limbs = in_radix<N, kLimbBits, 64, std::max(kShift, 0)>(words);
    using Reduced = Value<Bounds{0, kUnit, 1}>;
    if constexpr (kShift > 0) {
      return within<kEntryBounds>(Value<Bounds{0, 32 * kUnit, 1}>(limbs, m_));
    } else if constexpr (kShift < 0) {
      static_assert(kShift == -4);
      return within<kEntryBounds>(half(half(half(half(Reduced(limbs, m_))))));
    } else if constexpr (Modulus::kIsMontgomery) {
      return within<kEntryBounds>(mul(Reduced(limbs, m_), Reduced(m_.r_squared(), m_)));
    } else {
      return {limbs, m_};
    }
  }

  // Residue number `index` of each row.
  template <class T>
  EC_CALLED Entry load(const Pack<T>& pack, u32 index = 0) const {
    return from_words(load_words<V, kWords>(pack, kWords * index));
  }

  template <class T>
  EC_CALLED void store(const Pack<T>& pack, u32 index, const Element& a) const {
    store_words(pack, kWords * index, in_radix<kWords, 64, kLimbBits>(canonical(a)));
  }

  // In every lane.
  EC_INLINE Entry spread(const Residue<Prime>& a) const {
    return load(Pack<const Residue<Prime>>::repeating(a));
  }

  template <Bounds kA, Bounds kB>
  EC_INLINE auto add(const Value<kA>& a, const Value<kB>& b) const {
    return Value<kA + kB>(a.limbs + b.limbs, m_);
  }

  template <Bounds kA, Bounds kB>
  EC_INLINE auto sub(const Value<kA>& a, const Value<kB>& b) const {
    return Value<kA + -kB>(a.limbs - b.limbs, m_);
  }

  template <Bounds kA>
  EC_INLINE auto neg(const Value<kA>& a) const {
    return Value<-kA>(Number::zero() - a.limbs, m_);
  }

  EC_INLINE Element negate_if(const Masks<V>& mask, const Entry& a) const {
    return select(mask, Element(neg(a)), Element(a));
  }

  template <Bounds kA>
  EC_INLINE auto half(const Value<kA>& a) const {
    const V odd = Masks<V>::if_bit(a.limbs[0], 0).bits();
    Number addend = m_.p();
    EC_UNROLL for (int i = 0; i < N; ++i) addend[i] = addend[i] & odd;
    constexpr Bounds kHalf{kA.low >> 1, (kA.high + kUnit + 1) >> 1, kA.limb / 2 + 2};
    return Value<kHalf>(halved(a.limbs + addend), m_);
  }

  // The types know when to carry, so there is nothing to do.
  template <Bounds kA>
  EC_INLINE Value<kA> normalize(const Value<kA>& a) const {
    return a;
  }

  template <Bounds kA, Bounds kB>
  EC_INLINE auto mul(const Value<kA>& a, const Value<kB>& b) const {
    return reduced<product_size(kA, kB), 0>(columns(a, b));
  }

  template <Bounds kA>
  EC_INLINE auto sqr(const Value<kA>& a) const {
    return reduced<product_size(kA, kA), 0>(columns(a));
  }

  // a b - c d and a b - c^2, each with one reduction.
  template <Bounds kA, Bounds kB, Bounds kC, Bounds kD>
  EC_INLINE auto mul_sub(const Value<kA>& a, const Value<kB>& b, const Value<kC>& c,
                         const Value<kD>& d) const {
    const Columns taken = columns(c, d);
    return reduced<product_size(kA, kB), product_size(kC, kD)>(columns(a, b) - taken);
  }

  template <Bounds kA, Bounds kB, Bounds kC>
  EC_INLINE auto mul_sub_sqr(const Value<kA>& a, const Value<kB>& b, const Value<kC>& c) const {
    const Columns taken = columns(c);
    return reduced<product_size(kA, kB), product_size(kC, kC)>(columns(a, b) - taken);
  }

  // Only for a prime that folds.
  template <u32 kFactor, Bounds kA>
  EC_INLINE auto mul_small(const Value<kA>& a) const {
    const Number limbs = m_.template times_small<kFactor>(limbs_within<kFactorBounds>(a));
    return Value<Bounds{0, kUnit + 1, kProductLimb}>(limbs, m_);
  }

 private:
  using Number = Limbs<V, N>;
  using Columns = Limbs<V, 2 * N>;
  static constexpr int kProductLimb = 4 * N + 2;

  // A value that is a factor as it stands is not copied.
  template <Bounds kA>
  EC_INLINE static decltype(auto) factor(const Value<kA>& a) {
    if constexpr (kA.low >= 0 && kA.high <= kFactorBounds.high) {
      return (a.limbs);
    } else {
      return limbs_within<kFactorBounds>(a);
    }
  }

  template <Bounds kA, Bounds kB>
  EC_INLINE static Columns columns(const Value<kA>& a, const Value<kB>& b) {
    if constexpr (kInlined) {
      return product(factor(a), factor(b));
    } else {
      return call_product(factor(a), factor(b));
    }
  }

  template <Bounds kA>
  EC_INLINE static Columns columns(const Value<kA>& a) {
    if constexpr (kInlined) {
      return square(factor(a));
    } else {
      return call_square(factor(a));
    }
  }

  // Takes t / B^N in [-kBelow, kAbove], in sixteenths of a unit.
  template <int kAbove, int kBelow>
  EC_INLINE auto reduced(const Columns& t) const {
    constexpr bool kFolds = !Modulus::kIsMontgomery;
    // A sixteenth more covers what the lower columns could borrow from the upper ones.
    constexpr int kUnits = kFolds && kBelow != 0 ? kBelow / kUnit + 1 : 0;
    static_assert(kUnits == 0 || kAbove + kUnit * kUnits < kFactorBounds.high);
    constexpr Bounds kResult = kFolds ? Bounds{kBelow != 0 ? -1 : 0, kUnit + 1, kProductLimb}
                                      : Bounds{-kBelow, kAbove + kUnit, kProductLimb};
    if constexpr (kInlined) {
      return Value<kResult>(m_.template reduce<kUnits>(t), m_);
    } else {
      return Value<kResult>(call_reduce<kUnits>(m_, t), m_);
    }
  }

  [[no_unique_address]] Modulus m_;
};

}  // namespace ecbatch::lanes
