// Takes the place of this folder in a build for the CPU alone.
#include "cuda/cuda.hpp"

namespace ecbatch::cuda {
namespace {

[[noreturn]] void refuse() { throw DeviceError("this copy of ecbatch was built without CUDA"); }

}  // namespace

int device_count() { refuse(); }
int capability(int) { refuse(); }
std::string open(int) { refuse(); }
bool run(int, const Job&) { refuse(); }
std::shared_ptr<Allocation> allocate(int, std::size_t) { refuse(); }
void copy(int, Direction, u8*, const u8*, std::size_t, u32, const Poll&) { refuse(); }
int owner_of(const void*) { refuse(); }
std::uintptr_t intake_stream(int) { refuse(); }
void wait_for_stream(int, std::uintptr_t, const Poll&) { refuse(); }
void wait_for_all_streams(int) { refuse(); }
OperationNames operations() { return {}; }
void clear_caches() {}

}  // namespace ecbatch::cuda
