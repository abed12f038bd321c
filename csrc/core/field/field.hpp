// Arithmetic modulo a prime, in constant time.
//
// A Prime provides Int, modulus(), kMontgomery and reduce(t). reduce takes t < p * 2^kBits and
// gives t / R mod p in [0, p). R is 2^kBits or its negative if kMontgomery is set, and otherwise 1.
// It may also provide reduce_adx(t): the same, by the instructions of x86/adx.hpp; and
// kManyCarries, if its reduction keeps several chains of carries open at once.
#pragma once

#include <type_traits>

#include "core/field/multiplier.hpp"
#include "core/field/safegcd.hpp"

namespace ecbatch {

// x R mod p. It is always in [0, p), so equal elements have equal words.
template <class Prime>
struct Residue {
  typename Prime::Int value;

  EC_INLINE friend Mask is_zero(const Residue& a) { return is_zero(a.value); }
  EC_INLINE friend Mask is_equal(const Residue& a, const Residue& b) {
    return is_equal(a.value, b.value);
  }
  EC_INLINE friend Residue select(Mask mask, const Residue& if_set, const Residue& if_clear) {
    return {select(mask, if_set.value, if_clear.value)};
  }
};

// In a crowded loop the GPU's predicates would not hold all carries; see fence_carries().
enum class Loop : u8 { kPlain, kCrowded };

// Products are calls unless a multiplier is named to inline them with: that keeps the code, and the
// build, short everywhere but in the few loops that take the time.
template <class Prime, class Inlined = void>
class Field {
 public:
  using Int = typename Prime::Int;
  using Element = Residue<Prime>;

  explicit Field(const Prime& prime = {}) : prime_(prime) {
    if constexpr (Prime::kMontgomery) r_squared_ = find_r_squared();
    one_ = encode(Int{{1}});
  }

  template <class Other>
  EC_INLINE explicit Field(const Field<Prime, Other>& other)
      : prime_(other.prime_), r_squared_(other.r_squared_), one_(other.one_) {}

  // The same field for an inner loop. A CPU runs faster with the shorter code of calls, and a long
  // product hides the cost of one.
  template <Loop kLoop = Loop::kPlain>
  EC_INLINE auto for_loops() const {
#ifdef __CUDA_ARCH__
    constexpr bool kFenced = kLoop == Loop::kCrowded && requires { Prime::kManyCarries; };
    using Multiplier = std::conditional_t<kFenced, FencedMultiplier, PortableMultiplier>;
    return Field<Prime, std::conditional_t<Int::kBits <= 256, Multiplier, void>>(*this);
#else
    return *this;
#endif
  }

  EC_INLINE Int modulus() const { return prime_.modulus(); }
  EC_INLINE Element zero() const { return {}; }
  EC_INLINE Element one() const { return one_; }

  // Takes any Int, which must be below 2 p unless kMontgomery is set.
  EC_INLINE Element encode(const Int& a) const {
    if constexpr (Prime::kMontgomery) {
      return times(Element{a}, r_squared_);
    } else {
      return {reduce_once(a, typename Int::Word{0}, modulus())};
    }
  }

  // Gives an integer in [0, p).
  EC_INLINE Int decode(const Element& a) const {
    EC_ASSERT(are_reduced(a));
    if constexpr (!Prime::kMontgomery) {
      return a.value;
    } else if constexpr (kFillsRegisters) {
      return times(a, Element{{{1}}}).value;
    } else {
      return run<Decode>(a).value;
    }
  }

  EC_INLINE Element add(Element a, const Element& b) const {
    EC_ASSERT(are_reduced(a, b));
    const auto carry = add_to(a.value, b.value);
    return {reduce_once(a.value, carry, modulus())};
  }

  EC_INLINE Element sub(Element a, const Element& b) const {
    EC_ASSERT(are_reduced(a, b));
    const Mask borrow = subtract_from(a.value, b.value);
    return {a.value + (modulus() & borrow)};
  }

  EC_INLINE Element neg(const Element& a) const { return sub(zero(), a); }

  // `a` must not be zero.
  EC_INLINE Element negate_nonzero_if(Mask mask, const Element& a) const {
    EC_ASSERT(are_reduced(a) && !is_zero(a).vartime());
    return {select(mask, modulus() - a.value, a.value)};
  }

  EC_INLINE Element half(Element a) const {
    EC_ASSERT(are_reduced(a));
    const auto carry = add_to(a.value, modulus() & is_odd(a.value));
    return {shift_right<1>(a.value, carry)};
  }

  EC_INLINE Element mul(const Element& a, const Element& b) const {
    EC_ASSERT(are_reduced(a, b));
    return times(a, b);
  }

