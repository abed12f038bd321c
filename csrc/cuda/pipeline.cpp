// The transfer pipeline. Each thread takes a chunk through a lane from start to end: it packs the
// operands into pinned memory, queues the copies and kernels, sleeps, and unpacks the results.
// While some threads copy, the GPU works on the chunks of the others.
#include <algorithm>

#include "cuda/cuda.hpp"
#include "cuda/device.hpp"
#include "cuda/runner.hpp"
#include "cuda/staging.hpp"
#include "runtime/memory.hpp"
#include "runtime/registry.hpp"

namespace ecbatch::cuda {
namespace {

// The rows that a multiprocessor has in flight in the heaviest kernel.
constexpr u32 kRowsInFlight = 3 * kBlock;

struct Call {
  const Job& job;
  Operation<Runner> operation;
  Device& gpu;
  CallTables tables;
  Team team;
  std::size_t scratch_bytes_a_row = 0;
};

// One chunk's way through a lane.
class Trip {
 public:
  Trip(Call& call, RowRange range)
      : call_(call),
        range_(range),
        staged_(call.job, range),
        lane_(call.gpu.lanes, call.team),
        pinned_bytes_(std::max(staged_.up_bytes(), staged_.down_bytes())),
        pinned_(lane_->pinned.reserve(pinned_bytes_)),
        columns_(lane_->columns.reserve(column_bytes())) {}

  Trip(const Trip&) = delete;
  Trip& operator=(const Trip&) = delete;

  // However the trip ended, the lane goes back idle and without secrets. These calls fail only if
  // the context is lost, which the trip itself has then reported.
  ~Trip() {
    if (!arrived_) {
      if (call_.job.secret) cudaMemsetAsync(columns_, 0, column_bytes(), lane_->stream.get());
      cudaStreamSynchronize(lane_->stream.get());
    }
    if (call_.job.secret) wipe(pinned_, pinned_bytes_);
  }

  void make() {
    const Batch batch = staged_.pack(pinned_, columns_);
    cudaStream_t stream = lane_->stream.get();
    check(cudaMemcpyAsync(columns_ + staged_.result_bytes(), pinned_, staged_.up_bytes(),
                          cudaMemcpyHostToDevice, stream));
    compute(batch);
    check(cudaMemcpyAsync(pinned_, columns_, staged_.down_bytes(), cudaMemcpyDeviceToHost, stream));
    if (call_.job.secret) check(cudaMemsetAsync(columns_, 0, column_bytes(), stream));
    wait_for(stream);
    arrived_ = true;
    staged_.unpack(pinned_);
  }

 private:
  std::size_t column_bytes() const { return staged_.result_bytes() + staged_.up_bytes(); }

  void wait_for(cudaStream_t stream) {
    check(cudaEventRecord(lane_->event.get(), stream));
    check(cudaEventSynchronize(lane_->event.get()));
  }

  void order(cudaStream_t first, cudaStream_t then) {
    check(cudaEventRecord(lane_->event.get(), first));
    check(cudaStreamWaitEvent(then, lane_->event.get()));
  }

  // The engine is given back when the last kernel is queued, which for a long message is after all
  // but its last piece. Its stream keeps the next chunk off the workspace until the kernels have
  // run.
  void compute(const Batch& batch) {
    Pool<Engine>::Lease engine(call_.gpu.engines, call_.team);
    cudaStream_t stream = engine->stream.get();
    const u32 capacity = capacity_for(range_.count);
    const std::size_t bytes = call_.scratch_bytes_a_row * capacity;
    u8* workspace = engine->workspace.reserve(bytes);
    const auto leave = [&] {
      if (call_.job.secret) check(cudaMemsetAsync(workspace, 0, bytes, stream));
      order(stream, lane_->stream.get());
    };

    order(lane_->stream.get(), stream);
    Runner runner({range_.first, range_.count, capacity, workspace}, call_.tables, stream,
                  [&](Column& column) { return send_piece(column, stream); });
    try {
      runner.perform(call_.operation, batch);
    } catch (...) {
      leave();
      throw;
    }
    leave();
  }

  bool send_piece(Column& column, cudaStream_t stream) {
    const u64 start = sent_[column.position] += kPieceBytes;
    if (!staged_.has_piece(column.position, start)) return false;
    wait_for(stream);
    call_.team.checkpoint();
    column.width = staged_.pack_piece(column.position, start, pinned_);
    check(cudaMemcpyAsync(column.data, pinned_, column.width, cudaMemcpyHostToDevice, stream));
    return true;
  }

  Call& call_;
  RowRange range_;
  StagedChunk staged_;
  Pool<Lane>::Lease lane_;
  std::size_t pinned_bytes_;
  u8* pinned_;
  u8* columns_;
  std::array<u64, Batch::kOperands> sent_{};  // of each long cell
  bool arrived_ = false;
};

}  // namespace

void run(int ordinal, const Job& job) {
  Device& gpu = device(ordinal);
  Call call{job, Registry<Runner>::find(job), gpu, CallTables(gpu.tables), Team(job.poll)};
  if (job.rows == 0) return;

  const CurrentDevice current(ordinal);
  Runner dry({}, call.tables, nullptr);
  dry.perform(call.operation, job.batch);
  call.scratch_bytes_a_row = dry.scratch_bytes();

  const u64 fitting = kEngineBytes / dry.scratch_bytes() - kBlock;
  ChunkPlan plan(job, job.chunk_rows != 0 ? std::min<u64>(job.chunk_rows, fitting) : fitting,
                 u64{gpu.multiprocessors} * kRowsInFlight);
  call.team.run(plan.useful_threads(), [&] {
    check(cudaSetDevice(ordinal));
    for (RowRange range = plan.next(); range.count != 0; range = plan.next()) {
      call.team.checkpoint();
      Trip(call, range).make();
      call.team.count(range.count);
    }
  });
}

}  // namespace ecbatch::cuda
