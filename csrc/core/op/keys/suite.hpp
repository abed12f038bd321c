// The definitions of the steps in census.hpp.
#pragma once

#include "core/op/keys/atomics.hpp"
#include "core/op/keys/census.hpp"

namespace ecbatch {

// The slots that a key may be in.
struct Probe {
  KeySlot* first;
  u32 tag;

  EC_INLINE Probe(const SharedKeys& keys, const Cell& key) {
    const u64 hash = key_hash(key, keys.seed);
    first = keys.slots + ((hash >> 32) * keys.first_slots >> 32);
    tag = u32(hash) | 1;
  }

  // The one with its tag, which may have been free; or null.
  EC_INLINE KeySlot* claim() const {
    EC_ROLLED for (KeySlot* slot = first; slot != first + KeySlot::kProbes; ++slot) {
      if (shared_claim(&slot->tag, tag) == tag) return slot;
    }
    return nullptr;
  }

  // The value of the one with its tag, or zero.
  EC_INLINE u32 value() const {
    EC_ROLLED for (u32 i = 0; i < KeySlot::kProbes && first[i].tag != 0; ++i) {
      if (first[i].tag == tag) return first[i].value;
    }
    return 0;
  }
};

// The copies of the numbered keys, without statuses.
EC_INLINE Column copies_of(const SharedKeys& keys) {
  return {.data = keys.bytes,
          .offsets = reinterpret_cast<const i64*>(keys.spans),
          .step = keys.limbs ? 4 : 1,
          .limbs = keys.limbs,
          .present = true,
          .offset_step = 2};
}

// Whether this is the row at which the slot's key is found to repeat. Rows would queue for the
// count of a frequent key, so beyond some number only a sample of them adds to it.
EC_INLINE bool count_row(KeySlot& slot, u64 random) {
  constexpr u32 kExactRows = 512, kSampling = 32;
  if (shared_load(&slot.value) < kExactRows) {
    return take_number(&slot.value) + 1 == SharedKeys::kFewestRows;
  }
  if (random % kSampling == 0) shared_add(&slot.value, kSampling);
  return false;
}

EC_INLINE void number_key(const SharedKeys& keys, const Cell& key, const KeySlot* slot) {
  const u32 number = take_number(keys.numbered);
  if (number >= keys.most_keys) return;
  const i64 start = i64(number) * keys.room;
  keys.spans[number] = {start, start + i64(key.size)};
  keys.slot_of[number] = u32(slot - keys.slots);
  const Cell copy = copies_of(keys)[number];
  u32 at = 0;
  EC_ROLLED for (; at + 4 <= key.size; at += 4) {
    copy.set_integer(at, Uint<u32, 1>{{key_word(key, at / 4)}});
  }
  EC_ROLLED for (; at < key.size; ++at) copy.set_byte(at, key.byte(at));
}

// KeyedRows::kRare unless the key is, byte for byte, one that has a comb.
EC_INLINE u32 number_of(const SharedKeys& keys, const Cell& key) {
  if (key.size > keys.room) return KeyedRows::kRare;
  const u32 value = Probe(keys, key).value();
  if ((value & KeySlot::kHasComb) == 0) return KeyedRows::kRare;
  const u32 number = value & ~KeySlot::kHasComb;
  return is_same_key(key, copies_of(keys)[number]) ? number : KeyedRows::kRare;
}

EC_INLINE u32 rank_of(const SharedKeys& keys, u32 number) {
  return number == KeyedRows::kRare ? 0 : keys.combs[number].rank;
}

template <class R>
void Census<R>::count(R& run, const Batch& batch) {
  const SharedKeys keys = *batch.keys;
  const Column column = batch.in[0];
  const u64 first = run.first_row();
  run.each(EC_STAGE(u32 row) {
    const Cell key = column[row];
    if (key.size > keys.room) return;
    KeySlot* const slot = Probe(keys, key).claim();
    if (slot != nullptr && count_row(*slot, scrambled(keys.seed + first + row))) {
      number_key(keys, key, slot);
    }
  });
}

template <class R>
void Census<R>::total(R& run, const Batch& batch) {
  const u32* const numbered = batch.keys->numbered;
  const Column out = batch.out;
  run.each(EC_STAGE(u32 row) { *reinterpret_cast<u32*>(out[row].data) = *numbered; });
}

template <class R>
void Census<R>::tally(R& run, const Batch& batch) {
  const SharedKeys keys = *batch.keys;
  const Column out = batch.out;
  const u64 first = run.first_row();
  run.each(EC_STAGE(u32 row) {
    *reinterpret_cast<u32*>(out[row].data) = keys.slots[keys.slot_of[first + row]].value;
  });
}

template <class R>
Column Census<R>::numbered_keys(R& run, const Batch& batch) {
  Column column = copies_of(*batch.keys).from_row(batch.keys->first_key + run.first_row());
  column.status = batch.out.status;
  return column;
}

template <class R>
void Census<R>::adopt_combs(R& run, const Batch& batch) {
  const SharedKeys keys = *batch.keys;
  const Column combs = batch.in[0];
  const u64 first = keys.first_key + run.first_row();
  run.each(EC_STAGE(u32 row) {
    const auto number = u32(first + row);
    const Comb comb = *reinterpret_cast<const Comb*>(combs[row].data);
    keys.combs[number] = comb;
    if (comb.rank != 0 && combs.is_good(row)) {
      keys.slots[keys.slot_of[number]].value = KeySlot::kHasComb | number;
    }
  });
}

// A counting sort.
template <class R>
KeyedRows Census<R>::look_up(R& run, const Batch& batch) {
  const SharedKeys keys = *batch.keys;
  const Column column = batch.in[0];
  const auto key_of = run.template scratch<u32>(), place_of = run.template scratch<u32>();
  const auto row_at = run.template scratch<u32>();
  auto* const spans = static_cast<Span*>(run.template scratch<Span>().data());
  auto* const statuses = static_cast<u8*>(run.template scratch<u32>().data());
  auto* const counts = static_cast<u32*>(
      run.with_rows(1, [&] { return run.template scratch<u32>(Comb::kRanks); }).data());

  run.each(EC_STAGE(u32 row) {
    if (row != 0) return;
    EC_UNROLL for (u32 rank = 0; rank < Comb::kRanks; ++rank) counts[rank] = 0;
  });
  run.each(EC_STAGE(u32 row) {
    const u32 number = number_of(keys, column[row]);
    key_of.put(row, number);
    place_of.put(row, take_number(counts + rank_of(keys, number)));
  });
  run.each(EC_STAGE(u32 row) {
    const u32 rank = rank_of(keys, key_of.get(row));
    u32 place = place_of.get(row);
    EC_ROLLED for (u32 lower = 0; lower < rank; ++lower) place += counts[lower];
    place_of.put(row, place);
    row_at.put(place, row);
    if (rank != 0) return;
    const Cell key = column[row];
    spans[place] = {key.data - column.data, key.data - column.data + i64(key.size)};
    statuses[place] = 0;
  });

  Column rare_keys = column;
  rare_keys.offsets = reinterpret_cast<const i64*>(spans);
  rare_keys.offset_step = 2;
  rare_keys.status = statuses;
  return {key_of, place_of, row_at, run.fetch(counts), rare_keys};
}

template <class R>
void Census<R>::blame_rare(R& run, const KeyedRows& rows, const Column& keys) {
  const auto row_at = rows.row_at;
  const u8* const found = rows.rare_keys.status;
  u8* const status = keys.status;
  const u32 rare = rows.rare;
  run.each(EC_STAGE(u32 place) {
    if (place < rare && status[row_at.get(place)] == 0) status[row_at.get(place)] = found[place];
  });
}

}  // namespace ecbatch
