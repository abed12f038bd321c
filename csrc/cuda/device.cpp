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

// Cards for data centres have half as many units for doubles as for floats, and the rest a 32nd or
// fewer.
bool has_fast_doubles(int ordinal) {
  int ratio = 0;
  check(cudaDeviceGetAttribute(&ratio, cudaDevAttrSingleToDoublePrecisionPerfRatio, ordinal));
  return ratio <= 2;
}

std::unique_ptr<Device> start(int ordinal) {
  const int count = device_count();
  if (ordinal < 0 || ordinal >= count) {
    throw DeviceError("there is no GPU " + std::to_string(ordinal) + ": CUDA sees " +
                      std::to_string(count));
  }
  const cudaDeviceProp properties = properties_of(ordinal);
  const int sm = 10 * properties.major + properties.minor;
  const std::string card = std::string(properties.name) + " (sm_" + std::to_string(sm) + ")";
  if (sm < 75) {
    throw DeviceError("the " + card + " is too old: ecbatch needs sm_75 (Turing) or later");
  }
  const CurrentDevice current({ordinal});
  try {
    check_kernels_load();
  } catch (const OutOfMemory&) {
    throw;
  } catch (const DeviceError& error) {
    throw DeviceError("this build cannot run on the " + card +
                      "; reinstall ecbatch on this machine. " + error.what());
  }
  auto gpu = std::make_unique<Device>(current.context());
  gpu->name = properties.name;
  gpu->size = size_of(ordinal, properties);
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

cudaDeviceProp properties_of(int ordinal) {
  cudaDeviceProp properties{};
  check(cudaGetDeviceProperties(&properties, ordinal));
  return properties;
}

GpuSize size_of(int ordinal, const cudaDeviceProp& properties) {
  const std::size_t full_block = kMostSharedBytes + properties.reservedSharedMemPerBlock;
  return {u32(properties.multiProcessorCount),
          std::clamp(u32(properties.sharedMemPerMultiprocessor / full_block), 1U, 3U),
          has_fast_doubles(ordinal)};
}

void Device::release_idle() {
  arrays.clear();
  for (auto* pool : {&engines, &small_engines}) {
    pool->each_idle([](Engine& engine) { engine.workspace.release(); });
  }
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
                      ": update the driver, or install ecbatch from source on this machine");
  }
  check(result);
  return count;
}

int capability(int ordinal) {
  int major = 0, minor = 0;
  check(cudaDeviceGetAttribute(&major, cudaDevAttrComputeCapabilityMajor, ordinal));
  check(cudaDeviceGetAttribute(&minor, cudaDevAttrComputeCapabilityMinor, ordinal));
  return 10 * major + minor;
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

std::string open(int ordinal) {
  const Device& gpu = device(ordinal);
  const CurrentDevice current(gpu.context);
  // An error that kills the context comes back from every later question.
  const cudaError_t state = cudaStreamQuery(gpu.intake.get());
  if (state != cudaErrorNotReady) check(state);
  return gpu.name;
}

void clear_caches() {
  if (!any_started || is_forked_child()) return;
  const std::scoped_lock lock(started.mutex);
  for (const auto& [ordinal, gpu] : started.devices) {
    try {
      const CurrentDevice current(gpu->context);
      gpu->tables.clear();
      gpu->release_idle();
      gpu->staging.each_idle([](StagingBuffer& buffer) { buffer.pinned.release(); });
      gpu->shrink_level = 0;
    } catch (const DeviceError&) {
      continue;  // The context is lost, and the memory with it.
    }
  }
}

}  // namespace ecbatch::cuda
