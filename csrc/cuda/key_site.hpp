// The GPU's part in sharing the work on keys that repeat.
#pragma once

#include "cuda/device.hpp"
#include "runtime/key_sharing.hpp"

namespace ecbatch::cuda {

// Building a comb takes one thread's doublings and two inversions, which is over a millisecond.
constexpr KeyLimits kKeyLimits{.fewest_rows = 1 << 17,
                               .span_rows = 1 << 22,
                               .comb_bytes = std::size_t{224} << 20,
                               .teeth_bytes = std::size_t{64} << 20,
                               .most_teeth = 16,
                               .start_cost = 150e6};

class GpuKeySite final : public KeySite {
 public:
  GpuKeySite(Device& gpu, Team& team, std::function<void(const Job&)> run)
      : gpu_(gpu), team_(team), run_(std::move(run)) {}

  void run(const Job& job) override { run_(job); }

  // The memory is borrowed from the pool of arrays, by one call at a time. Such a call fills the
  // GPU, so another loses nothing by waiting for it.
  u8* allocate(std::size_t bytes, std::size_t zeroed) override {
    if (!turn_) turn_.emplace(gpu_.key_turns.lend(team_));
    // Sizes are rounded, so that the next call finds a block that fits.
    constexpr std::size_t kGrain = std::size_t{16} << 20;
    u8* const memory =
        held_.emplace_back(gpu_.arrays.borrow(bytes / kGrain * kGrain + kGrain))->data;
    if (zeroed != 0) {
      cudaStream_t stream = (*turn_)->stream.get();
      check(cudaMemsetAsync(memory, 0, zeroed, stream));
      check(cudaStreamSynchronize(stream));
    }
    return memory;
  }

 private:
  Device& gpu_;
  Team& team_;
  std::function<void(const Job&)> run_;
  std::optional<Pool<KeyTurn>::Lease> turn_;
  std::vector<std::shared_ptr<Allocation>> held_;
};

}  // namespace ecbatch::cuda
