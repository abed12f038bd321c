// What an operation is given, and what it may ask of a runner.
//
// An operation is a function template over a runner R. It splits its work into stages, each a
// function of a row's number, which the runner applies to all rows before the next stage starts.
//
//   R::Word                          the word type of all integers
//   R::kSecretWindow, kPublicWindow  the window sizes of its fixed-base tables
//   R::select(table, first, index)   entry first + index of a table, without revealing the index
//   run.first_row()                  the position of row 0 in the whole call
//   run.scratch<T>(items)            room for `items` values a row
//   run.each(stage)                  stage(row)
//   run.each_selecting(stage)        the same for a stage that calls R::select. It must do so on
//                                    every path, and several threads may run it for one row
//   R::RowTable<T, N>                N values of one row, with put(i, value) and select(i), which
//                                    does not reveal i
//   run.each_with_table<Table>(stage)  stage(row, table)
//   run.invert(field, values)        inverts a value of each row; zero stays zero
//   run.stream(column, f)            f(column, start, count) for successive pieces of long cells
//   run.table(key, count, bytes, f)  cached memory that f(run, memory) fills, as `count` rows
//
// A runner first calls the operation with no rows, to learn how much scratch it takes. So which
// stages run must depend on the options alone.
#pragma once

#include <array>

#include "core/op/column.hpp"
#include "core/op/scratch.hpp"

// Begins a stage. It copies what it uses, since it may become the parameter of a kernel.
#ifdef __CUDACC__
#define EC_STAGE [=] __device__
#else
#define EC_STAGE [=]
#endif

namespace ecbatch {

enum class HashName : u8 { kSha224, kSha256, kSha384, kSha512, kSm3 };

struct Options {
  HashName hash = HashName::kSha256;
  bool vartime = false;
  bool deterministic = false;
  bool low_s = false;
  bool der = false;
  u32 attempt = 0;   // how often these rows have asked for a retry
  u32 function = 0;  // which of several an operation computes
};

struct Batch {
  // The last operand of every operation is 32 random bytes. As a column they are wiped like any
  // other, which a kernel's parameters could not be.
  static constexpr std::size_t kSeed = 4;
  static constexpr std::size_t kOperands = kSeed + 1;

  std::array<Column, kOperands> in;
  Column out;
  Options options;

  Batch from_row(u64 first) const {
    Batch rest = *this;
    for (Column& column : rest.in) column = column.from_row(first);
    rest.out = out.from_row(first);
    return rest;
  }
};

template <class R>
using Operation = void (*)(R&, const Batch&);

// A bad row is computed from stand-in values, and what comes of that must not be released.
template <class R>
void perform(R& run, Operation<R> operation, const Batch& batch) {
  operation(run, batch);
  const Column out = batch.out;
  if (!out.present) return;
  run.each(EC_STAGE(u32 row) {
    if (!out.is_good(row)) out[row].fill(0xff);
  });
}

}  // namespace ecbatch
