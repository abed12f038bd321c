// read_point against OpenSSL, on both sizes of word, on strided cells and in limb form. The first
// byte picks the curve and the step; from 0x80 on, it makes the rest into 02 || x or 03 || x.
#include <openssl/bn.h>
#include <openssl/ec.h>
#include <openssl/err.h>
#include <openssl/obj_mac.h>

#include <algorithm>
#include <array>
#include <optional>

#include "../harness.hpp"
#include "core/curve/parameters.hpp"
#include "core/op/steps/reading.hpp"

namespace ecbatch::fuzz {
namespace {

// What a coordinate takes.
std::size_t width_of(const EC_GROUP* group) { return (EC_GROUP_get_degree(group) + 7) / 8; }

struct Outcome {
  std::optional<Cause> cause;
  Bytes xy;  // zeros stand in for a bad row

  bool operator==(const Outcome&) const = default;
};

Outcome decode(const EC_GROUP* group, Input row) {
  const std::size_t size = row.size(), width = width_of(group);
  const bool compressed = size == width + 1, bare = size == 2 * width;
  const Bytes zeros(2 * width);
  if (!compressed && !bare && size != 2 * width + 1) return {Cause::kLength, zeros};
  if (std::ranges::all_of(row, [](u8 byte) { return byte == 0; })) return {Cause::kInfinity, zeros};
  Bytes encoded(row.begin(), row.end());
  if (bare) encoded.insert(encoded.begin(), 4);
  // OpenSSL would also take the hybrid forms, 06 and 07.
  const u8 prefix = encoded[0];
  if (compressed ? prefix != 2 && prefix != 3 : prefix != 4) return {Cause::kEncoding, zeros};

  const auto point = own(EC_POINT_new(group), EC_POINT_free);
  if (EC_POINT_oct2point(group, point.get(), encoded.data(), encoded.size(), nullptr) != 1) {
    ERR_clear_error();
    return {Cause::kNotOnCurve, zeros};
  }
  Bytes full(2 * width + 1);
  REQUIRE(EC_POINT_point2oct(group, point.get(), POINT_CONVERSION_UNCOMPRESSED, full.data(),
                             full.size(), nullptr) == full.size());
  return {std::nullopt, {full.begin() + 1, full.end()}};
}

// Of the numbers that python/ecbatch/_base/domain.py packs, those that reading a point takes.
Domain domain_of(const EC_GROUP* group) {
  const auto context = own(BN_CTX_new(), BN_CTX_free);
  const auto fresh = [] { return own(BN_new(), BN_free); };
  const auto p = fresh(), a = fresh(), b = fresh(), third = fresh(), odd = fresh(), unit = fresh();
  REQUIRE(EC_GROUP_get_curve(group, p.get(), a.get(), b.get(), context.get()));
  REQUIRE(BN_set_word(third.get(), 3));
  REQUIRE(BN_mod_inverse(third.get(), third.get(), p.get(), context.get()));
  REQUIRE(BN_mod_mul(third.get(), third.get(), a.get(), p.get(), context.get()));

  // A number that is not a square, to the power of the odd part of p - 1.
  REQUIRE(BN_rshift1(odd.get(), p.get()));
  while (BN_is_odd(odd.get()) == 0) REQUIRE(BN_rshift1(odd.get(), odd.get()));
  while (BN_kronecker(unit.get(), p.get(), context.get()) != -1)
    REQUIRE(BN_add_word(unit.get(), 1));
  REQUIRE(BN_mod_exp(unit.get(), unit.get(), odd.get(), p.get(), context.get()));

  const auto number = [](const BIGNUM* value) {
    Domain::Number words{};
    REQUIRE(BN_bn2lebinpad(value, reinterpret_cast<u8*>(words.word), sizeof words) > 0);
    return words;
  };
  Domain domain{};
  domain.p = number(p.get());
  domain.unit = number(unit.get());
  domain.third_of_a = number(third.get());
  domain.b = number(b.get());
  domain.n = number(EC_GROUP_get0_order(group));
  return domain;
}

template <class C>
C curve_of([[maybe_unused]] const EC_GROUP* group) {
  if constexpr (C::kTuned) {
    return {};
  } else {
    return C(domain_of(group));
  }
}

template <class C>
Outcome read(const C& curve, std::size_t width, const Strided& row, Infinity infinity) {
  u8 status = 0;
  const auto point =
      curve.coordinates(read_point(curve, column_of(row.cell(), status), 0, infinity));
  Bytes xy = to_bytes(point.x, width);
  for (const u8 byte : to_bytes(point.y, width)) xy.push_back(byte);
  return {status == 0 ? std::nullopt : std::optional(Cause(status)), xy};
}

// Each coordinate from its lowest byte up, and filled to whole limbs.
Bytes in_limbs(Input xy) {
  const std::size_t width = xy.size() / 2;
  Bytes limbs;
  for (const Input coordinate : {xy.first(width), xy.last(width)}) {
    limbs.insert(limbs.end(), coordinate.rbegin(), coordinate.rend());
    limbs.resize((limbs.size() + 3) / 4 * 4);
  }
  return limbs;
}

template <class C>
void check_words(const C& curve, Input row, i64 step, const Outcome& expected) {
  const std::size_t width = expected.xy.size() / 2;
  const Strided bytes(row, step);
  REQUIRE(read(curve, width, bytes, Infinity::kRefused) == expected);
  if (expected.cause == Cause::kInfinity) {
    REQUIRE(read(curve, width, bytes, Infinity::kAllowed) == Outcome{std::nullopt, expected.xy});
  }
  if (row.size() != 2 * width) return;

  const Bytes limbs = in_limbs(row);
  REQUIRE(read(curve, width, Strided(limbs, 4 * step, true), Infinity::kRefused) == expected);
  if (limbs.size() == row.size()) return;
  // What fills a limb is part of the number.
  for (const std::size_t top : {limbs.size() / 2 - 1, limbs.size() - 1}) {
    Bytes larger = limbs;
    larger[top] = 1;
    REQUIRE(read(curve, width, Strided(larger, 4 * step, true), Infinity::kRefused).cause ==
            Cause::kNotOnCurve);
  }
}

template <class Parameters, int kName>
bool check_curve(Bytes row, i64 step, bool compress) {
  static const EC_GROUP* const group = EC_GROUP_new_by_curve_name(kName);
  REQUIRE(group != nullptr);
  static const auto narrow = curve_of<Curve<Parameters, u32>>(group);
  static const auto wide = curve_of<Curve<Parameters, u64>>(group);
  const auto agreed = [step](Input encoded) {
    Outcome expected = decode(group, encoded);
    check_words(narrow, encoded, step, expected);
    check_words(wide, encoded, step, expected);
    return expected;
  };

  const std::size_t compressed = width_of(group) + 1;
  if (compress) {
    row.resize(compressed);
    row[0] = 2 + row[0] % 2;
    // Few values of 66 bytes have as few bits as the p of P-521.
    row[1] &= 0xff >> (8 * width_of(group) - EC_GROUP_get_degree(group));
  }
  const Outcome outcome = agreed(row);
  if (outcome.cause) return false;

  // Mutation finds a new point only by its x, so the other forms are made from that.
  if (row.size() == compressed) {
    Bytes full = outcome.xy;
    full.insert(full.begin(), 4);
    REQUIRE(agreed(outcome.xy) == outcome && agreed(full) == outcome);
  }
  return true;
}

// In the order of seeds.py.
constexpr std::array kCurves = {
    check_curve<Sm2Parameters, NID_sm2>,
    check_curve<P256Parameters, NID_X9_62_prime256v1>,
    check_curve<Secp256k1Parameters, NID_secp256k1>,
    check_curve<AnyParameters<256>, NID_secp224r1>,
    check_curve<AnyParameters<384>, NID_brainpoolP384r1>,
    check_curve<AnyParameters<522>, NID_secp521r1>,
};

}  // namespace

bool check(Input input) {
  constexpr i64 kSteps[] = {1, 3, -1};
  const u8 choice = take(input);
  const i64 step = kSteps[choice / kCurves.size() % 3];
  return kCurves[choice % kCurves.size()]({input.begin(), input.end()}, step, choice >= 0x80);
}

}  // namespace ecbatch::fuzz
