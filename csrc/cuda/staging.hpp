// How a job is cut into chunks, and how a chunk's columns are laid out for the copy to the GPU.
#pragma once

#include <array>
#include <mutex>
#include <span>
#include <vector>

#include "cuda/runner.hpp"

namespace ecbatch::cuda {

struct RowRange {
  u64 first = 0;
  u32 count = 0;
};

// The rows of a chunk that are left to the host: see host_rows.hpp. The GPU takes them as bad rows,
// and reads only the start of their messages.
struct LongRows {
  u64 most_on_gpu = ~u64{0};  // bytes of a cell
  std::vector<u64> rows;      // those with a longer one
  double core_seconds = 0;    // that they take
};

// Hands out consecutive ranges that fit a staging buffer. A row with a long cell goes alone.
class ChunkPlan {
 public:
  // `wave` is the number of rows that fill the GPU once.
  ChunkPlan(const Job& job, RowSpans spans, u64 most_rows, u64 wave);

  // An empty range when there are no more.
  RowRange next();

  // These two are for before the first range is taken.
  u64 copied_bytes() const;

  // By an estimate of the number of chunks and of the bytes to copy.
  u32 useful_threads() const;

 private:
  // Up to the first that has a long cell.
  u64 rows_that_fit(u64 first, u64 most) const;

  const Job& job_;
  RowSpans left_;
  u64 fixed_row_bytes_ = 1;
  u64 room_;
  u64 rows_a_chunk_;
  std::mutex mutex_;
};

// Clearing the caller's statuses takes as long as the lightest kernels, so it waits for a bad row.
class Statuses {
 public:
  explicit Statuses(const Job& job) : job_(job) {}

  // Before any is written.
  void note_bad_row();

  // Once the threads have ended.
  bool any_bad() const { return any_bad_; }

 private:
  const Job& job_;
  std::mutex mutex_;
  bool any_bad_ = false;
};

// A chunk in GPU memory is [result | status | operands], without the columns that the caller has
// there already. The last two go up and the first two come down, through the same pinned bytes. A
// byte after the statuses tells whether any is set. An operand that has a target is rewritten in
// place, and comes down behind them.
class StagedChunk {
 public:
  StagedChunk(const Job& job, RowRange range, const LongRows& long_rows);

  std::size_t status_bytes() const { return status_bytes_; }
  std::size_t up_bytes() const { return up_bytes_; }
  std::size_t down_bytes() const { return result_bytes_ + rows_ + 1; }
  std::size_t pinned_bytes() const {
    return std::max(up_bytes_, result_bytes_ + status_bytes_ + rewritten_bytes_);
  }
  std::size_t gpu_bytes() const { return result_bytes_ + up_bytes_; }

  // Whether some rows are bad from the start.
  bool sends_statuses() const { return statuses_preset_ || !long_rows_.rows.empty(); }

  // Fills `pinned` with what goes up.
  void pack(u8* pinned) const;

  // The batch, once that has been copied to its statuses.
  Batch batch_at(u8* gpu) const;

  // Takes the results and statuses from a copy of the first down_bytes() on the GPU. The statuses
  // are read only if the byte after them is set.
  void unpack(u8* pinned, Statuses& statuses) const;

  std::span<u8> room_for_rewritten(u8* pinned) const {
    return {pinned + result_bytes_ + status_bytes_, rewritten_bytes_};
  }

  // Takes that operand's column from batch_at().
  const u8* first_rewritten_byte(const Column& column) const;

  // Takes it, or its piece at byte `start`, from that room to its target.
  void unpack_rewritten(u8* pinned, u64 start) const;

  // Whether an operand is a long cell that goes on at byte `start`.
  bool has_piece(u8 position, u64 start) const { return host_.in[position][0].size > start; }

  // Puts it where the first piece was.
  std::span<const u8> pack_piece(u8 position, u64 start, u8* pinned) const;

  // All that was an operand or a result.
  void wipe_values(u8* pinned) const;

 private:
  Batch host_;
  PartialSums* partials_;
  bool statuses_preset_;
  const LongRows& long_rows_;
  u64 first_;
  u32 rows_;
  std::size_t result_bytes_;
  std::size_t status_bytes_;
  std::size_t up_bytes_;
  std::size_t rewritten_bytes_ = 0;
  std::array<std::size_t, Batch::kColumns> starts_{};
};

}  // namespace ecbatch::cuda
