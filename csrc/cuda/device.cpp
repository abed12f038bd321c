#include "cuda/device.hpp"

#include <unistd.h>

#include "cuda/cuda.hpp"
#include "cuda/runner.hpp"

namespace ecbatch::cuda {
namespace {

std::string version_text(int version) {
  return std::to_string(version / 1000) + "." + std::to_string(version % 1000 / 10);
}

// A child inherits CUDA's state and our locks, but none of the threads that go with them.
void refuse_forked_child() {
  static const pid_t owner = getpid();
  if (getpid() != owner) {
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
  auto started = std::make_unique<Device>();
  started->name = properties.name;
  started->multiprocessors = u32(properties.multiProcessorCount);
  return started;
}

}  // namespace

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
  static std::mutex mutex;
  static auto& devices = *new std::map<int, std::unique_ptr<Device>>;
  const std::scoped_lock lock(mutex);
  std::unique_ptr<Device>& known = devices[ordinal];
  if (!known) known = start(ordinal);
  return *known;
}

std::string open(int ordinal) { return device(ordinal).name; }

}  // namespace ecbatch::cuda