  EC_INLINE Element sqr(const Element& a) const {
    EC_ASSERT(are_reduced(a));
    if constexpr (kFillsRegisters) {
      return run<MulOrSqr>(a, a, true);
    } else {
      return run<Sqr>(a);
    }
  }

  // a b - c d and a b - c^2, each with one reduction unless kFillsRegisters.
  EC_INLINE Element mul_sub(const Element& a, const Element& b, const Element& c,
                            const Element& d) const {
    EC_ASSERT(are_reduced(a, b, c, d));
    if constexpr (!kFillsRegisters) {
      return run<MulSub>(a, b, c, d);
    } else {
      return sub(mul(a, b), mul(c, d));
    }
  }
  EC_INLINE Element mul_sub_sqr(const Element& a, const Element& b, const Element& c) const {
    EC_ASSERT(are_reduced(a, b, c));
    if constexpr (!kFillsRegisters) {
      return run<MulSubSqr>(a, b, c);
    } else {
      return sub(mul(a, b), sqr(c));
    }
  }

  // Gives zero for zero.
  EC_INLINE Element inv(const Element& a) const {
    const Int over_r = prime_.reduce(safegcd::invert<Int>(decode(a), modulus()));
    return encode(encode(over_r).value);
  }

  // A square root of `a`, if it has one, for p = 3 mod 4. The caller checks by squaring.
  EC_INLINE Element sqrt_candidate(const Element& a) const {
    EC_ASSERT(modulus().limb(0) % 4 == 3);
    return pow_public_exponent(a, shift_right<2>(modulus()) + Int{{1}});
  }

  // The same for u / v, without an inversion; if that has no root, this is one of -u / v. `v` must
  // not be zero. A caller that already has (u v^3)^((p - 3) / 4) passes it as `known`.
  EC_INLINE Element sqrt_candidate(const Element& u, const Element& v,
                                   const Element* known = nullptr) const {
    EC_ASSERT(modulus().limb(0) % 4 == 3 && !is_zero(v).vartime());
    const Element uv = mul(u, v);
    if (known != nullptr) return mul(uv, *known);
    return mul(uv, pow_public_exponent(mul(uv, sqr(v)), shift_right<2>(modulus())));
  }

  // The time depends on the exponent alone. Those made from the usual primes are mostly long runs
  // of ones. The first run is made by doubling its length, which leaves a power for up to eight
  // ones of the later runs at a time.
  EC_INLINE Element pow_public_exponent(const Element& a, Int exponent) const {
    u32 left = Int::kBits, ones = 0;
    EC_ROLLED for (; top_bits<1>(exponent) == 0; exponent = shift_left<1>(exponent)) {
      if (--left == 0) return one();
    }
    EC_ROLLED for (; top_bits<8>(exponent) == 255; ones += 8) exponent = shift_left<8>(exponent);
    EC_ROLLED for (; top_bits<1>(exponent) == 1; ++ones) exponent = shift_left<1>(exponent);
    left -= ones;

    // The result is a^(2^done - 1), where `done` is the bits of `ones` from `bit` up.
    Element result = a, short_run = a;
    u32 bit = 0, short_ones = 1;
    while (ones >> (bit + 1) != 0) ++bit;
    EC_ROLLED for (u32 done = 1; done != ones;) {
      const bool doubles = done == ones >> bit;
      const Element factor = select(Mask::from_bit(doubles), result, a);
      const u32 more = doubles ? done : 1;
      EC_ROLLED for (u32 i = 0; i < more; ++i) result = sqr(result);
      result = mul(result, factor);
      done += more;
      bit -= doubles ? 1 : 0;
      if (done <= 8) {
        short_run = result;
        short_ones = done;
      }
    }

    EC_ROLLED while (left > 0) {
      const u32 top = top_bits<8>(exponent);
      const bool is_run = (top ^ 255) >> (8 - short_ones) == 0;
      EC_ROLLED for (u32 i = is_run ? short_ones : 1; i > 0; --i, --left) {
        result = sqr(result);
        exponent = shift_left<1>(exponent);
      }
      if (top >= 128) result = mul(result, select(Mask::from_bit(is_run), short_run, a));
    }
    return result;
  }

 private:
  template <class, class>
  friend class Field;
  using Wide = typename Int::Wide;

  // Each function that a kernel calls keeps registers of its own. For the longest numbers there are
  // enough for one, with two operands; any more would spill secrets to memory that is never wiped.
  static constexpr bool kFillsRegisters = Int::kBits > 448;

