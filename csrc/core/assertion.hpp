// The ranges that comments state, as assertions. They branch on secrets, so only the checking build
// has them (docs/security.md). It reaches the GPU's arithmetic through the model on the host.
#pragma once

#if defined(ECBATCH_RANGES) && !defined(__CUDACC__)

#include <cstdio>
#include <cstdlib>

namespace ecbatch {

[[noreturn]] __attribute__((cold)) inline void fail_assertion(const char* file, int line,
                                                              const char* condition) {
  std::fprintf(stderr, "%s:%d: assertion failed: %s\n", file, line, condition);
  std::abort();
}

}  // namespace ecbatch

#define EC_ASSERT(...) \
  ((__VA_ARGS__) ? void() : ::ecbatch::fail_assertion(__FILE__, __LINE__, #__VA_ARGS__))

#else

// Not evaluated, but compiled, so that it stays true to the code.
#define EC_ASSERT(...) void(sizeof(bool(__VA_ARGS__)))

#endif
