// The readers of Edwards points and of EdDSA signatures against OpenSSL's integers, on both sizes
// of word and on strided cells. The first byte picks the curve and the step; from 0x80 on, it gives
// the rest the length of a point or a signature. The rest is then read as both.
#include <openssl/bn.h>
#include <openssl/err.h>

#include <optional>

#include "../harness.hpp"
#include "core/op/edwards/eddsa_operations.hpp"
#include "core/op/steps/reading.hpp"

namespace ecbatch::fuzz {
namespace {

using Number = std::shared_ptr<BIGNUM>;

Number number(Input little_endian) {
  return {BN_lebin2bn(little_endian.data(), int(little_endian.size()), nullptr), BN_free};
}

Number number(const char* decimal) {
  BIGNUM* value = nullptr;
  REQUIRE(BN_dec2bn(&value, decimal) > 0);
  return {value, BN_free};
}

template <class Int>
bool is_same(const Int& value, const Number& expected) {
  const Number found = number({reinterpret_cast<const u8*>(value.word), Int::kBytes});
  return BN_cmp(found.get(), expected.get()) == 0;
}

// RFC 8032, sections 5.1 and 5.2.
class Oracle {
 public:
  struct Decoded {
    std::optional<Cause> cause;
    Number x, y;
  };

  Oracle(std::size_t width, const char* p, const char* a, const char* d, const char* n)
      : width_(width), p_(number(p)), a_(number(a)), d_(number(d)), n_(number(n)) {}

  Decoded point(Input row) const {
    if (row.size() != width_) return {Cause::kLength, {}, {}};
    const Number y = number(row);
    const bool odd = row.back() >= 0x80;
    BN_clear_bit(y.get(), int(8 * width_ - 1));
    if (BN_cmp(y.get(), p_.get()) >= 0) return {Cause::kRange, {}, {}};
    const Number yy = mul(y, y), xx = divide(sub(yy, number("1")), sub(mul(d_, yy), a_));
    const Number x = number("0");
    if (BN_mod_sqrt(x.get(), xx.get(), p_.get(), context_.get()) == nullptr ||
        (odd && BN_is_zero(x.get()) != 0)) {
      ERR_clear_error();
      return {Cause::kNotOnCurve, {}, y};
    }
    return {{}, (BN_is_odd(x.get()) != 0) == odd ? x : sub(p_, x), y};
  }

  // Whether eight times the point is the identity.
  bool has_small_order(Decoded point) const {
    for (int i = 0; i < 3; ++i) {
      const Number xy = mul(point.x, point.y), t = mul(d_, mul(xy, xy));
      point.y =
          divide(sub(mul(point.y, point.y), mul(a_, mul(point.x, point.x))), sub(number("1"), t));
      point.x = divide(mul(number("-2"), xy), sub(number("-1"), t));
    }
    return BN_is_one(point.y.get()) != 0;
  }

  // R's x is not looked for until the equation is checked, so only its y counts here.
  std::optional<Cause> signature(Input row) const {
    if (row.size() != 2 * width_) return Cause::kLength;
    Bytes even(row.begin(), row.begin() + std::ptrdiff_t(width_));
    even.back() &= 0x7f;
    const Decoded r = point(even);
    if (r.cause == Cause::kRange || BN_cmp(number(row.last(width_)).get(), n_.get()) >= 0) {
      return Cause::kRange;
    }
    return !r.cause && has_small_order(r) ? std::optional(Cause::kSmallOrder) : std::nullopt;
  }

  // (k - 1) / 2 in two's complement, where k is the odd one of S and S - n.
  Number half_of_odd(Input s, int bits) const {
    Number k = number(s);
    if (BN_is_odd(k.get()) == 0) {
      REQUIRE(BN_set_bit(k.get(), bits + 1) && BN_sub(k.get(), k.get(), n_.get()));
    }
    REQUIRE(BN_rshift1(k.get(), k.get()));
    return k;
  }

 private:
  template <class Function>
  Number apply(Function function, const Number& a, const Number& b) const {
    Number result = number("0");
    REQUIRE(function(result.get(), a.get(), b.get(), p_.get(), context_.get()));
    return result;
  }

