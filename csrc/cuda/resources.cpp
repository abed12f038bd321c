#include "cuda/resources.hpp"

#include <dlfcn.h>
#include <unistd.h>

#include <thread>

#include "runtime/memory.hpp"

namespace ecbatch::cuda {

void* driver_symbol(const char* name) {
  void* driver = dlopen("libcuda.so.1", RTLD_LAZY | RTLD_NOLOAD);
  void* symbol = driver == nullptr ? nullptr : dlsym(driver, name);
  if (symbol == nullptr) throw DeviceError(std::string("the NVIDIA driver lacks ") + name);
  return symbol;
}

void check(cudaError_t result) {
  if (result == cudaSuccess) return;
  cudaGetLastError();  // Or the next launch would report it again.
  const std::string text =
      std::string("CUDA: ") + cudaGetErrorString(result) + " (" + cudaGetErrorName(result) + ")";
  if (result == cudaErrorMemoryAllocation) throw OutOfMemory(text);
  throw DeviceError(text);
}

bool is_forked_child() {
  static const pid_t parent = getpid();
  return getpid() != parent;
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

bool spin_for(cudaEvent_t event, std::chrono::microseconds patience) {
  const auto end = std::chrono::steady_clock::now() + patience;
  for (;; std::this_thread::yield()) {
    const cudaError_t state = cudaEventQuery(event);
    if (state != cudaErrorNotReady) {
      check(state);
      return true;
    }
    if (std::chrono::steady_clock::now() >= end) return false;
  }
}

// These fail only if the context is lost, and the memory with it.
void release_gpu_memory(void* data, std::size_t bytes) {
  cudaDeviceSynchronize();
  cudaMemset(data, 0, bytes);
  cudaDeviceSynchronize();
  cudaFree(data);
}

void release_pinned_memory(void* data, std::size_t bytes) {
  wipe(data, bytes);
  cudaFreeHost(data);
}

CurrentDevice::Previous::Previous() {
  static auto* const get_current = driver_function<int(void**)>("cuCtxGetCurrent");
  static auto* const set_current = driver_function<int(void*)>("cuCtxSetCurrent");
  set_current_ = set_current;
  get_current(&context_);
}

CurrentDevice::Previous::~Previous() { set_current_(context_); }

CurrentDevice::CurrentDevice(const Context& context) : context_{context.ordinal} {
  static auto* const get_id = driver_function<int(void*, u64*)>("cuCtxGetId");
  check(cudaSetDevice(context.ordinal));
  const auto result = get_id(nullptr, &context_.id);
  constexpr int kDestroyed = 709;  // CUDA_ERROR_CONTEXT_IS_DESTROYED
  if (result == kDestroyed || (result == 0 && context.id != 0 && context.id != context_.id)) {
    throw DeviceError("another library has destroyed the CUDA context: restart the process");
  }
  // The runtime numbers its errors as the driver does.
  check(cudaError_t(result));
}

}  // namespace ecbatch::cuda
