#include "cuda/kernels.cuh"

namespace ecbatch::cuda {
namespace {

__global__ void summary_kernel(u8* status, u8* good, u32 rows) {
  const u32 row = thread_index();
  if (row >= rows) return;
  const bool bad = status[row] != 0;
  if (bad) status[rows] = 1;
  if (good != nullptr) good[row] = bad ? 0 : 1;
}

// A thread takes 16 bytes. The one that has the byte after the statuses always sends them.
__global__ void send_statuses_kernel(const u8* status, u8* pinned, u32 rows) {
  const u32 part = thread_index(), last = rows / sizeof(uint4);
  if (part > last || (part != last && status[rows] == 0)) return;
  reinterpret_cast<uint4*>(pinned)[part] = reinterpret_cast<const uint4*>(status)[part];
}

}  // namespace

void check_kernels_load() {
  cudaFuncAttributes attributes{};
  check(cudaFuncGetAttributes(&attributes, summary_kernel));
}

void Runner::perform(Operation<Runner> operation, const Batch& batch) {
  ecbatch::perform(*this, operation, batch);
}

void Runner::summarize(u8* status, u8* good) {
  launch(summary_kernel, rows(), kBlock, 0, status, good, rows());
}

void Runner::send_statuses(const u8* status, u8* pinned) {
  launch(send_statuses_kernel, rows() / sizeof(uint4) + 1, kBlock, 0, status, pinned, rows());
}

TableMemory Runner::build_table(const TableRequest& request,
                                const std::function<void(Runner&, void*, Column)>& build) {
  const Stream stream = make_stream();
  const u32 capacity = capacity_for(request.rows);
  Runner dry(measuring(capacity), tables_, stream.get(), size_);
  build(dry, nullptr, {});

  // The GPU reads it where it is. Its status comes after it.
  PinnedBuffer pinned;
  Column source;
  if (request.source.data != nullptr) {
    const u64 size = request.source.size;
    u8* const copy = pinned.reserve(size + 1, 1);
    for (u64 i = 0; i < size; ++i) copy[i] = request.source.byte(i);
    copy[size] = 0;
    source = column_of({copy, 1, size, false}, copy[size]);
  }

  const auto table = std::make_shared<DeviceBuffer>();
  u8* memory = table->reserve(request.bytes, 1);
  DeviceBuffer workspace;
  Runner builder({0, request.rows, capacity, workspace.reserve(dry.scratch_bytes())}, tables_,
                 stream.get(), size_);
  build(builder, memory, source);
  check(cudaStreamSynchronize(stream.get()));
  return {table, memory};
}

}  // namespace ecbatch::cuda
