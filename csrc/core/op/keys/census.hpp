// Steps that count the public keys of a column, and find each row's key among those that have a
// comb. They serve every curve, so they are compiled once, from suite.hpp.
#pragma once

#include "core/op/runner/batch.hpp"

namespace ecbatch {

// A chunk's rows in the order of their combs' ranks. The rare ones come first: those whose key has
// no comb, or is bad.
struct KeyedRows {
  static constexpr u32 kRare = ~0U;

  Scratch<u32> key_of;    // by row: the key's number, or kRare
  Scratch<u32> place_of;  // by row
  Scratch<u32> row_at;    // by place
  u32 rare;               // how many are
  Column rare_keys;       // by place, with statuses of their own
};

template <class R>
struct Census {
  // The tasks of those names.
  static void count(R& run, const Batch& batch);
  static void total(R& run, const Batch& batch);
  static void tally(R& run, const Batch& batch);

  // For KeyTask::kTeeth: the rows' keys, and then, once they are read, their combs.
  static Column numbered_keys(R& run, const Batch& batch);
  static void adopt_combs(R& run, const Batch& batch);

  // Of the first operand.
  static KeyedRows look_up(R& run, const Batch& batch);

  // Gives each rare row the status that reading its key gave.
  static void blame_rare(R& run, const KeyedRows& rows, const Column& keys);
};

}  // namespace ecbatch
