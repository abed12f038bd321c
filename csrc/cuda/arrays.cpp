// Arrays on a GPU: their memory, copies to and from the host, and waiting for their producers.
#include <algorithm>

#include "cuda/cuda.hpp"
#include "cuda/device.hpp"
#include "runtime/memory.hpp"

namespace ecbatch::cuda {
namespace {

// Through a staging buffer, whose pinned memory is wiped afterwards: the array may hold keys.
void copy_piece(StagingBuffer& buffer, cudaStream_t stream, Direction direction, u8* to,
                const u8* from, std::size_t bytes) {
  u8* pinned = buffer.pinned.reserve(bytes);
  const bool up = direction == Direction::kToGpu;
  if (up) std::memcpy(pinned, from, bytes);
  const cudaError_t queued =
      cudaMemcpyAsync(up ? to : pinned, up ? pinned : from, bytes, cudaMemcpyDefault, stream);
  const cudaError_t done = cudaStreamSynchronize(stream);
  if (!up && queued == cudaSuccess && done == cudaSuccess) std::memcpy(to, pinned, bytes);
  wipe(pinned, bytes);
  check(queued);
  check(done);
}

}  // namespace

std::shared_ptr<Allocation> allocate(int ordinal, std::size_t bytes) {
  Device& gpu = device(ordinal);
  const CurrentDevice current(gpu.context);
  try {
    return gpu.arrays.allocate(bytes);
  } catch (const OutOfMemory&) {
    gpu.release_idle();
    return gpu.arrays.allocate(bytes);
  }
}

void copy(int ordinal, Direction direction, u8* to, const u8* from, std::size_t bytes, u32 threads,
          const Poll& poll) {
  // Small enough to be still in the core's cache when it is wiped.
  constexpr std::size_t kPiece = std::size_t{2} << 20;
  Device& gpu = device(ordinal);
  const CurrentDevice current(gpu.context);
  std::atomic<std::size_t> next = 0;
  Team team(poll);
  team.run(u32(std::min<std::size_t>({threads, kStagingBuffers, bytes / kPiece + 1})), [&] {
    check(cudaSetDevice(ordinal));
    for (std::size_t at = next.fetch_add(kPiece); at < bytes; at = next.fetch_add(kPiece)) {
      team.checkpoint();
      auto buffer = gpu.staging.lend(team);
      copy_piece(*buffer, gpu.copies.get(), direction, to + at, from + at,
                 std::min(kPiece, bytes - at));
    }
  });
}

int owner_of(const void* address) {
  device_count();
  // The runtime's function for this would start the current device.
  static auto* const get = driver_function<int(void*, int, const void*)>("cuPointerGetAttribute");
  constexpr int kDeviceOrdinal = 9;  // CU_POINTER_ATTRIBUTE_DEVICE_ORDINAL
  int ordinal = -1;
  if (get(&ordinal, kDeviceOrdinal, address) != 0 || ordinal < 0) {
    throw std::invalid_argument("the array's address is not in memory that a GPU can read");
  }
  return ordinal;
}

std::uintptr_t intake_stream(int ordinal) {
  const Device& gpu = device(ordinal);
  const CurrentDevice still_alive(gpu.context);
  return reinterpret_cast<std::uintptr_t>(gpu.intake.get());
}

void wait_for_stream(int ordinal, std::uintptr_t stream, const Poll& poll) {
  const CurrentDevice current(device(ordinal).context);
  const Event event = make_event();
  // NOLINTNEXTLINE(performance-no-int-to-ptr): both protocols pass a stream as an integer.
  check(cudaEventRecord(event.get(), reinterpret_cast<cudaStream_t>(stream)));
  // The producer may take any time, so this wait can be interrupted.
  for (Team team(poll); !spin_for(event.get(), std::chrono::microseconds{100}); team.checkpoint()) {
    std::this_thread::sleep_for(std::chrono::microseconds{200});
  }
}

void wait_for_all_streams(int ordinal) {
  const CurrentDevice current(device(ordinal).context);
  check(cudaDeviceSynchronize());
}

}  // namespace ecbatch::cuda
