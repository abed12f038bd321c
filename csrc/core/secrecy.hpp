// Where a value that was derived from a secret becomes public. In a build for the taint check
// (docs/security.md), valgrind reports any other branch or address that depends on one.
#pragma once

#include "core/base.hpp"

#if defined(ECBATCH_TAINT) && !defined(__CUDACC__)
#include <valgrind/memcheck.h>
#define EC_TELL_VALGRIND(request, ...) VALGRIND_MAKE_MEM_##request(__VA_ARGS__)
#else
#define EC_TELL_VALGRIND(request, ...)
#endif

namespace ecbatch {

// Every reason that there is.
enum class Disclosure : u8 {
  // Whether a row is bad, and why. The caller is told, and all good rows look alike.
  kValidity,
  // Whether a point operand is infinity, which is a bad row in some calls and a stand-in in all.
  kInfinity,
  // Whether hex starts with 0x. No digit is an x, so that says nothing about the value.
  kHexPrefix,
  // That a candidate for a nonce or key was discarded. The next is independent of it.
  kRejection,
  // A finished signature, or the C1 of a ciphertext, which are made to be published.
  kPublished,
  // A digest of an SM9 private key, by which its table is found. It tells only that calls have the
  // same key.
  kFingerprint,
  // Whether a transaction pays a silent payment to the scan key, which the caller is told.
  kMatch,
  // A random value in a call on public data, such as a row's weight in a batch verification. It has
  // only to be unknown to whoever has written the rows.
  kWeight,
};

template <class T>
EC_INLINE T declassify(Disclosure /*reason*/, T value) {
  EC_TELL_VALGRIND(DEFINED, &value, sizeof value);
  return value;
}

inline void declassify_bytes(Disclosure /*reason*/, [[maybe_unused]] const void* memory,
                             [[maybe_unused]] std::size_t bytes) {
  EC_TELL_VALGRIND(DEFINED, memory, bytes);
}

// For a secret that does not come from the caller.
inline void classify([[maybe_unused]] void* memory, [[maybe_unused]] std::size_t bytes) {
  EC_TELL_VALGRIND(UNDEFINED, memory, bytes);
}

}  // namespace ecbatch
