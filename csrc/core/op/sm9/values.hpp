// Points of G2 and elements of Fp12, one a row, and what can be done to either.
//
// They are too large for a GPU thread to keep from one step of an algorithm to the next. So each
// step is a stage, and the algorithms are host code that queues them. That also keeps the kernels
// few and small, and none has a stack.
#pragma once

#include <array>
#include <utility>

#include "core/curve/gls.hpp"
#include "core/field/quadratic.hpp"
#include "core/op/steps/batch_inversion.hpp"
#include "core/op/steps/subject.hpp"

namespace ecbatch::sm9 {

template <class R>
using IntOf = Uint256<typename R::Word>;
template <class R>
using FpOf = Field<Prime<typename R::Word>>;
template <class R>
using ResidueOf = Residue<Prime<typename R::Word>>;
template <class R>
using Fp2Of = Fp2<Prime<typename R::Word>>;
template <class R>
using G1Of = G1<typename R::Word>;
template <class R>
using PointOf = typename G1Of<R>::Point;

template <class Word>
struct Constants {
  using Int = Uint256<Word>;
  using E = Fp2<Prime<Word>>;

  Field<Prime<Word>> fp;
  E one{fp.one().value, {}};
  E twist_b{{}, encoded("5")};
  E p2_x{encoded(Parameters::kP2[1]), encoded(Parameters::kP2[0])};
  E p2_y{encoded(Parameters::kP2[3]), encoded(Parameters::kP2[2])};
  Residue<Prime<Word>> roots[12] = {fp.one()};  // w^(i p) = roots[i] w^i
  GlsSplit<Int> gls;

  Constants() {
    for (int i = 1; i < 12; ++i)
      roots[i] = fp.mul(roots[i - 1], {encoded(Parameters::kTwelfthRoot)});
  }

 private:
  Int encoded(const char* hex) const { return fp.encode(Int::from_hex(hex)).value; }
};

template <class R>
const Constants<typename R::Word>& constants() {
  return the_curve<Constants<typename R::Word>>();
}

// One row's value, as parts in Fp2.
template <class E>
class Parts {
 public:
  using Element = E;

#ifdef __CUDA_ARCH__
  // A warp's rows are interleaved by 16 bytes. So its loads coalesce, and all are at constant
  // offsets from one address.
  EC_INLINE Parts(void* values, u32 count, u32 row)
      : first_(static_cast<uint4*>(values) + row / 32 * count * kStep + row % 32) {}

  EC_INLINE E operator[](u32 i) const {
    // Or the compiler would keep all that it has read in registers, and spill them.
    asm volatile("" ::: "memory");
    uint4 quads[kQuads];
    EC_UNROLL for (u32 j = 0; j < kQuads; ++j) quads[j] = first_[i * kStep + 32 * j];
    E part;
    memcpy(&part, quads, sizeof part);
    return part;
  }

  EC_INLINE void set(u32 i, const E& part) const {
    uint4 quads[kQuads];
    memcpy(quads, &part, sizeof part);
    EC_UNROLL for (u32 j = 0; j < kQuads; ++j) first_[i * kStep + 32 * j] = quads[j];
  }
#else
  EC_INLINE Parts(void* values, u32 count, u32 row)
      : first_(static_cast<E*>(values) + row * count) {}

  EC_INLINE const E& operator[](u32 i) const { return first_[i]; }
  EC_INLINE void set(u32 i, const E& part) const { first_[i] = part; }
#endif

  // From the second part on.
  EC_INLINE Parts odd() const {
    Parts rest = *this;
    rest.first_ += kStep;
    return rest;
  }

 private:
#ifdef __CUDA_ARCH__
  static constexpr u32 kQuads = sizeof(E) / sizeof(uint4), kStep = 32 * kQuads;
  uint4* first_;
#else
  static constexpr u32 kStep = 1;
  E* first_;
#endif
};

// What the parts of a value are: each is the coefficient of a power of w, mod 12. Frobenius's map
// follows from that, and as its sixth power is the group's inverse, so does that.
struct Shape {
  u32 count;
  u8 powers[6];

  EC_INLINE bool is_negated_by_inverse(u32 part) const { return powers[part] % 2 != 0; }
};

// The parts that a table keeps of a value. The others are constant, as for fill_with_ones().
struct Entry {
  u32 first, step, count;
  u32 ones;

  EC_INLINE u32 part(u32 i) const { return first + i * step; }
};

// The values of all rows, as stages take them.
template <class E>
struct View {
  void* data;
  u32 capacity;
  Shape shape;

  EC_INLINE Parts<E> operator[](u32 row) const {
    EC_ASSERT(row < capacity);
    return {data, shape.count, row};
  }
};

template <class R>
using ViewOf = View<Fp2Of<R>>;

// Room that values have given back. Stages run in order, so a later one may use it at once.
template <class E>
class Spares {
 public:
  bool is_empty() const { return count_ == 0; }
  View<E> take() { return views_[--count_]; }

