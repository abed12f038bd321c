// The kernels that run stages, one thread a row, and the look-ups that hide a secret index.
#pragma once

#include <algorithm>

#include "core/field/field.hpp"
#include "cuda/runner.hpp"

namespace ecbatch::cuda {

constexpr u32 kWarp = 32;

__device__ inline u32 thread_row() { return blockIdx.x * kBlock + threadIdx.x; }

// Its registers are not limited, so that none is spilled to memory that is never wiped.
template <class Stage>
__global__ void __launch_bounds__(kBlock, 1)
    stage_kernel(const __grid_constant__ Stage stage, u32 rows) {
  if (thread_row() < rows) stage(thread_row());
}

// A shuffle needs the whole warp, so threads past the end repeat the last row. With registers for
// four blocks, P-256's loop would spill.
template <class Stage>
__global__ void __launch_bounds__(kBlock, 3)
    selecting_kernel(const __grid_constant__ Stage stage, u32 rows) {
  stage(min(thread_row(), rows - 1));
}

// Lane j loads entries j, j + 32, ..., whatever the indices are, and each thread takes its own from
// the lane that has it. A shuffle takes the same time for any pattern of lanes.
template <class T>
EC_INLINE T Runner::select(const Scratch<T>& table, u32 first, u32 index) {
  T chosen{};
#ifdef __CUDA_ARCH__
  constexpr u32 kWords = sizeof(T) / 4;
  u32 words[kWords];
  EC_UNROLL for (u32 group = 0; group < (1U << (kSecretWindow - 1)) / kWarp; ++group) {
    const T entry = table.get(first + group * kWarp + threadIdx.x % kWarp);
    u32 offered[kWords];
    memcpy(offered, &entry, sizeof(T));
    const Mask wanted = Mask::if_zero(index / kWarp ^ group);
    EC_UNROLL for (u32 i = 0; i < kWords; ++i) {
      const u32 word = __shfl_sync(~0U, offered[i], int(index));
      words[i] = group == 0 ? word : wanted.select(word, words[i]);
    }
  }
  memcpy(&chosen, words, sizeof(T));
#endif
  return chosen;
}

// In shared memory, as a Scratch with a row for each thread. A thread's banks then depend on the
// thread alone, so no index can cause a conflict.
template <class T, u32 kCount>
class Runner::RowTable {
 public:
  static constexpr u32 kBlockBytes = kBlock * kCount * sizeof(T);
  static_assert(kBlockBytes <= 64 << 10, "the most that a block can have on sm_75");

  EC_INLINE RowTable(void* shared, u32 thread) : entries_(shared, kBlock), thread_(thread) {}

  EC_INLINE void put(u32 index, const T& value) { entries_.put(thread_, value, index); }
  EC_INLINE T select(u32 index) const { return entries_.get(thread_, index); }

 private:
  Scratch<T> entries_;
  u32 thread_;
};

// No card has shared memory for more than three such blocks, so each may use a third of the
// registers.
template <class Table, class Stage>
__global__ void __launch_bounds__(kBlock, 3)
    table_kernel(const __grid_constant__ Stage stage, u32 rows) {
  extern __shared__ uint4 shared[];
  Table table(shared, threadIdx.x);
  if (thread_row() < rows) stage(thread_row(), table);
}

constexpr u32 kInvertingBlock = 256;

// Montgomery's trick on two levels: each thread multiplies up its rows, and the first warp does the
// same with the threads' products. Its lanes invert in step, so the block pays for one inversion.
template <class F>
__global__ void __launch_bounds__(kInvertingBlock)
    invert_kernel(const __grid_constant__ F field, Scratch<typename F::Element> values,
                  Scratch<typename F::Element> products, u32 rows, u32 rows_a_block) {
  using Element = typename F::Element;
  __shared__ uint4 shared[2][kInvertingBlock * sizeof(Element) / sizeof(uint4)];
  const Scratch<Element> totals(shared[0], kInvertingBlock);
  const Scratch<Element> total_products(shared[1], kInvertingBlock);

  const auto invert_in_block = [&](const Element& total) {
    totals.put(threadIdx.x, total);
    __syncthreads();
    if (threadIdx.x < kWarp) {
      invert_together(field, totals, total_products, threadIdx.x, kInvertingBlock, kWarp,
                      [&](const Element& product) { return field.inv(product); });
    }
    __syncthreads();
    const Element inverse = totals.get(threadIdx.x);
    // They may be inverses of nonces, and shared memory outlives the kernel.
    totals.put(threadIdx.x, {});
    total_products.put(threadIdx.x, {});
    return inverse;
  };
  const u32 first = blockIdx.x * rows_a_block;
  invert_together(field, values, products, first + threadIdx.x, min(first + rows_a_block, rows),
                  kInvertingBlock, invert_in_block);
}

template <class... Parameters, class... Arguments>
void Runner::launch(void (*kernel)(Parameters...), u32 blocks, u32 threads, u32 shared_bytes,
                    const Arguments&... arguments) {
  if (blocks == 0) return;
  if (shared_bytes != 0) {
    check(cudaFuncSetAttribute(kernel, cudaFuncAttributeMaxDynamicSharedMemorySize,
                               int(shared_bytes)));
  }
  kernel<<<blocks, threads, shared_bytes, stream_>>>(arguments...);
  check(cudaGetLastError());
}

template <class Stage>
void Runner::each(const Stage& stage) {
  launch(stage_kernel<Stage>, capacity_for(rows()) / kBlock, kBlock, 0, stage, rows());
}

template <class Stage>
void Runner::each_selecting(const Stage& stage) {
  launch(selecting_kernel<Stage>, capacity_for(rows()) / kBlock, kBlock, 0, stage, rows());
}

template <class Table, class Stage>
void Runner::each_with_table(const Stage& stage) {
  launch(table_kernel<Table, Stage>, capacity_for(rows()) / kBlock, kBlock, Table::kBlockBytes,
         stage, rows());
}

template <class F>
void Runner::invert(const F& field, Scratch<typename F::Element> values) {
  const auto products = scratch<typename F::Element>();
  // Longer runs share an inversion among more rows, but a small chunk is better spread wide.
  const u32 rows_a_block = kInvertingBlock * std::clamp(rows() / (64 * kInvertingBlock), 1U, 16U);
  launch(invert_kernel<F>, (rows() + rows_a_block - 1) / rows_a_block, kInvertingBlock, 0, field,
         values, products, rows(), rows_a_block);
}

}  // namespace ecbatch::cuda
