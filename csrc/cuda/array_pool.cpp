#include "cuda/array_pool.hpp"

#include <algorithm>

namespace ecbatch::cuda {
namespace {

constexpr std::size_t kMostIdleBlocks = 64;
constexpr std::size_t kGrain = 4096;

}  // namespace

std::shared_ptr<Allocation> ArrayPool::allocate(std::size_t bytes) {
  const std::size_t size = (bytes / kGrain + (bytes % kGrain != 0 || bytes == 0 ? 1 : 0)) * kGrain;
  const auto fits = [&](const Block& block) {
    return block.size >= size && block.size - size <= size / 8;
  };
  const std::shared_ptr<Blocks> lent(new Blocks, [this](Blocks* block) {
    take_back(*block);
    delete block;
  });
  {
    const std::scoped_lock lock(mutex_);
    if (const auto found = std::ranges::find_if(idle_, fits); found != idle_.end()) {
      idle_bytes_ -= found->size;
      lent->splice(lent->end(), idle_, found);
    }
  }
  if (!lent->empty()) {
    Block& used = lent->front();
    if (used.shared) {
      check(cudaDeviceSynchronize());
      check(cudaMemsetAsync(used.data, 0, used.size, wiping_.get()));
      used.shared = false;
    }
    check(cudaStreamSynchronize(wiping_.get()));
  } else {
    Blocks fresh(1);
    fresh.front().data = fresh.front().buffer.reserve(size, kGrain);
    fresh.front().size = size;
    lent->swap(fresh);
  }
  return {lent, &lent->front()};
}

std::shared_ptr<Allocation> ArrayPool::borrow(std::size_t bytes) {
  const std::shared_ptr<Allocation> lent = allocate(bytes);
  borrowed_bytes_ += lent->size;
  std::shared_ptr<Allocation> borrowed(
      lent.get(), [this, lent](const Allocation* block) { borrowed_bytes_ -= block->size; });
  Blocks dropped;
  const std::scoped_lock lock(mutex_);
  trim(dropped);
  return borrowed;
}

void ArrayPool::take_back(Blocks& block) noexcept {
  if (block.empty()) return;
  // The child of a fork can neither free the memory nor trust the lock.
  if (is_forked_child()) return block.front().buffer.abandon();
  try {
    const CurrentDevice current(context_);
    if (block.front().size <= kMostIdleBytes) keep(block);
    block.clear();
  } catch (const DeviceError&) {
    // The context is lost, and the memory with it.
    block.front().buffer.abandon();
  }
}

// Leaves in `block` those that have to go to make room for it.
void ArrayPool::keep(Blocks& block) {
  const Block& kept = block.front();
  // Another library may still be reading it, and only a wait for all of the GPU's work would tell.
  // Such a block is wiped when it is next lent, or freed.
  if (!kept.shared) check(cudaMemsetAsync(kept.data, 0, kept.size, wiping_.get()));
  const std::scoped_lock lock(mutex_);
  idle_bytes_ += kept.size;
  idle_.splice(idle_.begin(), block);
  trim(block);
}

// The lock must be held.
void ArrayPool::trim(Blocks& dropped) {
  while (!idle_.empty() &&
         (idle_bytes_ + borrowed_bytes_ > kMostIdleBytes || idle_.size() > kMostIdleBlocks)) {
    idle_bytes_ -= idle_.back().size;
    dropped.splice(dropped.end(), idle_, std::prev(idle_.end()));
  }
}

void ArrayPool::clear() {
  Blocks dropped;
  const std::scoped_lock lock(mutex_);
  dropped.swap(idle_);
  idle_bytes_ = 0;
}

std::vector<std::span<u8>> ArrayPool::idle_memory() {
  const std::scoped_lock lock(mutex_);
  std::vector<std::span<u8>> all;
  for (const Block& block : idle_) all.push_back(block.buffer.memory());
  return all;
}

}  // namespace ecbatch::cuda
