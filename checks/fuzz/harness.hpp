// What the C++ targets share. Each is one translation unit, which defines check().
#pragma once

#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <memory>
#include <span>
#include <vector>

#include "core/op/runner/column.hpp"

#define REQUIRE(...) ::ecbatch::fuzz::require(bool(__VA_ARGS__), __FILE__, __LINE__, #__VA_ARGS__)

namespace ecbatch::fuzz {

using Bytes = std::vector<u8>;
using Input = std::span<const u8>;

// Whether the parser accepted the input.
bool check(Input input);

inline void require(bool holds, const char* file, int line, const char* condition) {
  if (holds) return;
  std::fprintf(stderr, "%s:%d: the oracle requires %s\n", file, line, condition);
  std::abort();
}

// Takes the first byte, or zero if there is none.
inline u8 take(Input& input) {
  if (input.empty()) return 0;
  const u8 first = input[0];
  input = input.subspan(1);
  return first;
}

// For what OpenSSL allocates.
template <class T>
auto own(T* object, void (*release)(T*)) {
  return std::unique_ptr<T, void (*)(T*)>(object, release);
}

// Big-endian, without the code under test. The value must fit.
template <class Int>
Bytes to_bytes(const Int& value, std::size_t width) {
  const auto* first = reinterpret_cast<const u8*>(value.word);
  REQUIRE(std::all_of(first + width, first + Int::kBytes, [](u8 byte) { return byte == 0; }));
  return {std::reverse_iterator(first + width), std::reverse_iterator(first)};
}

// A copy whose units, bytes or limbs, are `step` bytes apart. Its allocation has no slack, so that
// the sanitizer sees a read past either end.
class Strided {
 public:
  Strided(Input bytes, i64 step, bool limbs = false) {
    const i64 unit = limbs ? 4 : 1, count = i64(bytes.size()) / unit;
    const i64 reach = count == 0 ? 0 : (count - 1) * std::abs(step);
    memory_ = Bytes(count == 0 ? 0 : reach + unit, 0xa5);
    cell_ = {memory_.data() + (step < 0 ? reach : 0), step, bytes.size(), limbs};
    for (i64 i = 0; i < count * unit; ++i) cell_.data[i / unit * step + i % unit] = bytes[i];
  }

  const Cell& cell() const { return cell_; }

 private:
  Bytes memory_;
  Cell cell_{};
};

// The counts of refused and accepted inputs.
inline u64* open_tally() {
  static u64 unshared[2];
  const char* path = std::getenv("FUZZ_TALLY");  // NOLINT(concurrency-mt-unsafe): one thread
  if (path == nullptr) return unshared;
  const int file = open(path, O_RDWR);
  REQUIRE(file >= 0);
  void* shared = mmap(nullptr, sizeof unshared, PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);
  REQUIRE(shared != MAP_FAILED);
  close(file);
  return static_cast<u64*>(shared);
}

}  // namespace ecbatch::fuzz

extern "C" int LLVMFuzzerTestOneInput(const ecbatch::u8* data, std::size_t size) {
  static ecbatch::u64* const tally = ecbatch::fuzz::open_tally();
  ++tally[ecbatch::fuzz::check({data, size}) ? 1 : 0];
  return 0;
}