  // Beyond so many, room is not used again.
  void keep(const View<E>& view) {
    if (count_ < views_.size()) views_[count_++] = view;
  }

 private:
  std::array<View<E>, 16> views_{};
  std::size_t count_ = 0;
};

// A view that owns its room, and gives it back to the spares when it ends.
template <class E>
class Value : public View<E> {
 public:
  Value() = default;
  Value(const View<E>& view, Spares<E>& spares) : View<E>(view), spares_(&spares) {}
  Value(Value&& other) noexcept : View<E>(other), spares_(std::exchange(other.spares_, nullptr)) {}

  Value& operator=(Value&& other) noexcept {
    std::swap<View<E>>(*this, other);
    std::swap(spares_, other.spares_);
    return *this;
  }

  ~Value() {
    if (spares_ != nullptr) spares_->keep(*this);
  }

 private:
  Spares<E>* spares_ = nullptr;
};

template <class R>
using ValueOf = Value<Fp2Of<R>>;

// The parts whose bits are set become 1, and the others 0.
template <class R>
void fill_with_ones(R& run, ViewOf<R> out, u32 bits) {
  const Fp2Of<R> one = constants<R>().one;
  run.each(EC_STAGE(u32 row) {
    EC_ROLLED for (u32 i = 0; i < out.shape.count; ++i) {
      out[row].set(i, select(Mask::from_bit(bits >> i & 1), one, Fp2Of<R>{}));
    }
  });
}

// Row `offset + row` gets row `row % period`.
template <class R>
void copy_rows(R& run, ViewOf<R> out, u32 offset, ViewOf<R> x, u32 period) {
  run.each(EC_STAGE(u32 row) {
    EC_ROLLED for (u32 i = 0; i < x.shape.count; ++i) out[offset + row].set(i, x[row % period][i]);
  });
}

template <class R>
void apply_frobenius(R& run, ViewOf<R> out, ViewOf<R> x, u32 times) {
  const FpOf<R>& fp = constants<R>().fp;
  ResidueOf<R> factors[6][2] = {};
  for (u32 i = 0; i < x.shape.count; ++i) {
    // u is w^6.
    for (u32 j = 0; j < 2; ++j) {
      factors[i][j] = constants<R>().roots[(x.shape.powers[i] + 6 * j) * times % 12];
    }
  }
  run.each(EC_STAGE(u32 row) {
    EC_ROLLED for (u32 i = 0; i < x.shape.count; ++i) {
      const Fp2Of<R> part = x[row][i];
      out[row].set(
          i, {fp.mul({part.c0}, factors[i][0]).value, fp.mul({part.c1}, factors[i][1]).value});
    }
  });
}

// Scales every `step`th part by the inverse of the row's divisor, which this uses up. Where that is
// zero, those parts become zero, but for the part `one_if_zero`, if there is such a part.
template <class R>
void divide(R& run, ViewOf<R> x, u32 step, Scratch<ResidueOf<R>> divisors, u32 one_if_zero = ~0U) {
  const FpOf<R>& fp = constants<R>().fp;
  invert(run, fp, divisors);
  run.each(EC_STAGE(u32 row) {
    const ResidueOf<R> inverse = divisors.get(row);
    EC_ROLLED for (u32 i = 0; i < x.shape.count; i += step) {
      Fp2Of<R> part = scaled(fp, x[row][i], inverse);
      if (i == one_if_zero) part.c0 = select(is_zero(inverse), fp.one().value, part.c0);
      x[row].set(i, part);
    }
  });
}

// What G2 and GT have in common. It must outlive its values.
template <class R>
class Values {
 public:
  using Runner = R;
  using V = ValueOf<R>;

  R& run;

  Values(R& its_run, const Shape& shape) : run(its_run), shape_(shape) {}
  Values(const Values&) = delete;
  Values& operator=(const Values&) = delete;

  // Not for within run.with_rows, whose scratch would not have whole warps.
  V fresh() {
    if (!spares_.is_empty()) return {spares_.take(), spares_};
    const auto room = run.template scratch<Fp2Of<R>>(shape_.count);
    return {{room.data(), room.capacity(), shape_}, spares_};
  }

  V ones(u32 bits) {
    V out = fresh();
    fill_with_ones(run, out, bits);
    return out;
  }

  // Each row gets row `row % period`.
  V copy(const V& x, u32 period = ~0U) {
    V out = fresh();
    copy_rows(run, out, 0, x, period);
    return out;
  }

  // The power p^times of an element of Fp12, and that multiple of a point of G2.
  V frobenius(const V& x, u32 times) {
    V out = fresh();
    apply_frobenius(run, out, x, times);
    return out;
  }

  // The inverse in the group. Outside it, the conjugate over Fp6.
  V conjugate(const V& x) { return frobenius(x, 6); }

 private:
  Shape shape_;
  Spares<Fp2Of<R>> spares_;
};

}  // namespace ecbatch::sm9
