// Queues the stages of an operation as kernels over a chunk of rows in GPU memory.
// core/op/batch.hpp describes what a runner provides; kernels.cuh has the parts that need nvcc.
#pragma once

#include "cuda/resources.hpp"
#include "runtime/chunk.hpp"
#include "runtime/tables.hpp"

namespace ecbatch::cuda {

constexpr u32 kBlock = 128;

// The rows of a chunk's scratch: whole blocks, so that every column of it is aligned.
constexpr u32 capacity_for(u32 rows) { return (rows + kBlock - 1) / kBlock * kBlock; }

class Runner : public Chunk {
 public:
  using Word = u32;
  static constexpr int kSecretWindow = 8;
  static constexpr int kPublicWindow = 16;

  // Replaces a long cell on the GPU with its next piece, once the stream is idle, and tells whether
  // there was one.
  using NextPiece = std::function<bool(Column&)>;

  template <class T, u32 kCount>
  class RowTable;

  template <class T>
  EC_INLINE static T select(const Scratch<T>& table, u32 first, u32 index);

  Runner(const Chunk& chunk, CallTables& tables, cudaStream_t stream, NextPiece next_piece = {})
      : Chunk(chunk), tables_(tables), stream_(stream), next_piece_(std::move(next_piece)) {}

  // perform() of core/op/batch.hpp, for callers that nvcc does not compile.
  void perform(Operation<Runner> operation, const Batch& batch);

  template <class Stage>
  void each(const Stage& stage);

  template <class Stage>
  void each_selecting(const Stage& stage);

  template <class Table, class Stage>
  void each_with_table(const Stage& stage);

  template <class F>
  void invert(const F& field, Scratch<typename F::Element> values);

  template <class Absorb>
  void stream(Column column, Absorb absorb) {
    absorb(column, 0, ~u64{0});
    while (next_piece_ && next_piece_(column)) absorb(column, 0, ~u64{0});
  }

  template <class Build>
  void* table(const std::string& key, u32 count, std::size_t bytes, Build build) {
    return tables_.get(key, [&] { return build_table(count, bytes, build); });
  }

 private:
  TableMemory build_table(u32 count, std::size_t bytes,
                          const std::function<void(Runner&, void*)>& build);

  template <class... Parameters, class... Arguments>
  void launch(void (*kernel)(Parameters...), u32 blocks, u32 threads, u32 shared_bytes,
              const Arguments&... arguments);

  CallTables& tables_;
  cudaStream_t stream_;
  NextPiece next_piece_;
};

// Throws unless the build has code that the current GPU can run.
void check_kernels_load();

}  // namespace ecbatch::cuda
