// Runs the stages of an operation over a tile of rows on one thread. core/op/batch.hpp describes
// what a runner provides.
#pragma once

#include <algorithm>

#include "core/field/field.hpp"
#include "core/op/column.hpp"
#include "cpu/scan.hpp"
#include "runtime/chunk.hpp"
#include "runtime/memory.hpp"
#include "runtime/tables.hpp"
#include "runtime/team.hpp"

namespace ecbatch::cpu {

template <class W, int kSecretBits>
class HostRunner : public Chunk {
 public:
  using Word = W;
  static constexpr int kSecretWindow = kSecretBits;
  static constexpr int kPublicWindow = 8;

  template <class T, u32 kCount>
  class RowTable {
   public:
    void put(u32 index, const T& value) { entries_[index] = value; }
    T select(u32 index) const { return scan<kCount>(entries_, index); }

   private:
    T entries_[kCount];
  };

  template <class T>
  static T select(const Scratch<T>& table, u32 first, u32 index) {
    return scan<1U << (kSecretWindow - 1)>(&table.get(first), index);
  }

  HostRunner(const Chunk& chunk, CallTables& tables, Team& team)
      : Chunk(chunk), tables_(tables), team_(team) {}

  template <class Stage>
  void each(const Stage& stage) {
    for (u32 row = 0; row < rows(); ++row) stage(row);
  }

  template <class Stage>
  void each_selecting(const Stage& stage) {
    each(stage);
  }

  template <class Table, class Stage>
  void each_with_table(const Stage& stage) {
    Table table;
    each([&](u32 row) { stage(row, table); });
  }

  template <class F>
  void invert(const F& field, Scratch<typename F::Element> values) {
    const auto products = scratch<typename F::Element>();
    if (rows() == 0) return;
    invert_together(field, values, products, 0, rows(), 1,
                    [&](const auto& product) { return field.inv(product); });
  }

  template <class Absorb>
  void stream(const Column& column, Absorb absorb) {
    // A tile of such pieces takes a tenth of a second or less.
    constexpr u64 kPiece = u64{64} << 10;
    u64 longest = 0;
    each([&](u32 row) { longest = std::max(longest, column[row].size); });
    for (u64 start = 0; start < longest; start += kPiece) {
      team_.checkpoint();
      absorb(column, start, kPiece);
    }
  }

  template <class Build>
  void* table(const std::string& key, u32 count, std::size_t bytes, Build build) {
    return tables_.get(key, [&] {
      HostRunner dry({}, tables_, team_);
      build(dry, nullptr);
      const SecretBytes workspace(dry.scratch_bytes() * count);
      const std::shared_ptr<u8[]> memory(new u8[bytes]);
      HostRunner builder({0, count, count, workspace.data()}, tables_, team_);
      build(builder, memory.get());
      return TableMemory(memory, memory.get());
    });
  }

 private:
  CallTables& tables_;
  Team& team_;
};

using Runner = HostRunner<u64, 6>;

// The GPU's words and its window for secrets, for testing its arithmetic where there is no GPU.
using ModelRunner = HostRunner<u32, 8>;

}  // namespace ecbatch::cpu
