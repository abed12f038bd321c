// The steps of EdDSA that hash, for a scheme S. They are all one stage, which keeps a hasher in
// scratch only for a message of more than a segment.
#pragma once

#include <utility>

#include "core/hash/fixed.hpp"
#include "core/op/edwards/octets.hpp"
#include "core/op/steps/short_hashes.hpp"
#include "core/op/steps/subject.hpp"
#include "core/scheme/eddsa.hpp"

namespace ecbatch::edwards {

// A copy of up to 64 bytes, which the GPU holds in registers.
struct Segment {
  static constexpr u32 kMostBytes = 64;

  Words<kMostBytes / 4> words;  // what follows the bytes is of no account
  u32 size;

  EC_CALLED static Segment of(In<Cell> cell, u64 start) {
    const Cell part = cell.part(start, kMostBytes);
    Segment segment{{}, u32(part.size)};
    u32 tail = 0;
    EC_ROLLED for (u32 i = segment.size / 4 * 4; i < segment.size; ++i) {
      tail |= u32(part.byte(i)) << (24 - i % 4 * 8);
    }
    EC_UNROLL for (u32 i = 0; i < kMostBytes / 4; ++i) {
      segment.words.word[i] = i < segment.size / 4 ? part.word(4 * i) : tail;
    }
    return segment;
  }

  template <u32 kBytes, int N>
  EC_INLINE static Segment of_first(const Uint<u32, N>& octets) {
    static_assert(kBytes <= kMostBytes);
    Segment segment{{}, kBytes};
    EC_UNROLL for (u32 i = 0; 4 * i < kBytes; ++i) segment.words.word[i] = swap_bytes(octets[i]);
    return segment;
  }

  template <class Hash>
  EC_INLINE void feed(Hash& hash) const {
    [[maybe_unused]] auto rest = words;
    EC_ROLLED for (u32 at = 0; at < size; at += 4) {
#ifdef __CUDA_ARCH__
      const u32 word = rest.word[0];  // for the reason that Hasher gives
      shift_in(rest, 0);
#else
      const u32 word = words.word[at / 4];
#endif
      const u32 bytes = size - at < 4 ? size - at : 4;
      hash.put(word >> 8 * (4 - bytes), bytes);
    }
  }
};

// What is hashed before a message.
template <class S, class C>
struct Head {
  using Encoded = typename C::Encoded;
  using Digest = Octets<2 * C::kBytes>;
  static constexpr u32 kSegments = 8;

  bool signs = false;  // whether it begins with dom2 or dom4, of the contexts and `prehash`
  Column contexts{};
  u32 parts = 0;
  Scratch<Encoded> part[2] = {{nullptr, 0}, {nullptr, 0}};
  bool prehash = false;
  Scratch<Digest> prehashed{nullptr, 0};

  Head with(Scratch<Encoded> next) const {
    Head longer = *this;
    longer.part[longer.parts++] = next;
    return longer;
  }

  // Those that it does not have are empty.
  EC_INLINE Segment segment(u32 row, u32 i) const {
    const Cell context = contexts[row].part(0, kLongestContext);
    if (i == 0 && signs && (S::kAlwaysTagged || prehash || context.size != 0)) {
      const Words<1> flag_and_length{{u32(prehash) << 24 | u32(context.size) << 16}};
      constexpr u32 kTagWords = sizeof S::tag() / 4;
      return {joined(S::tag(), flag_and_length, Words<15 - kTagWords>{}), 4 * kTagWords + 2};
    }
    if (i >= 1 && i <= 4 && context.size != 0)
      return Segment::of(context, Segment::kMostBytes * (i - 1));
    if (i >= 5 && i < 5 + parts) return Segment::of_first<C::kBytes>(part[i - 5].get(row));
    if (i == 7 && prehash) return Segment::of_first<kPrehashBytes>(prehashed.get(row));
    return {};
  }
};

template <class R, class S, class C>
struct Hashing {
  using Start = Head<S, C>;
  using Hash = typename S::Hash;
  using Int = typename C::Int;
  using Digest = typename Start::Digest;
  using Short = ShortHashes<Sha2<u64>>;

  // Each takes messages that may be absent.

  static Scratch<Digest> digests(R& run, const Start& head, const Column& messages = {}) {
    const auto all = run.template scratch<Digest>();
    hash(run, {.heads = {head}, .digests = all}, messages);
    return all;
  }

  // The digests mod n.
  static Scratch<Int> scalars(R& run, const Start& head, const Column& messages) {
    const auto all = run.template scratch<Int>();
    hash(run, {.heads = {head}, .reduces = true, .scalars = all}, messages);
    return all;
  }

  // The same for two heads, as items 0 and 1. Both take a message from one reading of it.
  static Scratch<Int> scalar_pairs(R& run, const Start& first, const Start& second,
                                   const Column& messages) {
    const auto all = run.template scratch<Int>(2);
    hash(run, {.heads = {first, second}, .count = 2, .reduces = true, .scalars = all}, messages);
    return all;
  }

  // The rest are steps. They are public because nvcc allows no stage in a private function.

  struct Task {
    Start heads[2];
    u32 count = 1;
    bool reduces = false;
    Scratch<Digest> digests{nullptr, 0};
    Scratch<Int> scalars{nullptr, 0};
  };

