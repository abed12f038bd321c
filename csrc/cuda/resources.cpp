#include "cuda/resources.hpp"

#include <dlfcn.h>

namespace ecbatch::cuda {
namespace {

// The runtime has loaded the driver by the time this is called. The library is not linked with it,
// so that it can be imported where there is none.
template <class Function>
Function* driver_function(const char* name) {
  void* driver = dlopen("libcuda.so.1", RTLD_LAZY | RTLD_NOLOAD);
  void* function = driver == nullptr ? nullptr : dlsym(driver, name);
  if (function == nullptr) throw DeviceError(std::string("the NVIDIA driver lacks ") + name);
  return reinterpret_cast<Function*>(function);
}

}  // namespace

void check(cudaError_t result) {
  if (result == cudaSuccess) return;
  cudaGetLastError();  // Or the next launch would report it again.
  throw DeviceError(std::string("CUDA: ") + cudaGetErrorString(result) + " (" +
                    cudaGetErrorName(result) + ")");
}

Stream make_stream() {
  cudaStream_t stream = nullptr;
  check(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking));
  return Stream(stream);
}

Event make_event() {
  cudaEvent_t event = nullptr;
  // A thread that waits sleeps, and leaves its core to one that copies.
  check(cudaEventCreateWithFlags(&event, cudaEventBlockingSync | cudaEventDisableTiming));
  return Event(event);
}

CurrentDevice::CurrentDevice(int ordinal) {
  static auto* const get_context = driver_function<int(void**)>("cuCtxGetCurrent");
  static auto* const set_context = driver_function<int(void*)>("cuCtxSetCurrent");
  set_context_ = set_context;
  get_context(&previous_);
  check(cudaSetDevice(ordinal));
}

CurrentDevice::~CurrentDevice() { set_context_(previous_); }

}  // namespace ecbatch::cuda
