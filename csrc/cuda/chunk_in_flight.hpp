// One chunk's way through a staging buffer and an engine: packing, the copy up, the kernels, the
// copy down and unpacking.
#pragma once

#include "cuda/device.hpp"
#include "cuda/runner.hpp"
#include "cuda/staging.hpp"

namespace ecbatch::cuda {

// What the chunks of one call share.
struct Call {
  const Job& job;
  Operation<Runner> operation;
  Device& gpu;
  CallTables& tables;
  Team& team;
  std::function<std::size_t(u32)> scratch_bytes;  // for so many rows, which are whole blocks
  bool spins;  // whether a thread that waits for the GPU keeps its core
  Statuses& statuses;
  bool may_use_small_engines;
  std::atomic<u32> started = 0;  // chunks
};

class ChunkInFlight final : Transfers {
 public:
  ChunkInFlight(Call& call, RowRange range, LongRows long_rows, Pool<StagingBuffer>::Lease buffer);
  ChunkInFlight(const ChunkInFlight&) = delete;
  ChunkInFlight& operator=(const ChunkInFlight&) = delete;

  // However the chunk ended, the staging buffer goes back idle and without secrets.
  ~ChunkInFlight();

  // Queues all that the GPU has to do.
  void start();

  // Waits for it, and delivers the results. Gives the rows that are still to be run.
  LongRows finish();

 private:
  void queue(u8* workspace, Runner& runner);
  void wait_for_event();
  u64 load_piece(Column& column, u64& start) override;
  u32 fetch(const u32* word) override;
  void queue_rewritten(const Column& column);

  Call& call_;
  RowRange range_;
  LongRows long_rows_;
  StagedChunk staged_;
  Pool<StagingBuffer>::Lease buffer_;
  u8* pinned_;
  cudaStream_t stream_ = nullptr;              // while it may have work of this chunk
  std::array<u64, Batch::kColumns> loaded_{};  // the start of each long cell's piece on the GPU
};

}  // namespace ecbatch::cuda