  static void hash(R& run, const Task& task, const Column& messages) {
    if (!messages.present) return hash_piece(run, task, {nullptr, 0}, {}, 0, 1, true);
    const auto saved = run.template scratch<Hash>(task.count);
    bool is_first = true;
    run.stream(messages, [&](const Column& piece, u64 start, u64 count) {
      hash_piece(run, task, saved, piece, start, count, std::exchange(is_first, false));
    });
  }

  // Any piece may be a row's last, so each leaves a result.
  static void hash_piece(R& run, Task task, Scratch<Hash> saved, Column messages, u64 start,
                         u64 count, bool is_first) {
    const auto& fn = the_curve<C>().fn;
    const auto stage = EC_STAGE(u32 row) {
      const Cell piece = messages[row].part(start, count);
      EC_ROLLED for (u64 at = 0; at < piece.size || (at == 0 && is_first);
                     at += Segment::kMostBytes) {
        const Segment segment = Segment::of(piece, at);
        const bool begins = is_first && at == 0, ends = at + segment.size == piece.size;
        EC_ROLLED for (u32 item = 0; item < task.count; ++item) {
          Hash hash = begins ? S::start() : saved.get(row, item);
          EC_ROLLED for (u32 i = begins ? 0 : Start::kSegments; i <= Start::kSegments; ++i) {
            (i < Start::kSegments ? task.heads[item].segment(row, i) : segment).feed(hash);
          }
          if (!ends || piece.size == count) saved.put(row, hash, item);
          if (!ends) continue;
          const Digest digest = finish(hash);
          task.reduces ? task.scalars.put(row, reduced_mod(fn, digest), item)
                       : task.digests.put(row, digest, item);
        }
      }
    };
    if constexpr (HasLanes<R> && std::is_same_v<Hash, Hasher<Sha2<u64>>>) {
      const auto* loops = lanes::chosen<Short::Loops>();
      if (loops != nullptr && is_first) {
        return hash_packs(run, *loops, task, messages, std::min<u64>(count - 1, kShortBytes),
                          stage);
      }
    }
    run.each(stage);
  }

  // With the longest head, such a message fits ShortHashes.
  static constexpr u32 kShortBytes = Short::kMostBytes - Start::kSegments * Segment::kMostBytes;

  // A pack takes the stage if it has one row, or a message of more than `most` bytes.
  template <class Stage>
  static void hash_packs(R& run, const Short::Loops& loops, const Task& task,
                         const Column& messages, u64 most, const Stage& stage) {
    each_pack(0, run.rows(), [&](PackRows rows) {
      Cell cells[lanes::kLanes];
      bool is_short = rows.count > 1;
      for (u32 i = 0; i < rows.count; ++i) {
        cells[i] = messages[rows.first + i];
        is_short &= cells[i].size <= most;
      }
      if (is_short) return hash_pack(loops, task, cells, rows);
      for (u32 i = 0; i < rows.count; ++i) stage(rows.first + i);
    });
  }

  // Each message is read once, for all heads.
  __attribute__((noinline)) static void hash_pack(const Short::Loops& loops, const Task& task,
                                                  const Cell* messages, PackRows rows) {
    u8 copies[lanes::kLanes][kShortBytes];
    for (u32 i = 0; i < rows.count; ++i) {
      const Cell cell = messages[i];
      if (cell.step == 1) std::copy_n(cell.data, cell.size, copies[i]);
      for (u64 at = 0; cell.step != 1 && at < cell.size; ++at) copies[i][at] = cell.byte(at);
    }
    // Or the compiler could take a copy's bytes from the message again.
    asm volatile("" : : "r"(copies) : "memory");

    Short hashes;
    for (u32 item = 0; item < task.count; ++item) {
      const Start head = task.heads[item];
      if (head.parts > std::size(head.part)) __builtin_unreachable();
      for (u32 i = 0; i < rows.count; ++i) {
        EC_UNROLL for (u32 j = 0; j < Start::kSegments; ++j) {
          Segment segment = head.segment(rows.first + i, j);
          if (segment.size == 0) continue;
          for (u32& word : segment.words.word) word = swap_bytes(word);
          hashes[i].append(reinterpret_cast<const u8*>(segment.words.word), segment.size);
        }
        hashes[i].append(copies[i], u32(messages[i].size));
      }
      const auto states = hashes.finish(loops, Sha2<u64>::hash<16>().initial, rows.count);
      for (u32 i = 0; i < rows.count; ++i) {
        const Digest digest = as_octets(digest_of<Digest::kLimbs>(states[i]));
        const u32 row = rows.first + i;
        task.reduces ? task.scalars.put(row, reduced_mod(the_curve<C>().fn, digest), item)
                     : task.digests.put(row, digest, item);
      }
    }
  }

  EC_INLINE static Digest finish(Hash& hash) {
    return as_octets(hash.template finish<Digest::kLimbs>());
  }

  EC_INLINE static Digest as_octets(const Words<Digest::kLimbs>& words) {
    Digest digest;
    EC_UNROLL for (int i = 0; i < Digest::kLimbs; ++i) digest[i] = swap_bytes(words.word[i]);
    digest[Digest::kLimbs - 1] &= ~0U >> (Digest::kBits - 16 * C::kBytes);
    return digest;
  }
};

}  // namespace ecbatch::edwards
