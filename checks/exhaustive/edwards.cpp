// The Edwards group law, the multiplications that rest on it, and the ladder. Unlike the other
// checks, these call the formulas of csrc/core/curve, and not whole operations.
#include <cstdio>

#include "checks.hpp"
#include "core/curve/ladder.hpp"
#include "edwards_textbook.hpp"
#include "tiny_edwards.hpp"

namespace exhaustive {
namespace {

namespace edwards = ecbatch::edwards;
using std::to_string;

template <class C>
class EdwardsCheck {
  using P = typename C::Parameters;
  using Element = typename C::Element;
  using Affine = typename C::Point;
  using Sum = typename C::Sum;
  using Extended = edwards::Extended<Element>;
  using Odd = ecbatch::OddScalar<typename C::Int>;
  using Expected = EdwardsTextbook::Point;

  static constexpr Number kP = P::kP, kN = P::kN, kOrder = P::kCofactor * kN;

 public:
  void pairs(Tally& tally) const {
    const auto group = curve_.group();
    for (Number i = 0; i < kOrder; ++i) {
      const Expected doubled = book_.add(book_[i], book_[i]);
      require(is(group.twice(scaled(i, i), true), doubled), "twice", i, i);
      for (Number j = 0; j < kOrder; ++j) {
        const Expected sum = book_.add(book_[i], book_[j]);
        const Extended p = scaled(i, j);
        require(is(curve_.add(p, scaled(j, 3 * i)), sum), "add_complete", i, j);
        // The stated precondition is neither too weak nor stronger than it has to be.
        const bool excluded = 4 * (i - j) % kOrder == 0;
        const Extended distinct = group.add_distinct(p, affine(j), true);
        require(excluded ? distinct.z.value == 0 : is(distinct, sum), "add_distinct", i, j);
        tally.note("differences of order 1, 2 or 4", excluded);
      }
      tally.add_cases(kOrder);
    }
  }

  // The points are those whose order n divides, among the first `logarithms`.
  void multiples(Tally& tally, Number logarithms = kOrder) const {
    for (Number i = 0; i < logarithms; ++i) {
      if (i % kN == 0) continue;
      from_windows(tally, i);
      from_table<2>(tally, i);
      from_table<4>(tally, i);
    }
  }

  // On the Montgomery curve whose (A - 2) / 4 is kA24.
  template <u32 kA24>
  void ladders(Tally& tally) const {
    constexpr u32 kBits = std::bit_width(P::kP);
    for (Number u = 0; u < kP; ++u) {
      const auto expected = montgomery_multiples(mod_p_, 4 * kA24 + 2, u, 1 << kBits);
      for (u32 k = 0; k < 1U << kBits; k += 2) {
        const auto bit = [k](u32 i) { return k >> i & 1; };
        const auto found = ecbatch::ladder<kA24, kBits>(curve_.fp, bit, Element{u32(u)});
        const Point& point = expected[k];
        const bool same = found.z.value != 0 && stands_for(found.u, found.z, point.x);
        require(point.finite ? same : found.z.value == 0, "ladder", k, u);
        tally.note("infinity", !point.finite);
      }
      tally.add_cases(1 << (kBits - 1));
    }
  }

 private:
  struct RowTable {
    Affine entries[ecbatch::kOddMultiples];

    void put(u32 index, const Affine& point) { entries[index] = point; }
    Affine select(u32 index) const { return entries[index]; }
  };

  void from_windows(Tally& tally, Number i) const {
    using Link = ecbatch::ChainLink<Element>;
    Link links[ecbatch::kOddMultiples];
    const auto put = [&](u32 j, const Link& link) { links[j] = link; };
    const Element product = edwards::chain_odd_multiples(curve_, affine(i), put);
    const Element inverse{u32(mod_p_.divide(1, product.value))};
    RowTable table{};
    edwards::normalize_odd_multiples(curve_, inverse, [&](u32 j) { return links[j]; }, table);
    for (Number k = -kN; k <= kN; k += 2) {
      edwards::VariableTerms<C, RowTable> terms(curve_, table, odd(k));
      const Sum sum = edwards::horner_before_last(curve_.fp, terms);
      finish(tally, sum, terms.take(), "horner_before_last", k, i);
    }
  }

