// Reading and writing DER against OpenSSL, on both sizes of word and on strided cells.
#include "core/scheme/der.hpp"

#include <openssl/bn.h>
#include <openssl/ec.h>
#include <openssl/err.h>

#include <algorithm>
#include <cstring>
#include <optional>

#include "../harness.hpp"

namespace ecbatch::fuzz {
namespace {

constexpr int kWidth = 32;

struct Pair {
  Bytes r = Bytes(kWidth), s = Bytes(kWidth);
};

Bytes encode(const Pair& pair) {
  const auto signature = own(ECDSA_SIG_new(), ECDSA_SIG_free);
  ECDSA_SIG_set0(signature.get(), BN_bin2bn(pair.r.data(), kWidth, nullptr),
                 BN_bin2bn(pair.s.data(), kWidth, nullptr));
  Bytes encoded(i2d_ECDSA_SIG(signature.get(), nullptr));
  u8* at = encoded.data();
  i2d_ECDSA_SIG(signature.get(), &at);
  return encoded;
}

// OpenSSL reads BER too, so an input is strict only if it is what OpenSSL would write.
std::optional<Pair> decode(Input input) {
  const u8* at = input.data();
  const auto signature = own(d2i_ECDSA_SIG(nullptr, &at, long(input.size())), ECDSA_SIG_free);
  ERR_clear_error();
  Pair pair;
  const bool fits = signature != nullptr &&
                    BN_bn2binpad(ECDSA_SIG_get0_r(signature.get()), pair.r.data(), kWidth) > 0 &&
                    BN_bn2binpad(ECDSA_SIG_get0_s(signature.get()), pair.s.data(), kWidth) > 0;
  if (fits && std::ranges::equal(encode(pair), input)) return pair;
  return std::nullopt;
}

template <class Int>
void check_writing(const Signature<Int>& signature, i64 step) {
  const Strided out(Bytes(der::kLongest<Int>), step);
  Bytes written(der::write_vartime(out.cell(), signature));
  for (u64 i = 0; i < written.size(); ++i) written[i] = out.cell().byte(i);
  REQUIRE(written == encode({to_bytes(signature.r), to_bytes(signature.s)}));
}

template <class Int>
void check_words(Input input, i64 step, const std::optional<Pair>& expected) {
  Signature<Int> signature{};
  REQUIRE(der::read_vartime(Strided(input, step).cell(), signature) == expected.has_value());
  if (expected) {
    REQUIRE(to_bytes(signature.r) == expected->r && to_bytes(signature.s) == expected->s);
  } else if (!input.empty()) {
    // The writer also gets values that the reader has not chosen.
    std::memcpy(&signature, input.data(), std::min(input.size(), sizeof signature));
  }
  check_writing(signature, step);
}

// Mutation seldom keeps three lengths in step. So a first byte from 0x80 on says where to cut the
// rest into two integers, which are then given their tags and lengths.
Bytes framed(Input input) {
  if (input.empty() || input[0] < 0x80) return {input.begin(), input.end()};
  const u8 choice = take(input);
  const std::size_t cut = choice % (input.size() + 1);
  Bytes row{0x30, u8(input.size() + 4)};
  for (const Input content : {input.first(cut), input.subspan(cut)}) {
    row.insert(row.end(), {0x02, u8(content.size())});
    row.insert(row.end(), content.begin(), content.end());
  }
  return row;
}

}  // namespace

bool check(Input input) {
  const Bytes row = framed(input);
  const std::optional<Pair> expected = decode(row);
  for (const i64 step : {1, 3, -1}) {
    check_words<Uint256<u32>>(row, step, expected);
    check_words<Uint256<u64>>(row, step, expected);
  }
  return expected.has_value();
}

}  // namespace ecbatch::fuzz
