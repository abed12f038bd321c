// Runs the stages of an operation over a tile of rows on one thread. core/op/runner/batch.hpp
// describes what a runner provides.
#pragma once

#include <algorithm>

#include "core/field/field.hpp"
#include "core/op/runner/column.hpp"
#include "cpu/scan.hpp"
#include "runtime/chunk.hpp"
#include "runtime/memory.hpp"
#include "runtime/tables.hpp"
#include "runtime/team.hpp"
#include "runtime/windows.hpp"

namespace ecbatch::cpu {

template <class W, class ItsWindows, bool kLikeGpu>
class HostRunner : public Chunk {
 public:
  using Word = W;
  using Windows = ItsWindows;
  static constexpr bool kInLockstep = kLikeGpu;
  static constexpr bool kHasLanes = !kLikeGpu && sizeof(Word) == 8;

  // An entry takes about as long to build as a row without the table takes for two bits.
  static constexpr u64 rows_worth_table(u32 entries) { return entries / 128; }

  static constexpr bool has_fast_doubles() { return false; }

  template <class T, u32 kCount>
  class RowTable {
   public:
    void put(u32 index, const T& value) { entries_[index] = value; }
    T select(u32 index) const { return scan<kCount>(entries_, index); }
    const T& get_vartime(u32 index) const { return entries_[index]; }

   private:
    T entries_[kCount];
  };

  template <class T>
  struct Window {
    const T* entries;

    T select(u32 index) const {
      return scan<1U << (Windows::for_secrets(sizeof(T)) - 1)>(entries, index);
    }
  };

  HostRunner(const Chunk& chunk, CallTables& tables, Team& team)
      : Chunk(chunk), tables_(tables), team_(team) {}

  HostRunner(const HostRunner&) = delete;
  ~HostRunner() {
    if (stack_bytes_ != 0) wipe_stack(stack_bytes_);
  }

  // So much of the stack is wiped once these rows are done.
  void will_use_stack(std::size_t bytes) {
    if (rows() != 0) stack_bytes_ = std::max(stack_bytes_, bytes);
  }

  template <class Stage>
  void each(const Stage& stage) {
    for (u32 row = 0; row < rows(); ++row) stage(row);
  }

  // A sum has long tiles, so Ctrl-C is heard within them.
  template <class Stage>
  void each_of(u32 count, const Stage& stage) {
    for (u32 i = 0; i < count && rows() != 0; ++i) {
      if (i % 256 == 255) team_.checkpoint();
      stage(i);
    }
  }

  template <class T, class Stage>
  void each_selecting(const Stage& stage) {
    each(stage);
  }

  template <class Stage>
  void each_group(const Stage& stage) {
    for (u32 group = 0; group < kGroups; ++group) stage(RowGroup{group, kGroups, rows()});
  }

  template <class Stage>
  void each_group_selecting(const Stage& stage) {
    each_group(stage);
  }

  template <class Table, class Stage>
  void each_with_table(const Stage& stage) {
    Table table;
    each([&](u32 row) { stage(row, table); });
  }

  template <class T>
  Scratch<T> group_scratch() {
    return take<T>(kGroups);
  }

  template <class F, class Values>
  void invert_groups(const F& field, Values values, Values /*products*/) {
    for (u32 group = 0; group < std::min(kGroups, rows()); ++group) {
      values.put(group, field.inv(values.get(group)));
    }
  }

  template <class Absorb>
  void stream(const Column& column, Absorb absorb) {
    // A tile of such pieces takes a tenth of a second or less.
    constexpr u64 kPiece = u64{16} << 10;
    u64 longest = 1;
    each([&](u32 row) { longest = std::max(longest, column[row].size); });
    for (u64 start = 0; start < longest; start += kPiece) {
      team_.checkpoint();
      absorb(column, start, kPiece);
    }
  }

  u32 fetch(const u32* word) const { return rows() == 0 ? 0 : *word; }

  template <class Build>
  void* table(const TableRequest& request, Build build) {
    return tables_.get(request, [&] {
      HostRunner dry(measuring(request.rows), tables_, team_);
      build(dry, nullptr, Column{});
      const SecretBytes workspace(dry.scratch_bytes());
      // A line more, so that no entry has to straddle two.
      const auto memory = std::make_shared<SecretBytes>(request.bytes + 64);
      u8* entries = memory->data() + (0 - reinterpret_cast<std::uintptr_t>(memory->data())) % 64;
      HostRunner builder({0, request.rows, request.rows, workspace.data()}, tables_, team_);
      u8 status = 0;
      build(builder, entries, column_of(request.source, status));
      return TableMemory(memory, entries);
    });
  }

 private:
  static constexpr u32 kGroups = kLikeGpu ? 3 : 1;

  CallTables& tables_;
  Team& team_;
  std::size_t stack_bytes_ = 0;
};

using Runner = HostRunner<u64, CpuWindows, false>;

}  // namespace ecbatch::cpu
