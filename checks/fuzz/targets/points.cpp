// read_point against OpenSSL, on both sizes of word, on strided cells and in limb form. The first
// byte picks the curve and the step; from 0x80 on, it makes the rest into 02 || x or 03 || x.
#include <openssl/ec.h>
#include <openssl/err.h>
#include <openssl/obj_mac.h>

#include <algorithm>
#include <optional>

#include "../harness.hpp"
#include "core/curve/parameters.hpp"
#include "core/op/reading.hpp"

namespace ecbatch::fuzz {
namespace {

constexpr std::size_t kCompressed = 33, kBare = 64, kFull = 65;

struct Outcome {
  std::optional<Cause> cause;
  Bytes xy = Bytes(kBare);  // zeros stand in for a bad row

  bool operator==(const Outcome&) const = default;
};

Outcome decode(const EC_GROUP* group, Input row) {
  const std::size_t size = row.size();
  if (size != kCompressed && size != kBare && size != kFull) return {Cause::kLength};
  if (std::ranges::all_of(row, [](u8 byte) { return byte == 0; })) return {Cause::kInfinity};
  Bytes encoded(row.begin(), row.end());
  if (size == kBare) encoded.insert(encoded.begin(), 4);
  // OpenSSL would also take the hybrid forms, 06 and 07.
  const u8 prefix = encoded[0];
  if (size == kCompressed ? prefix != 2 && prefix != 3 : prefix != 4) return {Cause::kEncoding};

  const auto point = own(EC_POINT_new(group), EC_POINT_free);
  if (EC_POINT_oct2point(group, point.get(), encoded.data(), encoded.size(), nullptr) != 1) {
    ERR_clear_error();
    return {Cause::kNotOnCurve};
  }
  u8 full[kFull];
  REQUIRE(EC_POINT_point2oct(group, point.get(), POINT_CONVERSION_UNCOMPRESSED, full, kFull,
                             nullptr) == kFull);
  return {std::nullopt, {full + 1, full + kFull}};
}

template <class C>
Outcome read(const Cell& cell, Infinity infinity) {
  static const C curve;
  u8 status = 0;
  const Column column{.data = cell.data,
                      .status = &status,
                      .step = cell.step,
                      .width = cell.size,
                      .limbs = cell.limbs};
  const auto point = curve.coordinates(read_point(curve, column, 0, infinity));
  Bytes xy = to_bytes(point.x);
  for (const u8 byte : to_bytes(point.y)) xy.push_back(byte);
  return {status == 0 ? std::nullopt : std::optional(Cause(status)), xy};
}

template <class C>
void check_words(Input row, i64 step, const Outcome& expected) {
  const Strided bytes(row, step);
  REQUIRE(read<C>(bytes.cell(), Infinity::kRefused) == expected);
  if (expected.cause == Cause::kInfinity) {
    REQUIRE(read<C>(bytes.cell(), Infinity::kAllowed) == Outcome{});
  } else if (row.size() == kBare) {
    REQUIRE(read<C>(Strided(row, 4 * step, true).cell(), Infinity::kAllowed) == expected);
  }
}

template <class Parameters, int kName>
bool check_curve(Input row, i64 step) {
  static const EC_GROUP* const group = EC_GROUP_new_by_curve_name(kName);
  REQUIRE(group != nullptr);
  const Outcome expected = decode(group, row);
  check_words<Curve<Parameters, u32>>(row, step, expected);
  check_words<Curve<Parameters, u64>>(row, step, expected);
  if (expected.cause) return false;

  // Mutation finds a new point only by its x, so the other forms are made from that.
  if (row.size() == kCompressed) {
    Bytes full = expected.xy;
    full.insert(full.begin(), 4);
    REQUIRE(check_curve<Parameters, kName>(expected.xy, step));
    REQUIRE(check_curve<Parameters, kName>(full, step));
  }
  return true;
}

}  // namespace

bool check(Input input) {
  constexpr i64 kSteps[] = {1, 3, -1};
  const u8 choice = take(input);
  const i64 step = kSteps[choice / 3 % 3];
  Bytes row(input.begin(), input.end());
  if (choice >= 0x80) {
    row.resize(kCompressed);
    row[0] = 2 + row[0] % 2;
  }
  switch (choice % 3) {
    case 0: return check_curve<Sm2Parameters, NID_sm2>(row, step);
    case 1: return check_curve<P256Parameters, NID_X9_62_prime256v1>(row, step);
    default: return check_curve<Secp256k1Parameters, NID_secp256k1>(row, step);
  }
}

}  // namespace ecbatch::fuzz
