// What an operation and a back end tell each other about public keys that repeat in a column.
// runtime/key_sharing.hpp describes the method.
#pragma once

#include "core/curve/comb.hpp"
#include "core/op/runner/column.hpp"

namespace ecbatch {

// What the combs of an operation's keys take. Costs are in products of the field.
struct KeyTraits {
  static constexpr std::size_t kUserIds = 3;  // the operand that Z is made from, beside the key

  u32 order_bits = 0;   // zero if this call has no use for combs
  u32 longest_key = 0;  // in bytes
  u32 point_bytes = 0;
  u32 tooth_bytes = 0;
  u32 identity_bytes = 0;  // of SM2's Z, if that is the same in all rows of a key
  u32 addition_cost = 0;
  u32 doubling_cost = 0;
  u32 building_factor = 1;  // how many of a row's products one takes that builds a comb
  u32 plain_cost = 0;       // of a row without a comb
  bool secret_scalars = false;
};

// A place in a hash table of keys. It holds only part of a hash, so a match proves nothing.
struct KeySlot {
  static constexpr u32 kHasComb = 1U << 31;
  // A key that finds no place among so many is not shared. This bounds what collisions can cost.
  static constexpr u32 kProbes = 16;

  u32 tag;    // zero while the slot is free
  u32 value;  // about how many rows have the key, or else kHasComb and the key's number
};

// A key's comb. Keys that have none take no room, so both positions ascend with the key's number.
struct Comb {
  // Rows whose combs have the same rank run side by side. Rank zero is that of rows without one.
  static constexpr u32 kRanks = 12;

  u32 first_entry;
  u32 first_tooth;  // among those that are built together
  CombShape shape;
  u8 rank;
};

// The bytes [start, end) of a column's data.
struct alignas(16) Span {
  i64 start, end;
};

// The jobs that come before the operation itself, and what their rows are.
enum class KeyTask : u8 {
  kCount,   // those of the call. A key is given a number and copied at its kFewestRows-th row
  kTotal,   // one. The result is how many keys have a number
  kTally,   // the numbered keys. The result is how many rows each has
  kTeeth,   // some of those keys, whose Comb is the operand
  kAffine,  // their teeth
  kEntries  // the entries of their combs
};

// All pointers are to the memory of the device that runs the call.
struct SharedKeys {
  static constexpr u32 kFewestRows = 4;

  u64 seed = 0;  // of the hash
  KeySlot* slots = nullptr;
  u32 first_slots = 0;  // where probes may start; KeySlot::kProbes more follow

  u32* numbered = nullptr;  // how many keys have asked for a number
  u32 most_keys = 0;
  u32 room = 0;  // for a key's bytes, a multiple of 16
  // By key.
  u8* bytes = nullptr;
  Span* spans = nullptr;
  u32* slot_of = nullptr;
  Comb* combs = nullptr;
  void* points = nullptr;
  void* identities = nullptr;  // or null
  void* entries = nullptr;

  // For the jobs that come first.
  KeyTask task = KeyTask::kCount;
  bool limbs = false;  // the form of the keys
  u32 first_key = 0, end_key = 0;
  void* teeth = nullptr;  // of those keys
};

// Word i of a key in either form. The last may be short.
EC_INLINE u32 key_word(const Cell& key, u32 i) {
  if (key.limbs) return key.integer<Uint<u32, 1>>(4 * i)[0];
  if (4 * i + 4 <= key.size) return key.word(4 * i);
  u32 word = 0;
  EC_ROLLED for (u32 at = 4 * i; at < key.size; ++at) word = word << 8 | key.byte(at);
  return word;
}

EC_INLINE bool is_same_key(const Cell& one, const Cell& other) {
  if (one.size != other.size) return false;
  u32 difference = 0;
  EC_ROLLED for (u32 i = 0; 4 * i < one.size; ++i) {
    difference |= key_word(one, i) ^ key_word(other, i);
  }
  return difference == 0;
}

// The finalizer of SplitMix64 (Steele, Lea and Flood, 2014). It is one-to-one.
EC_INLINE u64 scrambled(u64 x) {
  x = (x ^ x >> 30) * 0xbf58476d1ce4e5b9;
  x = (x ^ x >> 27) * 0x94d049bb133111eb;
  return x ^ x >> 31;
}

// The next of that generator's numbers.
EC_INLINE u64 next_random(u64& state) { return scrambled(state += 0x9e3779b97f4a7c15); }

// A sum of the key's words, each times a random number, mod 2^64. Whoever chooses two keys without
// knowing the seed makes them collide once in about 2^32 tries.
EC_INLINE u64 key_hash(const Cell& key, u64 seed) {
  u64 sum = next_random(seed) * key.size;
  EC_ROLLED for (u32 i = 0; 4 * i < key.size; ++i) sum += next_random(seed) * key_word(key, i);
  return scrambled(sum);
}

}  // namespace ecbatch
