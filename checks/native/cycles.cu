// The suite "timed", for checks/constant_time/timing.py. Its one operation runs the one that was
// chosen between two readings of one multiprocessor's cycle counter. The kernels in between are not
// changed.
#include "cuda/kernels.cuh"
#include "runtime/registry.hpp"

namespace ecbatch::cuda {

// Long enough for the host to queue ahead, so that the GPU never waits for it between the readings.
constexpr i64 kHeadStart = 600'000;

__device__ i64 readings[2];

struct TimedSuite {
  static constexpr const char* kName = "timed";
  static inline Operation<Runner> inner = nullptr;

  // Multiprocessors count separately, so this starts enough blocks for one to land on the first.
  static void read_clock(Runner run, u32 which) {
    constexpr u32 kThreads = 1024 * kBlock;
    static_cast<Chunk&>(run) = {0, kThreads, kThreads, nullptr};
    run.each(EC_STAGE(u32 /*row*/) {
      u32 multiprocessor = 0;
      asm("mov.u32 %0, %%smid;" : "=r"(multiprocessor));
      if (multiprocessor == 0 && threadIdx.x == 0) readings[which] = clock64();
    });
  }

  static void timed(Runner& run, const Batch& batch) {
    if (run.rows() == 0) return inner(run, batch);
    run.each(EC_STAGE(u32 row) {
      if (row != 0) return;
      readings[0] = readings[1] = 0;
      for (const i64 end = clock64() + kHeadStart; clock64() < end;) {
      }
    });
    read_clock(run, 0);
    inner(run, batch);
    read_clock(run, 1);
  }

  static OperationTable<Runner> operations() { return {{"timed", timed}}; }
};

[[maybe_unused]] static const bool registered = Registry<Runner>::add<TimedSuite>();

extern "C" __attribute__((visibility("default"))) void ecbatch_choose_timed(const char* suite,
                                                                            const char* name) {
  TimedSuite::inner = Registry<Runner>::find(suite, name).operation;
}

// Of the last call, which must have been one chunk on the first GPU. Zero if a reading is missing.
extern "C" __attribute__((visibility("default"))) i64 ecbatch_cycles() {
  i64 both[2] = {};
  if (cudaMemcpyFromSymbol(both, readings, sizeof both) != cudaSuccess) return 0;
  return both[0] == 0 || both[1] == 0 ? 0 : both[1] - both[0];
}

}  // namespace ecbatch::cuda
