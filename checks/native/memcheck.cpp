// Valgrind's client requests, for checks/constant_time/taint.py to call through ctypes.
#include <valgrind/memcheck.h>

#include <algorithm>
#include <tuple>
#include <vector>

#include "core/secrecy.hpp"

#pragma GCC visibility push(default)
extern "C" {

unsigned ecbatch_error_count() { return VALGRIND_COUNT_ERRORS; }

void ecbatch_taint(void* memory, std::size_t bytes) { ecbatch::classify(memory, bytes); }

// Returns how many of the bytes were tainted.
std::size_t ecbatch_untaint(void* memory, std::size_t bytes) {
  std::vector<ecbatch::u8> undefined_bits(bytes);
  std::ignore = VALGRIND_GET_VBITS(memory, undefined_bits.data(), bytes);
  VALGRIND_MAKE_MEM_DEFINED(memory, bytes);
  return bytes - std::ranges::count(undefined_bits, 0);
}
}
#pragma GCC visibility pop
