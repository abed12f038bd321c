// Multiplication by secret scalars below n in a group G, which is G2 or Gt; for the latter, read
// "power". Both group laws are complete, so no case is exceptional.
#pragma once

#include "core/curve/fixed_base.hpp"
#include "core/op/sm9/values.hpp"

namespace ecbatch::sm9 {

// A row's digits are its items, from the lowest.
EC_INLINE u32 packed(const Digit& digit) {
  return digit.index << 1 | (digit.negative.as<u32>() & 1);
}
EC_INLINE Digit unpacked(u32 word) { return {word >> 1, Mask::from_bit(word & 1)}; }

template <class E>
EC_INLINE void set_signed(const View<E>& out, u32 row, u32 part, const E& value, Mask negative) {
  out[row].set(part,
               out.shape.is_negated_by_inverse(part) ? select(negative, -value, value) : value);
}

// A base that is seen once.

// Splits each scalar by the GLS method, and gives the digits that its four parts share.
template <class R>
Scratch<u32> gls_digits(R& run, Scratch<IntOf<R>> scalars) {
  const auto& gls = constants<R>().gls;
  const auto digits = run.template scratch<u32>(GlsSplit<IntOf<R>>::kDigits);
  run.each(EC_STAGE(u32 row) {
    gls.recode(scalars.get(row),
               [&](u32 i, const Digit& digit) { digits.put(row, packed(digit), i); });
  });
  return digits;
}

template <class E>
struct EightViews {
  View<E> view[8];
};

// Reads all eight.
template <class R>
void select_own(R& run, ViewOf<R> out, EightViews<Fp2Of<R>> table, Scratch<u32> digits, u32 at) {
  run.each(EC_STAGE(u32 row) {
    const Digit digit = unpacked(digits.get(row, at));
    EC_ROLLED for (u32 part = 0; part < out.shape.count; ++part) {
      Fp2Of<R> chosen = table.view[0][row][part];
      EC_UNROLL for (u32 i = 1; i < 8; ++i) {
        chosen = select(Mask::if_zero(i ^ digit.index), table.view[i][row][part], chosen);
      }
      set_signed(out, row, part, chosen, digit.negative);
    }
  });
}

// The base must be in the group. 65 doublings and 75 additions.
template <class G, class R = typename G::Runner>
ValueOf<R> multiple_of(G& group, const ValueOf<R>& base, Scratch<IntOf<R>> scalars) {
  const auto digits = gls_digits(group.run, scalars);
  // In the order of GlsSplit::recode. The sixth power of Frobenius's map negates.
  ValueOf<R> entries[8];
  EightViews<Fp2Of<R>> table;
  {
    const ValueOf<R> pairs[] = {group.add(base, group.frobenius(base, 1)),
                                group.add(base, group.frobenius(base, 7))};
    for (u32 i = 0; i < 8; ++i) {
      entries[i] = group.add(pairs[i & 1], group.frobenius(pairs[i >> 1 & 1], i < 4 ? 2 : 8));
      table.view[i] = entries[i];
    }
  }
  const auto term = [&](u32 at) {
    ValueOf<R> entry = group.fresh();
    select_own(group.run, entry, table, digits, at);
    return entry;
  };
  u32 at = GlsSplit<IntOf<R>>::kDigits - 1;
  ValueOf<R> sum = term(at);
  while (at-- > 0) {
    sum = group.twice(sum);
    sum = group.add(sum, term(at));
  }
  return sum;
}

// A base that has a table. That is as in curve/fixed_base.hpp, but each part of a window's entries
// is a window of its own: it has the size of a point of G1, and is read as one is.

template <class R>
struct Windows {
  static constexpr int kWidth = R::Windows::for_secrets(sizeof(Fp2Of<R>));
  static constexpr u32 kCount = windows_of<kWidth>(IntOf<R>::kBits);
  static constexpr u32 kEach = kEntries<kWidth>;
};

template <class R>
Scratch<u32> windowed(R& run, Scratch<IntOf<R>> scalars) {
  using W = Windows<R>;
  const IntOf<R> n = the_curve<G1Of<R>>().order();
  const auto digits = run.template scratch<u32>(W::kCount);
  run.each(EC_STAGE(u32 row) {
    auto odd = OddScalar<IntOf<R>>::congruent_to(scalars.get(row), n);
    EC_ROLLED for (u32 i = 0; i < W::kCount; ++i) {
      digits.put(row, packed(odd.template take_lowest<W::kWidth>(i == W::kCount - 1)), i);
    }
  });
  return digits;
}

template <class R>
void select_fixed(R& run, ViewOf<R> out, Entry entry, const Fp2Of<R>* table, Scratch<u32> digits,
                  u32 at) {
  using Window = typename R::template Window<Fp2Of<R>>;
  run.template each_selecting<Fp2Of<R>>(EC_STAGE(u32 row) {
    const Digit digit = unpacked(digits.get(row, at));
    EC_ROLLED for (u32 i = 0; i < entry.count; ++i) {
      const Window window{table + (at * entry.count + i) * Windows<R>::kEach};
      set_signed(out, row, entry.part(i), window.select(digit.index), digit.negative);
    }
  });
}

// One addition a window.
template <class G, class R = typename G::Runner>
ValueOf<R> multiple_by_table(G& group, const Fp2Of<R>* table, Scratch<IntOf<R>> scalars) {
  const auto digits = windowed(group.run, scalars);
  ValueOf<R> sum = group.ones(G::kEntry.ones);
  const ValueOf<R> term = group.ones(G::kEntry.ones);
  select_fixed(group.run, sum, G::kEntry, table, digits, 0);
  for (u32 at = 1; at < Windows<R>::kCount; ++at) {
    select_fixed(group.run, term, G::kEntry, table, digits, at);
    sum = group.add_entry(sum, term);
  }
  return group.from_entries(std::move(sum));
}

template <class R>
void store_entries(R& run, Fp2Of<R>* table, Entry entry, ViewOf<R> entries) {
  using W = Windows<R>;
  run.each(EC_STAGE(u32 row) {
    EC_ROLLED for (u32 i = 0; i < entry.count; ++i) {
      const u32 window = row % W::kCount * entry.count + i;
      table[window * W::kEach + row / W::kCount] = entries[row][entry.part(i)];
    }
  });
}

template <class G, class R = typename G::Runner>
TableRequest table_request(std::string key, u64 worth_rows, Cell source = {}) {
  constexpr u32 kRows = Windows<R>::kCount * Windows<R>::kEach;
  return {std::move(key), kRows, kRows * G::kEntry.count * sizeof(Fp2Of<R>), worth_rows, source};
}

// On the rows of that request, from the first row of `base`. Row j kCount + i is entry j of window
// i, and each round doubles the entries that there are.
template <class G, class R = typename G::Runner>
void fill_table(G& group, ValueOf<R> base, void* memory) {
  using W = Windows<R>;
  R& run = group.run;
  const ValueOf<R> entries = group.fresh();
  run.on_first_rows(1, [&] {
    for (u32 i = 0; i < W::kCount; ++i) {
      if (i != 0) base = group.twice(base, W::kWidth);
      copy_rows(run, entries, i, base, 1);
    }
  });
  ValueOf<R> steps;
  for (u32 done = W::kCount; done < W::kCount * W::kEach; done *= 2) {
    run.on_first_rows(W::kCount, [&] { steps = group.twice(done == W::kCount ? entries : steps); });
    run.on_first_rows(done, [&] {
      copy_rows(run, entries, done, group.add(entries, group.copy(steps, W::kCount)), done);
    });
  }
  store_entries(run, static_cast<Fp2Of<R>*>(memory), G::kEntry, group.to_entries(entries));
}

}  // namespace ecbatch::sm9
