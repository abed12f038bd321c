// Operands and results as operations see them: a pointer and strides, and a status for each row.
#pragma once

#include "core/assertion.hpp"
#include "core/base.hpp"

namespace ecbatch {

// Why a row has no result. The values are repeated in python/ecbatch/_base/status.py, which also
// has the causes that arise before an operation runs.
enum class Cause : u8 {
  kLength = 1,
  kEncoding = 2,
  kRange = 3,
  kNotOnCurve = 4,
  kInfinity = 5,
  kUnusableNonce = 6,
  kRetry = 7,  // a drawn nonce was unusable: run the row again
  kMismatch = 8,
  kHighS = 9,
  kNoKey = 10,  // none can be recovered
  kEmpty = 11,
  kNoInverse = 12,
  kNoRoot = 13,
  kSmallOrder = 14,
  kNotInSubgroup = 15,
  kFiller = 24,   // a private key that is what bad rows are filled with
  kChanged = 25,  // a message that differed between its two readings
};

// A status is zero, or a cause with the position of the operand at fault above it.
constexpr int kCauseBits = 5;

// One row's value in one column. In limb form it is a run of integers of equal length, each as
// 32-bit limbs from the least significant; otherwise it is bytes, and integers are big-endian.
struct Cell {
  u8* data;
  i64 step;  // from one byte, or limb, to the next
  u64 size;  // in bytes
  bool limbs;

  EC_INLINE u8 byte(u64 i) const {
    EC_ASSERT(i < size);
    return data[i64(i) * step];
  }

  EC_INLINE void set_byte(u64 i, u8 value) const {
    EC_ASSERT(i < size);
    data[i64(i) * step] = value;
  }

  EC_INLINE u32 word(u64 i) const {
    EC_ASSERT(i + 4 <= size);
    if (step == 1 && is_addressable(data + i)) return swap_bytes(load(data + i));
    return u32(byte(i)) << 24 | u32(byte(i + 1)) << 16 | u32(byte(i + 2)) << 8 | byte(i + 3);
  }

  // What an integer of so many bytes takes here.
  EC_INLINE u32 room_for(u32 bytes) const { return limbs ? (bytes + 3) / 4 * 4 : bytes; }

  // At most `count` bytes from `start` on.
  EC_INLINE Cell part(u64 start, u64 count) const {
    if (start >= size) return {data, step, 0, limbs};
    return {data + i64(start) * step, step, size - start < count ? size - start : count, limbs};
  }

  // The integer in bytes [start, start + length). If it is longer than an Int, by whole limbs, its
  // leading part.
  template <class Int>
  EC_INLINE Int integer(u32 start = 0, u32 length = Int::kBytes) const {
    EC_ASSERT(start + length <= size);
#ifdef __CUDA_ARCH__
    if (length == Int::kBytes && limbs) {
      Int value;
      EC_UNROLL for (int i = 0; i < Int::kLimbs; ++i) value[i] =
          load(data + (start / 4 + i) * step);
      return value;
    }
    if constexpr (Int::kBytes % 16 == 0) {
      if (length == Int::kBytes && has_quads(start)) {
        uint4 quads[Int::kBytes / 16];
        EC_UNROLL for (int i = 0; i < Int::kBytes / 16; ++i) quads[i] = quad(start, i);
        Int stored;
        memcpy(&stored, quads, Int::kBytes);
        return reversed(stored);
      }
    }
#endif
    return read<Int>(*this, start, length);
  }

  template <class Int>
  EC_INLINE void set_integer(u32 start, const Int& value) const {
    EC_ASSERT(start + Int::kBytes <= size);
#ifdef __CUDA_ARCH__
    if constexpr (Int::kBytes % 16 == 0) {
      if (has_quads(start)) {
        const Int stored = reversed(value);
        uint4 quads[Int::kBytes / 16];
        memcpy(quads, &stored, Int::kBytes);
        EC_UNROLL for (int i = 0; i < Int::kBytes / 16; ++i) quad(start, i) = quads[i];
        return;
      }
    }
#endif
    u8* first = data + (limbs ? start / 4 : start) * step;
    EC_UNROLL for (int i = 0; i < Int::kLimbs; ++i) {
      if (limbs) {
        store(first + i * step, value.limb(i));
      } else {
        store(first + 4 * i, swap_bytes(value.limb(Int::kLimbs - 1 - i)));
      }
    }
  }

  // In bytes [start, start + length), which must hold the value.
  template <class Int>
  EC_INLINE void set_integer(u32 start, u32 length, const Int& value) const {
    EC_ASSERT(start + length <= size && length <= Int::kBytes);
    if (length == Int::kBytes) return set_integer(start, value);
    write<Int>(*this, start, length, value);
  }

  EC_INLINE void set_word(u64 i, u32 value) const {
    EC_ASSERT(i + 4 <= size);
    store(data + i, swap_bytes(value));
  }

  EC_INLINE void fill(u8 value) const {
    for (u64 i = 0; i < size; ++i) data[limbs ? i64(i / 4) * step + i64(i % 4) : i64(i)] = value;
  }

