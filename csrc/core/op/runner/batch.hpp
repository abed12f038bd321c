// What an operation is given, and what it may ask of a runner.
//
// An operation is a function template over a runner R. It splits its work into stages, each a
// function of a row's number, which the runner applies to all rows before the next stage starts.
//
//   R::Word                          the word type of all integers
//   R::Windows                       the even window sizes of its tables for a fixed base:
//                                    for_secrets(bytes of a point) and for_public(the same)
//   R::kInLockstep                   whether rows share their instructions, as on a GPU
//   R::kHasLanes                     if it is there and set, steps may take eight rows at a time:
//                                    see steps/packs.hpp. run.will_use_stack(bytes) then has
//                                    deeper frames wiped
//   R::rows_worth_table(entries)     how many multiplications of one point pay for its table
//   run.has_fast_doubles()           whether the device multiplies doubles as fast as words
//   run.first_row()                  the position of row 0 in the whole call
//   run.scratch<T>(items)            room for `items` values a row
//   run.each(stage)                  stage(row)
//   run.most_rows()                  a bound on run.rows(), for which there is scratch
//   run.room<T>(count, items)        room for so many rows of values, and
//   run.each_of(count, stage)        stage(i) for so many, where the work is not a thread a row
//   run.each_group(stage)            stage(group), for groups of rows that one thread takes in turn
//   run.group_scratch<T>()           room for a value a group
//   run.invert_groups(field, values, products)  inverts that value; `products` is working space
//   run.on_first_rows(count, step)   step(), on the first rows only
//   run.with_rows(count, step)       the same, and the scratch that it takes has only those rows.
//                                    With one, that gives its value to every row
//   R::Window<T>{entries}            a window of a secret table, with select(i), which does not
//                                    reveal i. Making one ends the use of the one before
//   run.each_selecting<T>(stage), each_group_selecting(stage)  for stages that make them. They must
//                                    do so on every path, and several threads may run one row
//   R::RowTable<T, N>                N values of one row, with put(i, value) and select(i); unless
//                                    kInLockstep, also get_vartime(i)
//   run.each_with_table<Table>(stage)  stage(row, table)
//   run.stream(column, f)            f(column, start, count) for successive pieces of long cells,
//                                    of which there always is a first. Only the last pass over a
//                                    column may write to its target
//   run.table(request, f)            cached memory that f(run, memory, source) fills; see
//                                    TableRequest
//   run.fetch(word)                  the value that earlier stages left in a word of scratch. It
//                                    waits for them
//
// A runner first calls the operation with no rows, to learn how much scratch it takes. So no
// number of rows may choose stages that take more than that pass does. Only a sum's scratch may
// depend on run.most_rows() in any way but in proportion.
#pragma once

#include <array>
#include <string>
#include <string_view>
#include <vector>

#include "core/op/runner/column.hpp"
#include "core/op/runner/scratch.hpp"
#include "core/op/runner/shared_keys.hpp"

// Begins a stage. It copies what it uses, since it may become the parameter of a kernel.
#ifdef __CUDACC__
#define EC_STAGE [=] __device__
#else
#define EC_STAGE [=]
#endif

namespace ecbatch {

enum class HashName : u8 { kSha224, kSha256, kSha384, kSha512, kSm3, kKeccak256 };

// What the long loops compute on, in a field that has two forms.
enum class FieldForm : u8 { kFastest, kIntegers, kDoubles };

// When SM9 builds the table of a single operand, and when keys that repeat get combs. The self-test
// and the checks choose the others.
enum class TableUse : u8 { kOnceWorthwhile, kAtOnce, kNever };

struct Options {
  HashName hash = HashName::kSha256;
  bool vartime = false;
  bool affine = false;  // multiply by batched affine additions
  bool deterministic = false;
  bool low_s = false;
  bool der = false;
  bool prehash = false;
  bool initiator = false;  // of a key exchange
  u8 hid = 0;              // what an SM9 identity's key is for
  FieldForm form = FieldForm::kFastest;
  TableUse tables = TableUse::kOnceWorthwhile;
  u32 attempt = 0;  // how often these rows have asked for a retry
  // The most rows that a batch verification checks together. The back end sets it. The self-test
  // and the checks do so themselves, and then all rows are checked in sets, however few they are.
  u32 set_rows = 0;
};

struct TableRequest {
  std::string key;
  u32 rows;  // that the builder runs on
  std::size_t bytes;
  u64 worth_rows;  // there is no table until the calls that asked for it have had so many rows
  // What the builder's stages may read, as a column of one row. Unlike their parameters, it is
  // wiped.
  Cell source{};
};

struct Domain;

struct Batch {
  // The most that an operation may take. A status must have room for the position of each, and
  // cuda/staging.cpp for a piece of each.
  static constexpr std::size_t kMostOperands = 7;
  static_assert(kMostOperands <= 1 << (8 - kCauseBits));

  // The column after the operands has 32 random bytes. As a column they are wiped like any other,
  // which a kernel's parameters could not be.
  static constexpr std::size_t kSeed = kMostOperands;
  static constexpr std::size_t kColumns = kSeed + 1;
  // The operand that may have a target.
  static constexpr std::size_t kRewritten = 1;

  std::array<Column, kColumns> in;
  Column out;
  // If not zero, `out` has so many partial sums of the runner's rows, and no result for each.
  u32 sums = 0;
  Options options;
  const Domain* domain = nullptr;    // in host memory, for the suites of AnyParameters
  const SharedKeys* keys = nullptr;  // in host memory, if some of the first operand's have combs
  // The values of single operands in host memory, for the operation itself to read; others are
  // empty.
  std::array<Cell, kColumns> singles{};

  Batch from_row(u64 first) const {
    Batch rest = *this;
    for (Column& column : rest.in) column = column.from_row(first);
    rest.out = out.from_row(first);
    return rest;
  }
};

template <class R, class C>
constexpr int kSecretWindow = R::Windows::for_secrets(sizeof(typename C::Point));
template <class R, class C>
constexpr int kPublicWindow = R::Windows::for_public(sizeof(typename C::Point));

template <class R>
using Operation = void (*)(R&, const Batch&);

// For an operation whose first operand is public keys that it multiplies.
template <class R>
struct KeySharing {
  KeyTraits (*traits)(const Batch&) = nullptr;
  Operation<R> perform = nullptr;  // a KeyTask
};

template <class R>
struct NamedOperation {
  std::string_view name;
  Operation<R> operation;
  KeySharing<R> sharing{};
  // For a verification: checks sets of rows, and gives Cause::kRetry to those of a set that fails.
  Operation<R> check_sets = nullptr;
};

template <class R>
using OperationTable = std::vector<NamedOperation<R>>;

// Runs the operation, and then overwrites the result of each bad row with 0xff. A bad row is
// computed from stand-in values, and what comes of that must not be released.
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
