// The steps of EdDSA that hash, for a scheme S. Each is one stage for a piece of the messages, and
// touches no hasher in scratch unless a message goes on beyond that piece.
#pragma once

#include <utility>

#include "core/op/edwards_octets.hpp"
#include "core/scheme/eddsa.hpp"

namespace ecbatch::edwards {

template <class S, class C>
struct Preimage {
  using Hash = typename S::Hash;
  using Encoded = typename C::Encoded;
  using Digest = Octets<2 * C::kBytes>;

  // What is hashed, in order. The messages come last.
  bool signs = false;  // dom2 or dom4, of the contexts and the flag for a prehash
  Column contexts{};
  u32 parts = 0;
  Scratch<Encoded> first{nullptr, 0}, second{nullptr, 0};
  bool prehash = false;
  Scratch<Digest> prehashed{nullptr, 0};

  Preimage with(Scratch<Encoded> part) const {
    Preimage longer = *this;
    (longer.parts++ == 0 ? longer.first : longer.second) = part;
    return longer;
  }

  EC_INLINE Hash start(u32 row) const {
    Hash hash = S::start();
    const Cell context = contexts[row].part(0, kLongestContext);
    if (signs && (S::kAlwaysTagged || prehash || context.size != 0)) {
      put_words(hash, S::tag());
      hash.put(u32(prehash) << 8 | u32(context.size), 2);
      EC_ROLLED for (u32 i = 0; i < context.size; ++i) hash.put(context.byte(i), 1);
    }
    EC_ROLLED for (u32 i = 0; i < parts; ++i) {
      put_octets<C::kBytes>(hash, i == 0 ? first.get(row) : second.get(row));
    }
    if (prehash) put_octets<kPrehashBytes>(hash, prehashed.get(row));
    return hash;
  }

  EC_INLINE static Digest finish(Hash hash) {
    const auto words = hash.template finish<Digest::kLimbs>();
    Digest digest;
    EC_UNROLL for (int i = 0; i < Digest::kLimbs; ++i) digest[i] = swap_bytes(words.word[i]);
    digest[Digest::kLimbs - 1] &= ~0U >> (Digest::kBits - 16 * C::kBytes);
    return digest;
  }

 private:
  template <u32 kCount>
  EC_INLINE static void put_words(Hash& hash, Words<kCount> words) {
    EC_ROLLED for (u32 i = 0; i < kCount; ++i, shift_in(words, 0)) hash.put(words.word[0], 4);
  }

  // Its first kBytes.
  template <u32 kBytes, class Value>
  EC_INLINE static void put_octets(Hash& hash, const Value& value) {
    static_assert(kBytes % 4 <= 1);
    Words<kBytes / 4> words;
    EC_UNROLL for (u32 i = 0; i < kBytes / 4; ++i) words.word[i] = swap_bytes(value[i]);
    put_words(hash, words);
    if constexpr (kBytes % 4 != 0) hash.put(value[kBytes / 4], 1);
  }
};

template <class R, class S, class C>
class Hashing {
 public:
  using Input = Preimage<S, C>;
  using Hash = typename S::Hash;
  using Int = typename C::Int;
  using Digest = typename Input::Digest;

  Hashing(R& run, const C& curve) : run_(run), curve_(curve) {}

  Scratch<Digest> digests(const Input& input, const Column& messages = {}) {
    const auto all = run_.template scratch<Digest>();
    by_pieces(messages, 1, [&](const Piece& piece) { digest_piece(run_, input, piece, all); });
    return all;
  }

  // The digests mod n.
  Scratch<Int> scalars(const Input& input, const Column& messages) {
    const auto all = run_.template scratch<Int>();
    by_pieces(messages, 1,
              [&](const Piece& piece) { scalar_piece(run_, curve_.fn, input, piece, all); });
    return all;
  }

  // The same for two inputs, as items 0 and 1. Both take each byte of a message from one load.
  Scratch<Int> scalar_pairs(const Input& one, const Input& other, const Column& messages) {
    const auto all = run_.template scratch<Int>(2);
    by_pieces(messages, 2,
              [&](const Piece& piece) { pair_piece(run_, curve_.fn, one, other, piece, all); });
    return all;
  }

  // The rest are steps. They are public because nvcc allows no stage in a private function.

  // Any piece may be a row's last, so each one leaves a result.
  struct Piece {
    Column messages;
    u64 start, count;
    bool is_first;
    Scratch<Hash> saved;

    EC_INLINE Cell operator[](u32 row) const { return messages[row].part(start, count); }
    EC_INLINE bool reaches(u32 row) const { return is_first || (*this)[row].size != 0; }

    EC_INLINE Hash resume(const Input& input, u32 row, u32 item = 0) const {
      return is_first ? input.start(row) : saved.get(row, item);
    }

    template <class... Hashes>
    EC_INLINE void feed(u32 row, Hashes&... hashes) const {
      const Cell cell = (*this)[row];
      EC_ROLLED for (u64 i = 0; i < cell.size;) {
        const u32 bytes = i + 4 <= cell.size ? 4 : 1;
        const u32 value = bytes == 4 ? cell.word(i) : cell.byte(i);
        (hashes.put(value, bytes), ...);
        i += bytes;
      }
      if (u32 item = 0; cell.size == count) (saved.put(row, hashes, item++), ...);
    }
  };

  static void digest_piece(R& run, Input input, Piece piece, Scratch<Digest> all) {
    run.each(EC_STAGE(u32 row) {
      if (!piece.reaches(row)) return;
      Hash hash = piece.resume(input, row);
      piece.feed(row, hash);
      all.put(row, Input::finish(hash));
    });
  }

  static void scalar_piece(R& run, const typename C::Fn& fn, Input input, Piece piece,
                           Scratch<Int> all) {
    run.each(EC_STAGE(u32 row) {
      if (!piece.reaches(row)) return;
      Hash hash = piece.resume(input, row);
      piece.feed(row, hash);
      all.put(row, reduced_mod(fn, Input::finish(hash)));
    });
  }

  static void pair_piece(R& run, const typename C::Fn& fn, Input one, Input other, Piece piece,
                         Scratch<Int> all) {
    run.each(EC_STAGE(u32 row) {
      if (!piece.reaches(row)) return;
      Hash first = piece.resume(one, row, 0), second = piece.resume(other, row, 1);
      piece.feed(row, first, second);
      all.put(row, reduced_mod(fn, Input::finish(first)), 0);
      all.put(row, reduced_mod(fn, Input::finish(second)), 1);
    });
  }

 private:
  template <class Take>
  void by_pieces(const Column& messages, u32 hashers, Take take) {
    if (!messages.present) return take(Piece{{}, 0, 1, true, {nullptr, 0}});
    const auto saved = run_.template scratch<Hash>(hashers);
    bool is_first = true;
    run_.stream(messages, [&](const Column& piece, u64 start, u64 count) {
      take(Piece{piece, start, count, std::exchange(is_first, false), saved});
    });
  }

  R& run_;
  const C& curve_;
};

}  // namespace ecbatch::edwards
