// The memory of arrays on one GPU. cudaMalloc and cudaFree take as long as a light call, and the
// second waits for all of the GPU's work, so freed blocks are kept for the next results.
#pragma once

#include <list>
#include <mutex>
#include <vector>

#include "cuda/cuda.hpp"
#include "cuda/resources.hpp"

namespace ecbatch::cuda {

class ArrayPool {
 public:
  static constexpr std::size_t kMostIdleBytes = std::size_t{384} << 20;

  explicit ArrayPool(const Context& context) : context_(context) {}

  // The GPU must be current. The pool must outlive the allocation.
  std::shared_ptr<Allocation> allocate(std::size_t bytes);

  // The same for a call's own use. It counts towards kMostIdleBytes while it is out.
  std::shared_ptr<Allocation> borrow(std::size_t bytes);

  void clear();
  std::vector<std::span<u8>> idle_memory();

 private:
  struct Block : Allocation {
    DeviceBuffer buffer;
  };
  using Blocks = std::list<Block>;

  void take_back(Blocks& block) noexcept;
  void keep(Blocks& block);
  void trim(Blocks& dropped);

  Context context_;
  Stream wiping_ = make_stream();
  std::mutex mutex_;
  Blocks idle_;  // the most recent first
  std::size_t idle_bytes_ = 0;
  std::atomic<std::size_t> borrowed_bytes_ = 0;
};

}  // namespace ecbatch::cuda
