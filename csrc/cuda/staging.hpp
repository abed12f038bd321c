// How a job is cut into chunks, and how a chunk's columns are laid out for the trip to the GPU.
#pragma once

#include <array>
#include <mutex>

#include "runtime/job.hpp"

namespace ecbatch::cuda {

// A longer cell travels in pieces of this size, which one GPU thread hashes in about 50 ms. Only
// messages can be so long: to any other reader the first piece is as much too long as the whole.
constexpr u64 kPieceBytes = u64{1} << 20;

struct RowRange {
  u64 first = 0;
  u32 count = 0;
};

// Hands out consecutive ranges that fit a lane. A row with a long cell goes alone.
class ChunkPlan {
 public:
  // `wave` is the number of rows that fill the GPU once.
  ChunkPlan(const Job& job, u64 most_rows, u64 wave);

  // An empty range when there are no more.
  RowRange next();

  // By an estimate of the number of chunks.
  u32 useful_threads() const;

 private:
  const Job& job_;
  u64 fixed_row_bytes_ = 1;
  u64 room_;
  u64 rows_a_chunk_;
  std::mutex mutex_;
  u64 planned_ = 0;
};

// A chunk in GPU memory is [result | status | operands]. The last two go up and the first two come
// down, each in one copy, through the same pinned bytes.
class StagedChunk {
 public:
  StagedChunk(const Job& job, RowRange range);

  std::size_t result_bytes() const { return result_bytes_; }
  std::size_t up_bytes() const { return up_bytes_; }
  std::size_t down_bytes() const { return result_bytes_ + rows_; }

  // Fills `pinned`, and returns the batch as it will be when that is copied to
  // gpu + result_bytes().
  Batch pack(u8* pinned, u8* gpu) const;

  // Takes the results and statuses from a copy of the first down_bytes() on the GPU.
  void unpack(u8* pinned) const;

  // Whether an operand is a long cell that goes on at byte `start`.
  bool has_piece(u8 position, u64 start) const { return host_.in[position][0].size > start; }

  // Returns the size of the piece.
  u64 pack_piece(u8 position, u64 start, u8* pinned) const;

 private:
  Batch host_;
  u32 rows_;
  std::size_t result_bytes_;
  std::size_t up_bytes_;
  std::array<std::size_t, Batch::kOperands> starts_{};
};

}  // namespace ecbatch::cuda
