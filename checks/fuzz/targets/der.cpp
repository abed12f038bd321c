// Reading and writing DER against OpenSSL, at several widths, on both sizes of word and on strided
// cells. An input counts as accepted if it is so at the greatest width.
#include "core/scheme/der.hpp"

#include <openssl/bn.h>
#include <openssl/ec.h>
#include <openssl/err.h>

#include <algorithm>
#include <optional>

#include "../harness.hpp"

namespace ecbatch::fuzz {
namespace {

struct Pair {
  Bytes r, s;

  bool operator==(const Pair&) const = default;
};

Bytes encode(const Pair& pair) {
  const auto signature = own(ECDSA_SIG_new(), ECDSA_SIG_free);
  ECDSA_SIG_set0(signature.get(), BN_bin2bn(pair.r.data(), int(pair.r.size()), nullptr),
                 BN_bin2bn(pair.s.data(), int(pair.s.size()), nullptr));
  Bytes encoded(i2d_ECDSA_SIG(signature.get(), nullptr));
  u8* at = encoded.data();
  i2d_ECDSA_SIG(signature.get(), &at);
  return encoded;
}

// OpenSSL reads BER too, so an input is strict only if it is what OpenSSL would write.
std::optional<Pair> decode(Input input, u32 width) {
  const u8* at = input.data();
  const auto signature = own(d2i_ECDSA_SIG(nullptr, &at, long(input.size())), ECDSA_SIG_free);
  ERR_clear_error();
  Pair pair{Bytes(width), Bytes(width)};
  const bool fits =
      signature != nullptr &&
      BN_bn2binpad(ECDSA_SIG_get0_r(signature.get()), pair.r.data(), int(width)) > 0 &&
      BN_bn2binpad(ECDSA_SIG_get0_s(signature.get()), pair.s.data(), int(width)) > 0;
  if (fits && std::ranges::equal(encode(pair), input)) return pair;
  return std::nullopt;
}

template <class Int>
Pair pair_of(const Signature<Int>& signature, u32 width) {
  return {to_bytes(signature.r, width), to_bytes(signature.s, width)};
}

// Of the first `width` bytes at most, which it takes.
template <class Int>
Int take_integer(Input& input, u32 width) {
  Int value{};
  const std::size_t count = std::min<std::size_t>(input.size(), width);
  std::copy_n(input.begin(), count, reinterpret_cast<u8*>(value.word));
  input = input.subspan(count);
  return value;
}

template <class Int>
void check_writing(const Signature<Int>& signature, u32 width, i64 step) {
  const Strided out(Bytes(der::longest(width)), step);
  Bytes written(der::write_vartime(out.cell(), signature));
  for (u64 i = 0; i < written.size(); ++i) written[i] = out.cell().byte(i);
  REQUIRE(written == encode(pair_of(signature, width)));
}

template <class Int>
void check_words(Input input, u32 width, i64 step, const std::optional<Pair>& expected) {
  Signature<Int> signature{};
  REQUIRE(der::read_vartime(Strided(input, step).cell(), width, signature) == expected.has_value());
  if (expected) {
    REQUIRE(pair_of(signature, width) == *expected);
  } else {
    // The writer also gets values that the reader has not chosen.
    signature = {take_integer<Int>(input, width), take_integer<Int>(input, width)};
  }
  check_writing(signature, width, step);
}

// In the integers of the suite for kBits.
template <int kBits>
bool check_width(Input row, u32 width) {
  constexpr i64 kSteps[] = {1, 3, -1};
  const i64 step = kSteps[row.empty() ? 0 : row.back() % 3];
  const std::optional<Pair> expected = decode(row, width);
  check_words<UintOf<u32, kBits>>(row, width, step, expected);
  check_words<UintOf<u64, kBits>>(row, width, step, expected);
  return expected.has_value();
}

// Mutation seldom keeps three lengths in step. So a first byte from 0x80 on says where to cut the
// rest into two integers, which are then given their tags and lengths.
Bytes framed(Input input) {
  if (input.empty() || input[0] < 0x80) return {input.begin(), input.end()};
  const u8 choice = take(input);
  const std::size_t cut = choice % (input.size() + 1), length = input.size() + 4;
  Bytes row{0x30, u8(length)};
  if (length >= 0x80) row.insert(row.begin() + 1, 0x81);
  for (const Input content : {input.first(cut), input.subspan(cut)}) {
    row.insert(row.end(), {0x02, u8(content.size())});
    row.insert(row.end(), content.begin(), content.end());
  }
  return row;
}

}  // namespace

// 61 is the least width at which the sequence's length can have the long form.
bool check(Input input) {
  const Bytes row = framed(input);
  check_width<192>(row, 1);
  check_width<192>(row, 21);
  check_width<256>(row, 32);
  check_width<384>(row, 48);
  check_width<522>(row, 61);
  return check_width<522>(row, 66);
}

}  // namespace ecbatch::fuzz
