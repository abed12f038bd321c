// What sets the two instances of EdDSA apart (RFC 8032, sections 5.1 and 5.2), beside their curves.
#pragma once

#include "core/curve/edwards_parameters.hpp"
#include "core/hash/hasher.hpp"
#include "core/hash/sha2.hpp"
#include "core/hash/shake.hpp"

namespace ecbatch {

// As in python/ecbatch/_curves/edwards.py.
constexpr u32 kLongestContext = 255;

// The bytes of PH(M), for both.
constexpr u32 kPrehashBytes = 64;

struct Ed25519 {
  using Parameters = edwards::Parameters25519;
  using Hash = Hasher<Sha2<u64>>;
  static constexpr bool kCofactored = false;
  // Without a context or a prehash, nothing comes before the rest of what is hashed.
  static constexpr bool kAlwaysTagged = false;

  EC_INLINE static Hash start() { return Hash(Sha2<u64>::hash<16>()); }

  // "SigEd25519 no Ed25519 collisions"
  EC_INLINE static Words<8> tag() {
    return {{0x53696745, 0x64323535, 0x3139206e, 0x6f204564, 0x32353531, 0x3920636f, 0x6c6c6973,
             0x696f6e73}};
  }
};

struct Ed448 {
  using Parameters = edwards::Parameters448;
  using Hash = Shake256;
  static constexpr bool kCofactored = true;
  static constexpr bool kAlwaysTagged = true;

  EC_INLINE static Hash start() { return {}; }

  // "SigEd448"
  EC_INLINE static Words<2> tag() { return {{0x53696745, 0x64343438}}; }
};

}  // namespace ecbatch
