#include "cuda/chunk_in_flight.hpp"

#include <cstring>

namespace ecbatch::cuda {

ChunkInFlight::ChunkInFlight(Call& call, RowRange range, LongRows long_rows,
                             Pool<StagingBuffer>::Lease buffer)
    : call_(call),
      range_(range),
      long_rows_(std::move(long_rows)),
      staged_(call.job, range, long_rows_),
      buffer_(std::move(buffer)),
      pinned_(buffer_->pinned.reserve(staged_.pinned_bytes())) {}

// The wait fails only if the context is lost, which start() or finish() has then reported.
ChunkInFlight::~ChunkInFlight() {
  if (stream_ != nullptr) cudaStreamSynchronize(stream_);
  if (call_.job.secret) staged_.wipe_values(pinned_);
}

// The engine is given back when all is queued, which for a long message is after all but its last
// piece. Its stream keeps the next chunk off the workspace until this one is done with it.
void ChunkInFlight::start() {
  staged_.pack(pinned_);
  const u32 capacity = capacity_for(range_.count);
  const std::size_t column_bytes = staged_.gpu_bytes();
  const std::size_t bytes = column_bytes + call_.scratch_bytes(capacity);
  const bool is_small = call_.started++ / kEngines % 2 == 1 && bytes <= kSmallEngineBytes &&
                        call_.may_use_small_engines;
  auto engine = (is_small ? call_.gpu.small_engines : call_.gpu.engines).lend(call_.team);
  u8* workspace = engine->workspace.reserve(bytes);
  stream_ = engine->stream.get();
  Runner runner({range_.first, range_.count, capacity, workspace + column_bytes}, call_.tables,
                stream_, call_.gpu.size, this);
  const auto wipe_workspace = [&] {
    if (!call_.job.secret) return;
    check(cudaMemsetAsync(workspace, 0, column_bytes + runner.scratch_bytes(), stream_));
  };
  try {
    queue(workspace, runner);
  } catch (...) {
    wipe_workspace();
    throw;
  }
  wipe_workspace();
  check(cudaEventRecord(buffer_->arrived.get(), stream_));
}

void ChunkInFlight::queue(u8* workspace, Runner& runner) {
  const Batch batch = staged_.batch_at(workspace);
  u8* const status = batch.out.status;
  const std::size_t skipped = staged_.sends_statuses() ? 0 : staged_.status_bytes();
  if (skipped != 0) check(cudaMemsetAsync(status, 0, skipped, stream_));
  check(cudaMemcpyAsync(status + skipped, pinned_ + skipped, staged_.up_bytes() - skipped,
                        cudaMemcpyHostToDevice, stream_));
  runner.perform(call_.operation, batch);
  runner.summarize(status, call_.job.good == nullptr ? nullptr : call_.job.good + range_.first);
  queue_rewritten(batch.in[Batch::kRewritten]);
  // Copying the statuses of good rows would slow the lightest calls.
  if (batch.out.on_gpu) return runner.send_statuses(status, pinned_);
  check(cudaMemcpyAsync(pinned_, workspace, staged_.down_bytes(), cudaMemcpyDeviceToHost, stream_));
}

LongRows ChunkInFlight::finish() {
  wait_for_event();
  stream_ = nullptr;
  staged_.unpack(pinned_, call_.statuses);
  staged_.unpack_rewritten(pinned_, loaded_[Batch::kRewritten]);
  if (call_.job.is_counted) call_.team.count(range_.count - long_rows_.rows.size());
  return std::move(long_rows_);
}

void ChunkInFlight::wait_for_event() {
  // Waking from a sleep takes as long as a light chunk's kernels, and little beside this.
  constexpr std::chrono::milliseconds kLongestSpin{5};
  if (call_.spins && spin_for(buffer_->arrived.get(), kLongestSpin)) return;
  check(cudaEventSynchronize(buffer_->arrived.get()));
}

// The first bytes of the staging buffer have gone up by the time that the word comes down.
u32 ChunkInFlight::fetch(const u32* word) {
  u32 value = 0;
  check(cudaMemcpyAsync(pinned_, word, sizeof value, cudaMemcpyDeviceToHost, stream_));
  check(cudaEventRecord(buffer_->arrived.get(), stream_));
  wait_for_event();
  std::memcpy(&value, pinned_, sizeof value);
  return value;
}

u64 ChunkInFlight::load_piece(Column& column, u64& start) {
  if (start != 0 && !staged_.has_piece(column.position, start)) return 0;
  const u64 most = std::min(kPieceBytes, long_rows_.most_on_gpu);
  u64& loaded = loaded_[column.position];
  if (start == loaded) return most;
  // A piece is saved as it leaves, whether or not this pass has rewritten it: the last one does.
  queue_rewritten(column);
  check(cudaEventRecord(buffer_->arrived.get(), stream_));
  wait_for_event();
  call_.team.checkpoint();
  if (column.target != nullptr) staged_.unpack_rewritten(pinned_, loaded);
  loaded = start;
  if (column.on_gpu) return most;
  const auto piece = staged_.pack_piece(column.position, std::exchange(start, 0), pinned_);
  column.width = piece.size();
  check(cudaMemcpyAsync(column.data, piece.data(), piece.size(), cudaMemcpyHostToDevice, stream_));
  return most;
}

void ChunkInFlight::queue_rewritten(const Column& column) {
  if (column.target == nullptr) return;
  const auto room = staged_.room_for_rewritten(pinned_);
  check(cudaMemcpyAsync(room.data(), staged_.first_rewritten_byte(column), room.size(),
                        cudaMemcpyDeviceToHost, stream_));
}

}  // namespace ecbatch::cuda
