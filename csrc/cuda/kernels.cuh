// The kernels that run stages. A thread takes a row, a group of rows or an item of each_of().
#pragma once

#include <algorithm>

#include "core/field/field.hpp"
#include "cuda/selecting.cuh"

namespace ecbatch::cuda {

__device__ inline u32 thread_index() { return blockIdx.x * blockDim.x + threadIdx.x; }

// Its registers are not limited, so that none is spilled to memory that is never wiped.
template <class Stage>
__global__ void __launch_bounds__(kBlock, 1)
    stage_kernel(const __grid_constant__ Stage stage, u32 rows) {
  if (thread_index() < rows) stage(thread_index());
}

// The most threads of a multiprocessor that leave each the registers for a loop of Jacobian
// additions, and for an affine one. They are split into as many blocks as there is room for
// windows, so that some compute while one loads.
constexpr u32 kSelectingRows = 384;
constexpr u32 kSelectingGroups = 576;

// A window is loaded by a whole block or warp, so threads past the end repeat the last row.
template <u32 kThreads, class Stage>
__global__ void __launch_bounds__(kThreads, 1)
    selecting_kernel(const __grid_constant__ Stage stage, u32 rows) {
  stage(min(thread_index(), rows - 1));
}

// Threads past the end get an empty group.
template <u32 kThreads, class Stage>
__global__ void __launch_bounds__(kThreads, 1)
    group_kernel(const __grid_constant__ Stage stage, u32 groups, u32 rows) {
  stage(RowGroup{thread_index(), groups, thread_index() < groups ? rows : 0});
}

// No card has shared memory for more than three such blocks, so each may use a third of the
// registers.
template <class Table, class Stage>
__global__ void __launch_bounds__(kBlock, 3)
    table_kernel(const __grid_constant__ Stage stage, u32 rows) {
  extern __shared__ uint4 shared[];
  Table table(shared, threadIdx.x);
  if (thread_index() < rows) stage(thread_index(), table);
}

template <class Table, class Stage>
__global__ void __launch_bounds__(kBlock, 1)
    scanning_kernel(const __grid_constant__ Stage stage, typename Table::Entries entries,
                    u32 rows) {
  Table table(entries, thread_index());
  if (thread_index() < rows) stage(thread_index(), table);
}

constexpr u32 kInvertingBlock = 256;

// Montgomery's trick on two levels: each thread multiplies up its values, and the first warp does
// the same with the threads' products. Its lanes invert in step, so the block pays for one
// inversion.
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
void Runner::launch(void (*kernel)(Parameters...), u32 threads, u32 block, u32 shared_bytes,
                    const Arguments&... arguments) {
  if (threads == 0) return;
  if (shared_bytes != 0) {
    check(cudaFuncSetAttribute(kernel, cudaFuncAttributeMaxDynamicSharedMemorySize,
                               int(shared_bytes)));
  }
  kernel<<<(threads + block - 1) / block, block, shared_bytes, stream_>>>(arguments...);
  check(cudaGetLastError());
}

template <class Stage>
void Runner::each(const Stage& stage) {
  launch(stage_kernel<Stage>, rows(), kBlock, 0, stage, rows());
}

template <class Stage>
void Runner::each_of(u32 count, const Stage& stage) {
  if (rows() != 0) launch(stage_kernel<Stage>, count, kBlock, 0, stage, count);
}

template <class T, class Stage>
void Runner::each_selecting(const Stage& stage) {
  if constexpr (std::is_same_v<Window<T>, SharedWindow<T>>) {
    launch(selecting_kernel<kSelectingRows, Stage>, rows(), kSelectingRows / size_.full_blocks,
           kWindowBytes, stage, rows());
  } else {
    launch(selecting_kernel<kBlock, Stage>, rows(), kBlock, 0, stage, rows());
  }
}

template <class Stage>
void Runner::each_group(const Stage& stage) {
  launch(group_kernel<kBlock, Stage>, groups(), kBlock, 0, stage, groups(), rows());
}

template <class Stage>
void Runner::each_group_selecting(const Stage& stage) {
  launch(group_kernel<kSelectingGroups, Stage>, groups(), kSelectingGroups / size_.full_blocks,
         kWindowBytes, stage, groups(), rows());
}

template <class Table, class Stage>
void Runner::each_with_table(const Stage& stage) {
  if constexpr (Table::kShared) {
    launch(table_kernel<Table, Stage>, rows(), kBlock, Table::kBlockBytes, stage, rows());
  } else {
    launch(scanning_kernel<Table, Stage>, rows(), kBlock, 0, stage, Table::room(*this), rows());
  }
}

template <class F>
void Runner::invert_groups(const F& field, Scratch<typename F::Element> values,
                           Scratch<typename F::Element> products) {
  // Longer runs share an inversion among more values, but a small chunk is better spread wide.
  const u32 a_block = kInvertingBlock * std::clamp(groups() / (64 * kInvertingBlock), 1U, 16U);
  launch(invert_kernel<F>, (groups() + a_block - 1) / a_block * kInvertingBlock, kInvertingBlock, 0,
         field, values, products, groups(), a_block);
}

}  // namespace ecbatch::cuda