 private:
#ifdef __CUDA_ARCH__
  // The rows of a warp lie far apart in byte form, so each access costs a sector a thread. Moving
  // 16 bytes at a time takes a quarter as many.
  EC_INLINE bool has_quads(u32 start) const {
    return !limbs && step == 1 && reinterpret_cast<u64>(data + start) % 16 == 0;
  }

  EC_INLINE uint4& quad(u32 start, int i) const {
    return reinterpret_cast<uint4*>(data + start)[i];
  }

  template <class Int>
  EC_INLINE static Int reversed(const Int& value) {
    Int other;
    EC_UNROLL for (int i = 0; i < Int::kLimbs; ++i) other[i] =
        swap_bytes(value[Int::kLimbs - 1 - i]);
    return other;
  }
#endif

  template <class Int>
  EC_CALLED static Int read(In<Cell> cell, u32 start, u32 length) {
    const u32 kept = length < Int::kBytes ? length : Int::kBytes;
    Int value{};
    EC_UNROLL for (u32 i = 0; i < Int::kLimbs; ++i) {
      u32 limb = 0;
      if (4 * i + 4 > kept) {
        EC_ROLLED for (u32 j = 0; 4 * i + j < kept; ++j) limb = limb << 8 | cell.byte(start + j);
      } else if (cell.limbs) {
        limb = load(cell.data + ((start + length - kept) / 4 + i) * cell.step);
      } else {
        limb = cell.word(start + kept - 4 * i - 4);
      }
      value.set_limb(int(i), limb);
    }
    return value;
  }

  template <class Int>
  EC_CALLED static void write(In<Cell> cell, u32 start, u32 length, In<Int> value) {
    EC_UNROLL for (u32 i = 0; i < Int::kLimbs; ++i) {
      u32 limb = value.limb(int(i));
      if (4 * i + 4 > length) {
        EC_ROLLED for (u32 j = length; j > 4 * i; --j, limb >>= 8) {
          cell.set_byte(start + j - 4 * i - 1, u8(limb));
        }
      } else if (cell.limbs) {
        store(cell.data + (start / 4 + i) * cell.step, limb);
      } else {
        cell.set_word(start + length - 4 * i - 4, limb);
      }
    }
  }

  // Only the GPU needs a word to be aligned, and its limbs always are.
  EC_INLINE static bool is_addressable([[maybe_unused]] const u8* at) {
#ifdef __CUDA_ARCH__
    return reinterpret_cast<u64>(at) % 4 == 0;
#else
    return true;
#endif
  }

  EC_INLINE static u32 load(const u8* at) {
#ifdef __CUDA_ARCH__
    return *reinterpret_cast<const u32*>(at);
#else
    u32 word = 0;
    __builtin_memcpy(&word, at, 4);
    return word;
#endif
  }

  EC_INLINE static void store(u8* at, u32 word) {
#ifdef __CUDA_ARCH__
    if (is_addressable(at)) {
      *reinterpret_cast<u32*>(at) = word;
      return;
    }
#endif
    EC_UNROLL for (int i = 0; i < 4; ++i) at[i] = u8(word >> 8 * i);
  }
};

// A result's bytes are adjacent, unless it is in limb form. An operand may have any steps.
struct Column {
  u8* data = nullptr;
  // If set, row i is the bytes of `data` from offsets[i * offset_step] to the offset after that.
  const i64* offsets = nullptr;
  // Where a result as long as the operand goes, at the same offsets. On the GPU it is `data`.
  u8* target = nullptr;
  u8* status = nullptr;  // the same for all columns of a batch
  i64 row_step = 0;      // zero for one value that serves every row
  i64 step = 1;
  u64 width = 0;
  bool limbs = false;
  bool present = false;
  bool single = false;  // the call has one value for all of its rows
  bool on_gpu = false;  // the caller's array is in the memory of the GPU that runs the call
  u8 position = 0;
  u8 offset_step = 1;  // 2 where each row has a start and an end of its own

  EC_INLINE Cell operator[](u64 row) const {
    if (offsets == nullptr) return {data + i64(row) * row_step, step, width, limbs};
    const i64* span = offsets + row * offset_step;
    return {data + span[0], step, u64(span[1] - span[0]), limbs};
  }

  Column at_target() const {
    Column result = *this;
    result.data = target;
    return result;
  }

  EC_INLINE bool is_good(u32 row) const { return status[row] == 0; }

  // Returns `condition`. A row keeps the first cause that it is given.
  EC_INLINE bool require(bool condition, u32 row, Cause cause) const {
    if (!condition && is_good(row)) status[row] = u8(u8(cause) | position << kCauseBits);
    return condition;
  }

  Column from_row(u64 first) const {
    Column rest = *this;
    if (status != nullptr) rest.status += first;
    if (offsets != nullptr) {
      rest.offsets += first * offset_step;
    } else {
      rest.data += i64(first) * row_step;
    }
    return rest;
  }
};

// A column of one row, for reading a single operand apart from its batch.
inline Column column_of(const Cell& cell, u8& status) {
  return {.data = cell.data,
          .status = &status,
          .step = cell.step,
          .width = cell.size,
          .limbs = cell.limbs};
}

}  // namespace ecbatch