  Number sub(const Number& a, const Number& b) const { return apply(BN_mod_sub, a, b); }
  Number mul(const Number& a, const Number& b) const { return apply(BN_mod_mul, a, b); }
  Number divide(const Number& a, const Number& b) const {
    return mul(a, {BN_mod_inverse(nullptr, b.get(), p_.get(), context_.get()), BN_free});
  }

  std::size_t width_;
  Number p_, a_, d_, n_;
  std::shared_ptr<BN_CTX> context_{BN_CTX_new(), BN_CTX_free};
};

std::optional<Cause> cause_of(u8 status) {
  return status == 0 ? std::nullopt : std::optional(Cause(status));
}

template <class C>
void check_point(const Oracle& oracle, const Strided& cell, Input row,
                 const Oracle::Decoded& expected) {
  const C& curve = the_curve<C>();
  u8 status = 0;
  const Column column = column_of(cell.cell(), status);
  const auto encoded = edwards::read_octets<C::kBytes>(column, 0);
  typename C::Point point{};
  edwards::decode_point<OnIntegers>(curve, encoded, column, 0, point);
  REQUIRE(cause_of(status) == expected.cause);
  if (expected.cause) return;
  REQUIRE(is_same(point.x.value, expected.x) && is_same(point.y.value, expected.y));
  REQUIRE(is_same(C::encode(point), number(row)));
  REQUIRE(curve.has_small_order(point.y).vartime() == oracle.has_small_order(expected));
}

// As much of a runner as read_signatures takes.
template <class W>
struct OneRow {
  using Word = W;

  template <class Stage>
  void each(Stage stage) {
    stage(0);
  }
};

template <class S, class Word>
void check_signature(const Oracle& oracle, const Strided& cell, Input row,
                     std::optional<Cause> expected) {
  using Eddsa = edwards::EddsaOperations<OneRow<Word>, S>;
  u8 status = 0;
  typename Eddsa::Encoded r{};
  OddScalar<typename Eddsa::Int> s{};
  OneRow<Word> run;
  Eddsa::read_signatures(run, column_of(cell.cell(), status), {&r, 1}, {&s, 1});
  REQUIRE(cause_of(status) == expected);
  if (expected) return;
  REQUIRE(is_same(r, number(row.first(Eddsa::kBytes))));
  REQUIRE(is_same(s.half, oracle.half_of_odd(row.last(Eddsa::kBytes), Eddsa::Int::kBits)));
}

template <class S>
bool check_scheme(const Oracle& oracle, Bytes row, i64 step, bool fit) {
  using Narrow = edwards::Curve<typename S::Parameters, u32>;
  if (fit) row.resize(row.size() < 2 * Narrow::kBytes ? Narrow::kBytes : 2 * Narrow::kBytes);
  const Strided cell(row, step);
  const Oracle::Decoded point = oracle.point(row);
  check_point<Narrow>(oracle, cell, row, point);
  check_point<edwards::Curve<typename S::Parameters, u64>>(oracle, cell, row, point);
  const std::optional<Cause> cause = oracle.signature(row);
  check_signature<S, u32>(oracle, cell, row, cause);
  check_signature<S, u64>(oracle, cell, row, cause);
  return !point.cause || !cause;
}

}  // namespace

bool check(Input input) {
  static const Oracle of_25519(
      32, "57896044618658097711785492504343953926634992332820282019728792003956564819949", "-1",
      "37095705934669439343138083508754565189542113879843219016388785533085940283555",
      "7237005577332262213973186563042994240857116359379907606001950938285454250989");
  static const Oracle of_448(57,
                             "72683872429560689054932380788800453435364136068731806028149019918061"
                             "2328166730772686396383698676545930088884461843637361053498018365439",
                             "1", "-39081",
                             "18170968107390172263733095197200113358841034017182951507037254979514"
                             "6003961539585716195755291692375963310293709091662304773755859649779");
  constexpr i64 kSteps[] = {1, 3, -1};
  const u8 choice = take(input);
  const i64 step = kSteps[choice / 2 % 3];
  const Bytes row(input.begin(), input.end());
  return choice % 2 == 0 ? check_scheme<Ed25519>(of_25519, row, step, choice >= 0x80)
                         : check_scheme<Ed448>(of_448, row, step, choice >= 0x80);
}

}  // namespace ecbatch::fuzz
