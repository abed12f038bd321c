// What SM9 (GB/T 38635.2) does to one row, beside the arithmetic of its groups.
#pragma once

#include "core/field/uint.hpp"
#include "core/scheme/key_stream.hpp"

namespace ecbatch::sm9 {

// The byte that a hash starts with.
enum class Tag : u8 {
  kIdentity = 0x01,
  kMessage = 0x02,
  kFromResponder = 0x82,
  kFromInitiator = 0x83,
  // These are not the standard's. Each begins the hash that draws a secret for one purpose.
  kMasterSecret = 0xf0,
  kSigningNonce,
  kEncapsulatingNonce,
  kEncryptingNonce,
  kEphemeralSecret,
};

// H1 and H2 reduce 40 bytes. A nonce has so many that no test can tell it from uniform.
constexpr u32 kHashedBytes = 40, kNonceBytes = 56;

// So many bytes of the key stream, 33 to 64, mod n - 1, plus 1. That modulus is even, so this is
// long division.
template <class Int>
EC_INLINE Int scalar_from(const HashedSecret& secret, u32 bytes, const Int& n) {
  using Word = typename Int::Word;
  const Int one{{1}}, modulus = n - one;
  Int rest = reduce_once(leading_integer<Int>(secret.block(1)), Word{0}, modulus);
  Int next = leading_integer<Int>(secret.block(2));
  EC_ROLLED for (u32 bit = Int::kBits; bit < 8 * bytes; ++bit) {
    Int doubled = shift_left<1>(rest);
    doubled[0] |= top_bits<1>(next);
    rest = reduce_once(doubled, Word{top_bits<1>(rest)}, modulus);
    next = shift_left<1>(next);
  }
  return rest + one;
}

// SEQUENCE { OCTET STRING h, BIT STRING 04 || x || y }, which has one length.
struct DerSignature {
  static constexpr u32 kBytes = 104;
  static constexpr u32 kH = 4, kPoint = 39;  // where they start
  static constexpr u32 kBeforeH = 0x30660420, kAfterH = 0x03420004;
};

}  // namespace ecbatch::sm9
