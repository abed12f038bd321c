// The loops that run in the lanes, as portable code calls them. Each takes packs of eight rows,
// and reads and writes the values of the scalar code.
//
// They are compiled in units of their own, once for AVX-512 and in a test build once more for its
// model. So no code on this side of a call has an instruction that the processor may lack.
#pragma once

#include "core/curve/comb.hpp"
#include "core/curve/ladder.hpp"
#include "core/curve/variable_base.hpp"
#include "core/features.hpp"
#include "core/hash/keccak.hpp"
#include "core/lanes/constants.hpp"

namespace ecbatch::lanes {

// Of the tables for secret scalars that the loops can read.
constexpr int kSharedWindow = 6;
// So many packs read such a table at once. Their sums are on the stack, which limits them.
constexpr u32 kFixedPacks = 4;

// A row's own table. A lane has no use for zero digits, so a wider window than kVariableWindow
// pays.
constexpr int kOwnWindow = 5;
constexpr u32 kOwnMultiples = 1U << (kOwnWindow - 1);

// Memory for the lanes' own values, which only the loops can read.
struct alignas(64) Line {
  u64 word[kLanes];
};

template <class Fp>
struct PrimeOf;
template <class Prime>
struct PrimeOf<Field<Prime>> {
  using Type = Prime;
};

template <class C>
struct Setting {
  using Prime = typename PrimeOf<typename C::Fp>::Type;

  const C& curve;
  Constants<Prime> constants{curve.fp};
};

// All are constant time in their packs, and zero the vector registers before they return.
template <class C>
class CommonLoops {
 public:
  using Prime = typename Setting<C>::Prime;
  using Int = typename C::Int;
  using Element = typename C::Element;
  using Point = typename C::Point;
  using Sum = typename C::Sum;
  using Odd = OddScalar<Int>;

  // The lines that an element takes at most.
  static constexpr u32 kElementLines = kLimbsOf<Int> + 1;
  // About twice what a step and its loop take. tests/secrecy/test_leftovers.py checks that they
  // fit.
  static constexpr u32 kStackBytes = 192 * kElementLines * sizeof(Line);
  static constexpr u32 kPowerLines = 2 * 16 * kElementLines;

  // Raises the elements of `count` packs, which is 1 or 2, to a public power. `work` has
  // kPowerLines.
  virtual void power(const Constants<Prime>& constants, const Int& exponent,
                     const Pack<Element>* packs, u32 count, Line* work) const = 0;

  // Each scalar of `count` packs, at most kFixedPacks, times the base of a table that has windows
  // of kSharedWindow.
  virtual void multiply_fixed(const Setting<C>& setting, const Point* table,
                              const Pack<const Odd>* scalars, const Pack<Sum>* sums,
                              u32 count) const = 0;

  // Sets `sums` to the sum of `count` finite entries, and of `starts` unless that is null. The
  // additions are the incomplete ones of the curve's group, which says what their exceptions give.
  virtual void add_entries(const Setting<C>& setting, const Entries<Point>* entries, u32 count,
                           const Pack<const Sum>* starts, const Pack<Sum>& sums) const = 0;

  // The multiples that the terms of combs stand for, which are in the order of CombDigits. On a
  // Weierstrass curve, an addition of equal or opposite points leaves its lane at infinity.
  virtual void add_comb(const Setting<C>& setting, const Entries<Point>* terms, CombShape shape,
                        const Pack<Sum>& sums) const = 0;

 protected:
  ~CommonLoops() = default;
};

template <class C>
class WeierstrassLoops : public CommonLoops<C> {
 public:
  using Base = CommonLoops<C>;
  static constexpr u32 kLinkLines = 3 * kOwnMultiples * Base::kElementLines;
  static constexpr u32 kTableLines = 2 * kOwnMultiples * Base::kElementLines;
  static constexpr u32 kSumLines = 4 * Base::kElementLines;

  // A scalar, or its halves by the GLV method.
  struct Parts {
    typename Base::Odd part[C::kHasGlv ? 2 : 1];
  };

  // Leaves the odd multiples of finite points in `links`, and gives the z that must be inverted.
  virtual void chain(const Setting<C>& setting, const Pack<const typename C::Point>& points,
                     Line* links, const Pack<typename C::Element>& last_z) const = 0;

