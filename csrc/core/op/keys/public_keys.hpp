// Steps that read a column of public keys, of which some may have combs, and that move values
// between all of its rows and the rare ones.
#pragma once

#include <optional>

#include "core/op/keys/census.hpp"

namespace ecbatch {

// A value for each row: its key's, or else the one at its place among the rare rows.
template <class R, class T>
Scratch<T> by_key_or_place(R& run, const KeyedRows& rows, const T* by_key, Scratch<T> by_place) {
  const auto key_of = rows.key_of, place_of = rows.place_of;
  const auto all = run.template scratch<T>();
  run.each(EC_STAGE(u32 row) {
    const u32 key = key_of.get(row);
    all.put(row, key == KeyedRows::kRare ? by_place.get(place_of.get(row)) : by_key[key]);
  });
  return all;
}

// For the rare rows, by place.
template <class R, class T>
Scratch<T> gather_rare(R& run, const KeyedRows& rows, Scratch<T> by_row) {
  const auto row_at = rows.row_at;
  const auto by_place = run.template scratch<T>();
  run.each(EC_STAGE(u32 place) { by_place.put(place, by_row.get(row_at.get(place))); });
  return by_place;
}

// For the rare rows. Either may be a Scratch, or anything else with its get() and put().
template <class R, class Values>
void scatter_rare(R& run, const KeyedRows& rows, Values by_place, Values by_row) {
  const auto row_at = rows.row_at;
  run.each(EC_STAGE(u32 place) { by_row.put(row_at.get(place), by_place.get(place)); });
}

template <class Point>
struct PublicKeys {
  Scratch<Point> read;  // of every row, or if some keys are shared, of the rare rows by place
  const SharedKeys* shared = nullptr;
  std::optional<KeyedRows> rows{};  // if some are

  template <class R>
  Scratch<Point> of_every_row(R& run) const {
    if (!rows) return read;
    return by_key_or_place(run, *rows, static_cast<const Point*>(shared->points), read);
  }
};

// The first operand, by read(column). `is_one` says that it is a single key, and good.
template <class Point, class R, class Read>
PublicKeys<Point> read_public_keys(R& run, const Batch& batch, bool is_one, Read read) {
  const Column& column = batch.in[0];
  if (is_one) return {run.with_rows(1, [&] { return read(column); })};
  if (batch.keys == nullptr) return {read(column)};
  const KeyedRows rows = Census<R>::look_up(run, batch);
  const auto rare = run.on_first_rows(rows.rare, [&] { return read(rows.rare_keys); });
  Census<R>::blame_rare(run, rows, column);
  return {rare, batch.keys, rows};
}

// The combs of a chunk's rows, by place.
template <class C>
class RowCombs {
 public:
  using Int = typename C::Int;
  using Point = typename C::Point;

  // They are in scratch, since a GPU cannot index its registers.
  struct Limbs {
    Scratch<u32> all;
    u32 place;

    EC_INLINE u32 operator()(u32 i) const { return all.get(place, i); }
  };

  template <class R>
  RowCombs(R& run, const PublicKeys<Point>& keys)
      : limbs_(run.template scratch<u32>(kCombLimbs<Int>)),
        key_of_(keys.rows->key_of),
        row_at_(keys.rows->row_at),
        combs_(keys.shared->combs),
        entries_(static_cast<const Point*>(keys.shared->entries)),
        rare_(keys.rows->rare) {}

  EC_INLINE u32 first_place() const { return rare_; }
  EC_INLINE CombShape shape(u32 place) const { return comb(place).shape; }
  EC_INLINE u32 row_at(u32 place) const { return row_at_.get(place); }
  EC_INLINE const Point* entries(u32 place) const { return entries_ + comb(place).first_entry; }

  EC_INLINE CombDigits<Limbs> digits(u32 place, const OddScalar<Int>& k) const {
    const CombShape its_shape = shape(place);
    EC_UNROLL for (u32 i = 0; i < kCombLimbs<Int>; ++i)
        limbs_.put(place, comb_limb(k, its_shape, i), i);
    return {its_shape, {limbs_, place}};
  }

 private:
  EC_INLINE const Comb& comb(u32 place) const { return combs_[key_of_.get(row_at(place))]; }

  Scratch<u32> limbs_, key_of_, row_at_;
  const Comb* combs_;
  const Point* entries_;
  u32 rare_;
};

}  // namespace ecbatch
