#include "cuda/device.hpp"

#include "cuda/cuda.hpp"
#include "cuda/runner.hpp"

namespace ecbatch::cuda {
namespace {

std::string version_text(int version) {
  return std::to_string(version / 1000) + "." + std::to_string(version % 1000 / 10);
}

void refuse_forked_child() {
  if (is_forked_child()) {
    throw DeviceError(
        "CUDA cannot be used in a process forked after it was started: use the 'spawn' or "
        "'forkserver' start method");
  }
}

std::unique_ptr<Device> start(int ordinal) {
  const int count = device_count();
  if (ordinal < 0 || ordinal >= count) {
    throw DeviceError("there is no GPU " + std::to_string(ordinal) + ": CUDA sees " +
                      std::to_string(count));
  }
  const CurrentDevice current(ordinal);
  cudaDeviceProp properties{};
  check(cudaGetDeviceProperties(&properties, ordinal));
  try {
    check_kernels_load();
  } catch (const DeviceError& error) {
    throw DeviceError(std::string("this build cannot run on the ") + properties.name + " (sm_" +
                      std::to_string(10 * properties.major + properties.minor) +
                      "); reinstall ecbatch on this machine. " + error.what());
  }
  auto gpu = std::make_unique<Device>(ordinal);
  gpu->name = properties.name;
  const std::size_t full_block = kMostSharedBytes + properties.reservedSharedMemPerBlock;
  gpu->size = {u32(properties.multiProcessorCount),
               std::clamp(u32(properties.sharedMemPerMultiprocessor / full_block), 1U, 3U)};
  return gpu;
}

// Never destroyed, as the devices are not.
struct Started {
  std::mutex mutex;
  std::map<int, std::unique_ptr<Device>> devices;
};
Started& started = *new Started;
std::atomic<bool> any_started = false;

}  // namespace

void Device::release_idle() {
  arrays.clear();
  engines.each_idle([](Engine& engine) { engine.workspace.release(); });
}

int device_count() {
  refuse_forked_child();
  int driver = 0;
  check(cudaDriverGetVersion(&driver));
  if (driver == 0) throw DeviceError("no NVIDIA driver is installed");
  int count = 0;
  const cudaError_t result = cudaGetDeviceCount(&count);
  if (result == cudaErrorInsufficientDriver) {
    throw DeviceError("the NVIDIA driver supports CUDA " + version_text(driver) +
                      ", and this build needs " + version_text(CUDART_VERSION) +
                      ": update the driver, or reinstall ecbatch with an older nvcc on the PATH");
  }
  check(result);
  return count;
}

Device& device(int ordinal) {
  refuse_forked_child();
  const std::scoped_lock lock(started.mutex);
  auto known = started.devices.find(ordinal);
  if (known == started.devices.end())
    known = started.devices.emplace(ordinal, start(ordinal)).first;
  any_started = true;
  return *known->second;
}

std::string open(int ordinal) { return device(ordinal).name; }

void clear_caches() {
  if (!any_started || is_forked_child()) return;
  const std::scoped_lock lock(started.mutex);
  for (const auto& [ordinal, gpu] : started.devices) {
    const CurrentDevice current(ordinal);
    gpu->tables.clear();
    gpu->release_idle();
    gpu->lanes.each_idle([](Lane& lane) { lane.pinned.release(); });
    gpu->shrinks = 0;
  }
}

Held held_bytes(int ordinal) {
  Device& gpu = device(ordinal);
  const std::size_t tables = gpu.tables.bytes();
  Held held{tables + gpu.arrays.idle_bytes(), 0, tables};
  gpu.engines.each_idle([&](const Engine& engine) { held.gpu += engine.workspace.size(); });
  gpu.lanes.each_idle([&](const Lane& lane) { held.pinned += lane.pinned.size(); });
  return held;
}

}  // namespace ecbatch::cuda