  // Each scalar times its point. The order must not be short. `table` is working space.
  virtual void multiply(const Setting<C>& setting, const Line* links,
                        const Pack<const typename C::Element>& inverses,
                        const Pack<const Parts>& scalars, Line* table,
                        const Pack<typename C::Sum>& sums) const = 0;

  // Takes what multiply() does, and adds the term of each window to that window's kSumLines in
  // `totals`, or sets them if `is_first`. The additions are complete.
  virtual void add_windows(const Setting<C>& setting, const Line* links,
                           const Pack<const typename C::Element>& inverses,
                           const Pack<const typename Base::Odd>& scalars, Line* table, Line* totals,
                           bool is_first) const = 0;

  // Of one of those windows.
  virtual void store_sums(const Setting<C>& setting, const Line* total,
                          const Pack<typename C::Sum>& sums) const = 0;

  // On a tuned curve, each scalar times the point of a comb that has the shape kSecretComb.
  virtual void multiply_comb(const Setting<C>& setting, const Pack<const typename C::Point>& combs,
                             const Pack<const typename Base::Odd>& scalars, Line* table,
                             const Pack<typename C::Sum>& sums) const = 0;

 protected:
  ~WeierstrassLoops() = default;
};

// On these curves add_entries() takes no `starts`, and its last addition is complete.
template <class C>
class EdwardsLoops : public CommonLoops<C> {
 public:
  using Element = typename C::Element;
  using Link = ChainLink<Element>;

  // As chain_odd_multiples() of curve/edwards_multiply.hpp, with a pack for each link.
  virtual void chain(const Setting<C>& setting, const Pack<const typename C::Point>& points,
                     const Pack<Link>* links, const Pack<Element>& products) const = 0;

  // Each scalar times its point, from those links and the inverse of their product.
  virtual void multiply(const Setting<C>& setting, const Pack<Link>* links,
                        const Pack<const Element>& inverses,
                        const Pack<const OddScalar<typename C::Int>>& scalars,
                        const Pack<typename C::Sum>& sums) const = 0;

  // The ladder of the Montgomery curve. `above` has u at first.
  virtual void climb(const Setting<C>& setting, const Pack<const typename C::Int>& keys,
                     const Pack<Element>& above, const Pack<Element>& below) const = 0;

 protected:
  ~EdwardsLoops() = default;
};

template <class Family>
struct HashShape {
  using State = HashState<typename Family::Word>;
  static constexpr u32 kBlockBytes = sizeof(HashBlock<typename Family::Word>);
  static constexpr u32 kPacks = sizeof(typename Family::Word) == 4 ? 2 : 1;
};

template <>
struct HashShape<Keccak256> {
  using State = KeccakState;
  static constexpr u32 kBlockBytes = Keccak256::kRate, kPacks = 1;
};

// For Sha2, Sm3 or Keccak256. A lane has room for two rows whose words have 32 bits.
template <class Family>
class HashLoops : public HashShape<Family> {
 public:
  static constexpr u32 kRows = HashShape<Family>::kPacks * kLanes;

  // Each state of kPacks packs takes a block, as the bytes of a message.
  virtual void absorb(const Pack<typename HashShape<Family>::State>* states,
                      const Pack<const u8>* blocks) const = 0;

 protected:
  ~HashLoops() = default;
};

template <class C>
concept IsWeierstrass = requires { C::kHasGlv; };

template <class C>
using Loops = std::conditional_t<IsWeierstrass<C>, WeierstrassLoops<C>, EdwardsLoops<C>>;

// Those that the library has, set while it is loaded.
template <class Interface, bool kIsModel>
inline constinit const Interface* compiled = nullptr;

// Those that cpu_features asks for, or null.
template <class Interface>
const Interface* chosen() {
  if (cpu_features.ifma_model) return compiled<Interface, true>;
  return cpu_features.ifma ? compiled<Interface, false> : nullptr;
}

// Adds the loops of that type to the library. It gives true, so that a static initializer can call
// it, and it only stores an address, so that any processor can run it.
template <class Implementation>
EC_INLINE bool add_loops() {
  static constexpr Implementation kLoops;
  compiled<typename Implementation::Interface, Implementation::Vector::kIsModel> = &kLoops;
  return true;
}

}  // namespace ecbatch::lanes