  template <int kWindow>
  void from_table(Tally& tally, Number i) const {
    std::vector<Affine> table;
    for (u32 window = 0; window < ecbatch::windows_of<kWindow>(P::kNBits); ++window) {
      for (Number j = 0; j < ecbatch::kEntries<kWindow>; ++j) {
        table.push_back(affine((2 * j + 1) * i << kWindow * window));
      }
    }
    using Terms = ecbatch::FixedTerms<kWindow, ecbatch::PublicWindow<Affine>, C>;
    for (Number k = -kN; k <= kN; k += 2) {
      Terms terms(curve_, table.data(), odd(k));
      const Sum sum = edwards::sum_before_last<C>(curve_.fp, terms);
      finish(tally, sum, terms.take(), "sum_before_last", k, i);
    }
  }

  void finish(Tally& tally, const Sum& sum, const Affine& last, const char* what, Number k,
              Number i) const {
    const auto group = curve_.group();
    require(is(curve_.add(sum, group.to_projective(last)), book_[k * i]), what, k, i);
    const auto& f = curve_.fp;
    const Extended extended{{f.mul(sum.x, sum.z), f.mul(sum.y, sum.z), f.sqr(sum.z)},
                            f.mul(sum.x, sum.y)};
    tally.add_cases(1);
    tally.note("last additions that had to be complete",
               group.add_distinct(extended, last, false).z.value == 0);
    tally.note("points of mixed order", i % P::kCofactor != 0);
  }

  static Odd odd(Number k) { return Odd::from_signed({{u32(k)}}); }

  Affine affine(Number i) const { return {{u32(book_[i].x)}, {u32(book_[i].y)}}; }

  // With a z that depends on the salt.
  Extended scaled(Number i, Number salt) const {
    const auto& f = curve_.fp;
    const Affine point = affine(i);
    const Element z{u32(1 + salt % (kP - 1))}, x = f.mul(point.x, z);
    return {{x, f.mul(point.y, z), z}, f.mul(x, point.y)};
  }

  static bool stands_for(Element above, Element below, Number value) {
    return above.value == value * below.value % kP;
  }

  static bool is(const Sum& p, const Expected& point) {
    return p.z.value != 0 && stands_for(p.x, p.z, point.x) && stands_for(p.y, p.z, point.y);
  }

  static bool is(const Extended& p, const Expected& point) {
    return is(static_cast<const Sum&>(p), point) && stands_for(p.t, p.z, point.x * point.y);
  }

  static void require(bool holds, const char* what, Number first, Number second) {
    if (holds) return;
    throw std::runtime_error(std::string(what) + " of " + to_string(first) + " and " +
                             to_string(second) + ", where p = " + to_string(kP));
  }

  C curve_;
  Modulus mod_p_{kP};
  EdwardsTextbook book_{kP, P::kA, P::kD, kOrder};
};

// The orders have 8, 9 and 12 bits. The first and last fill their last windows, and the second is
// just above a power of two, as that of Ed25519 is.
template <class Short, class Middle, class Long, u32 kA24>
void check_kind(const std::string& kind) {
  const EdwardsCheck<Short> shortest;
  Tally pairs(kind + ", pairs of points"), multiples(kind + ", multiples");
  Tally ladders(kind + ", ladders");
  shortest.pairs(pairs);
  pairs.report();
  shortest.multiples(multiples);
  EdwardsCheck<Middle>().multiples(multiples);
  // These have every order, and every part of small order.
  EdwardsCheck<Long>().multiples(multiples, 16);
  multiples.report();
  shortest.template ladders<kA24>(ladders);
  ladders.report();
}

}  // namespace

// The Montgomery curves are those that the first Edwards curves map to: (A - 2) / 4 = d / (a - d).
void check_edwards() {
  std::puts("== The formulas of the 25519 and 448 curves");
  check_kind<TinyEdwards<-1, 1933, 133, 251>, TinyEdwards<-1, 2029, 395, 263>,
             TinyEdwards<-1, 32413, 2477, 4093>, 677>("a = -1, cofactor 8");
  check_kind<TinyEdwards<1, 947, 457, 251>, TinyEdwards<1, 1019, 65, 263>,
             TinyEdwards<1, 16127, 860, 4093>, 919>("a = 1, cofactor 4");
}

}  // namespace exhaustive
