#include "cuda/kernels.cuh"

namespace ecbatch::cuda {
namespace {

__global__ void nothing() {}

}  // namespace

void check_kernels_load() {
  cudaFuncAttributes attributes{};
  check(cudaFuncGetAttributes(&attributes, nothing));
}

void Runner::perform(Operation<Runner> operation, const Batch& batch) {
  ecbatch::perform(*this, operation, batch);
}

TableMemory Runner::build_table(u32 count, std::size_t bytes,
                                const std::function<void(Runner&, void*)>& build) {
  const Stream stream = make_stream();
  Runner dry({}, tables_, stream.get());
  build(dry, nullptr);

  void* memory = nullptr;
  check(cudaMalloc(&memory, bytes));
  const TableMemory table(memory, Destroy<cudaFree>{});
  DeviceBuffer workspace;
  const u32 capacity = capacity_for(count);
  Runner builder({0, count, capacity, workspace.reserve(dry.scratch_bytes() * capacity)}, tables_,
                 stream.get());
  build(builder, memory);
  check(cudaStreamSynchronize(stream.get()));
  return table;
}

}  // namespace ecbatch::cuda
