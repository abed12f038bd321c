// Owners of CUDA's resources.
#pragma once

#include <cuda_runtime_api.h>

#include <memory>

#include "runtime/job.hpp"

namespace ecbatch::cuda {

// Throws DeviceError unless `result` is success.
void check(cudaError_t result);

template <auto kDestroy>
struct Destroy {
  // This fails only if the context is lost, and the resource with it.
  template <class T>
  void operator()(T* handle) const {
    kDestroy(handle);
  }
};

using Stream = std::unique_ptr<CUstream_st, Destroy<cudaStreamDestroy>>;
using Event = std::unique_ptr<CUevent_st, Destroy<cudaEventDestroy>>;

Stream make_stream();
Event make_event();

// Memory that grows on demand and is kept for the next call.
template <cudaError_t (*kAllocate)(void**, std::size_t), cudaError_t (*kFree)(void*)>
class Buffer {
 public:
  // Growing loses the contents. Freeing waits for all work that may use them.
  u8* reserve(std::size_t bytes) {
    if (bytes > size_) {
      data_.reset();
      size_ = 0;
      void* fresh = nullptr;
      const std::size_t rounded = (bytes + kGrain - 1) / kGrain * kGrain;
      check(kAllocate(&fresh, rounded));
      data_.reset(static_cast<u8*>(fresh));
      size_ = rounded;
    }
    return data_.get();
  }

 private:
  static constexpr std::size_t kGrain = std::size_t{2} << 20;

  std::unique_ptr<u8, Destroy<kFree>> data_;
  std::size_t size_ = 0;
};

using DeviceBuffer = Buffer<cudaMalloc, cudaFree>;
using PinnedBuffer = Buffer<cudaMallocHost, cudaFreeHost>;

// Makes a GPU current on this thread, and then puts back what was. cudaSetDevice alone could not:
// to go back to "none" it would start device 0.
class CurrentDevice {
 public:
  explicit CurrentDevice(int ordinal);
  ~CurrentDevice();
  CurrentDevice(const CurrentDevice&) = delete;
  CurrentDevice& operator=(const CurrentDevice&) = delete;

 private:
  void* previous_ = nullptr;
  int (*set_context_)(void*) = nullptr;
};

}  // namespace ecbatch::cuda