  // A square takes 2^(kBits + e) to 2^(kBits + 2 e), with the sign of R. A product with 2^kBits
  // takes that sign off again.
  Element find_r_squared() const {
    static_assert(Int::kBits % 32 == 0);
    const auto doubled = [&](Element a, u32 times) {
      for (; times > 0; --times) a = add(a, a);
      return a;
    };
    const u32 top = bit_length_vartime(modulus()) - 1;
    Element below_p{};
    below_p.value.set_limb(int(top / 32), 1U << top % 32);
    const Element radix = doubled(below_p, Int::kBits - top);
    Element power = doubled(radix, Int::kBits / 32);
    for (int i = 0; i < 5; ++i) power = sqr(power);
    return mul(power, radix);
  }

  template <class... Elements>
  EC_CALLED bool are_reduced(const Elements&... elements) const {
    return (is_below(elements.value, modulus()).vartime() && ...);
  }

  // A formula is the integer to be reduced. M is the multiplier that makes its products.
  struct Mul {
    template <class M>
    EC_INLINE static Wide wide(const Prime& /*prime*/, const Element& a, const Element& b) {
      return M::product(a.value, b.value);
    }
  };
  struct Sqr {
    template <class M>
    EC_INLINE static Wide wide(const Prime& /*prime*/, const Element& a) {
      return M::square(a.value);
    }
  };
  struct MulOrSqr {
    template <class M>
    EC_INLINE static Wide wide(const Prime& /*prime*/, const Element& a, const Element& b,
                               bool square) {
      return square ? M::square(a.value) : M::product(a.value, b.value);
    }
  };
  struct Decode {
    template <class M>
    EC_INLINE static Wide wide(const Prime& /*prime*/, const Element& a) {
      return slice<Wide>(a.value);
    }
  };
  struct MulSub {
    template <class M>
    EC_INLINE static Wide wide(const Prime& prime, const Element& a, const Element& b,
                               const Element& c, const Element& d) {
      return difference(prime, M::product(a.value, b.value), M::product(c.value, d.value));
    }
  };
  struct MulSubSqr {
    template <class M>
    EC_INLINE static Wide wide(const Prime& prime, const Element& a, const Element& b,
                               const Element& c) {
      return difference(prime, M::product(a.value, b.value), M::square(c.value));
    }
  };

  // Takes x, y < p^2; gives x - y mod p * 2^kBits.
  EC_INLINE static Wide difference(const Prime& prime, Wide x, const Wide& y) {
    const Mask borrow = subtract_from(x, y);
    const Int high = slice<Int>(x, Int::kWords) + (prime.modulus() & borrow);
    EC_UNROLL for (int i = 0; i < Int::kWords; ++i) x[Int::kWords + i] = high[i];
    return x;
  }

  template <class Formula>
  struct Reduced {
    template <class M, class... Elements>
    EC_INLINE static Element of(const Prime& prime, const Elements&... operands) {
      // GCC keeps a const aggregate in memory, which costs a product a quarter more.
      Wide wide = Formula::template wide<M>(prime, operands...);
      EC_ASSERT(is_below(slice<Int>(wide, Int::kWords), prime.modulus()).vartime());
      Element reduced{M::reduce(prime, wide)};
      EC_ASSERT(is_below(reduced.value, prime.modulus()).vartime());
      return reduced;
    }
  };

  template <class Formula, class... Elements>
  EC_INLINE Element run(const Elements&... operands) const {
    if constexpr (std::is_void_v<Inlined>) {
      return call_formula<Reduced<Formula>, Int>(prime_, operands...);
    } else {
      return Reduced<Formula>::template of<Inlined>(prime_, operands...);
    }
  }

  EC_INLINE Element times(const Element& a, const Element& b) const {
    if constexpr (kFillsRegisters) {
      return run<MulOrSqr>(a, b, false);
    } else {
      return run<Mul>(a, b);
    }
  }

  Prime prime_;
  Element r_squared_{};
  Element one_{};
};

// Montgomery's trick: inverts values[first], values[first + step], ... below `end` in place, for
// three products each and one call of `invert`. A zero stays zero and does not disturb the others.
// `products` is working space with the same indices.
template <class F, class Array, class Invert>
EC_INLINE void invert_together(const F& field, const Array& values, const Array& products,
                               u32 first, u32 end, u32 step, Invert invert) {
  auto running = field.one();
  u32 i = first;
  EC_ROLLED for (; i < end; i += step) {
    const auto value = values.get(i);
    products.put(i, running);
    running = field.mul(running, select(is_zero(value), field.one(), value));
  }
  running = invert(running);
  EC_ROLLED while (i != first) {
    i -= step;
    const auto value = values.get(i);
    const Mask zero = is_zero(value);
    values.put(i, select(zero, value, field.mul(running, products.get(i))));
    running = field.mul(running, select(zero, field.one(), value));
  }
}

}  // namespace ecbatch
