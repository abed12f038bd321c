// The library's operations on one tiny curve and one runner, behind an interface with no templates.
#pragma once

#include <functional>
#include <string>

#include "core/op/runner/batch.hpp"
#include "textbook.hpp"

namespace exhaustive {

using ecbatch::u32;
using ecbatch::u64;
using ecbatch::u8;

enum class Op : u8 {
  kFpmul,
  kUpmul,
  kAdd,
  kNegate,
  kIsValidPoint,
  kEncodePoints,
  kPublicKeys,
  kEcdh,
  kSignEcdsa,
  kSignSm2,
  kVerifyEcdsa,
  kVerifySm2,
  kSignRecoverable,
  kRecover,
};

// The library's code for a curve: that of a tuned one, or that which takes its numbers at run time.
enum class Code : u8 { kTuned, kUntuned };

struct Subject {
  const Textbook& curve;
  Code code;
  int p_bits, n_bits;  // as the library has them: on a tuned curve, those of the word
  bool like_gpu;
  int secret_window, public_window;
  // A nonce that the operation has to draw is taken from the batch's seed.
  std::function<void(Op, const ecbatch::Batch&, u32 rows)> perform;

  u32 p_bytes() const { return u32(p_bits + 7) / 8; }
  u32 n_bytes() const { return u32(n_bits + 7) / 8; }

  // How many values an operand of each kind can have.
  Number coordinates() const { return Number{1} << 8 * p_bytes(); }
  Number scalars() const { return Number{1} << 8 * n_bytes(); }
  Number digests() const { return Number{1} << n_bits; }
};

// In a word of 1 or 2 `bytes`. Scalars need an order n that fills it; points alone do not.
Subject make_tuned(const Textbook& curve, u32 bytes, bool like_gpu);

// In a word of 32 bits, as the library reads digests by whole limbs. n has at least 6 bits.
Subject make_untuned(const Textbook& curve, bool like_gpu);

}  // namespace exhaustive
