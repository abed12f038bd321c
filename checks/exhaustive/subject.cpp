// Instantiates the library for tiny curves. Of a curve's numbers only a tuned one's a is a template
// argument, so more curves take no longer to compile.
#include "tiny_words.hpp"

// The rest has to see the tiny words.
#include <cstdio>

#include "subject.hpp"

namespace exhaustive {
namespace {

using Hex = std::array<char, 5>;

// The parameters of the next tuned Curve to be made.
struct Chosen {
  static inline Hex p, b, gx, gy, n;

  static void set(const Parameters& curve) {
    const auto write = [](Hex& hex, Number value) {
      std::snprintf(hex.data(), hex.size(), "%x", std::uint16_t(value));
    };
    write(p, curve.p);
    write(b, curve.b);
    write(gx, curve.gx);
    write(gy, curve.gy);
    write(n, curve.n);
  }
};

template <class Word>
struct ChosenPrime : ecbatch::AnyPrime<ecbatch::Uint<Word, 1>> {
  using Int = ecbatch::Uint<Word, 1>;

  ChosenPrime() : ecbatch::AnyPrime<Int>(Int::from_hex(Chosen::p.data())) {}
};

template <int kCoefficient>
struct TinyParameters {
  static constexpr const char* kName = "tiny";
  template <class Word>
  using Prime = ChosenPrime<Word>;
  static constexpr int kA = kCoefficient;
  static constexpr const char* kB = Chosen::b.data();
  static constexpr const char* kGx = Chosen::gx.data();
  static constexpr const char* kGy = Chosen::gy.data();
  static constexpr const char* kN = Chosen::n.data();
};

template <class C>
const C* current_curve = nullptr;

}  // namespace
}  // namespace exhaustive

namespace ecbatch {

// The operations that are included below prefer this to their own, which has one curve a type.
template <class C>
  requires TinyWord<typename C::Int::Word>
const C& the_curve() {
  return *exhaustive::current_curve<C>;
}

}  // namespace ecbatch

#include "core/op/keys/suite.hpp"
#include "core/op/weierstrass/key_operations.hpp"
#include "core/op/weierstrass/recovery.hpp"
#include "core/scheme/ecdsa.hpp"
#include "cpu/runner.hpp"

namespace ecbatch {

template <class R, class C>
  requires TinyInt<typename C::Int>
struct Drawing<R, C> {
  using Int = typename C::Int;

  static Scratch<Int> nonces(R& run, const C& curve, const Batch& batch, Scratch<Int> /*keys*/,
                             Scratch<Int> /*digests*/) {
    return read_integers<Int>(run, curve.n_length.bytes(), batch.in[Batch::kSeed]);
  }
};

}  // namespace ecbatch

namespace exhaustive {
namespace {

using ecbatch::cpu::HostRunner;

constexpr auto kDigests = ecbatch::Signed::kDigests;

template <class R, class C>
ecbatch::Operation<R> find_tuned(Op op) {
  if constexpr (C::kTuned) {
    using Sm2 = ecbatch::KeyOperations<R, C, ecbatch::Sm2>;
    if (op == Op::kSignSm2) return Sm2::template sign<kDigests>;
    if (op == Op::kVerifySm2) return Sm2::template verify<kDigests>;
    if (op == Op::kSignRecoverable) return ecbatch::Recovery<R, C>::sign_recoverable;
    if (op == Op::kRecover) return ecbatch::Recovery<R, C>::recover;
  }
  throw std::invalid_argument("the curve has no such operation");
}

template <class R, class C>
ecbatch::Operation<R> find(Op op) {
  using Group = ecbatch::GroupOperations<R, C>;
  using Ecdsa = ecbatch::KeyOperations<R, C, ecbatch::Ecdsa>;
  switch (op) {
    case Op::kFpmul: return Group::fpmul;
    case Op::kUpmul: return Group::upmul;
    case Op::kAdd: return Group::add;
    case Op::kNegate: return Group::negate;
    case Op::kIsValidPoint: return Group::is_valid_point;
    case Op::kEncodePoints: return Group::encode_points;
    case Op::kPublicKeys: return Ecdsa::public_keys;
    case Op::kEcdh: return Ecdsa::ecdh;
    case Op::kSignEcdsa: return Ecdsa::template sign<kDigests>;
    case Op::kVerifyEcdsa: return Ecdsa::template verify<kDigests>;
    default: return find_tuned<R, C>(op);
  }
}

// As csrc/cpu/cpu.cpp runs one tile. The cache is new, so that no result depends on the calls
// before it.
template <class R>
void run_tile(ecbatch::Operation<R> operation, const ecbatch::Batch& batch, u32 rows) {
  ecbatch::TableCache cache(std::size_t{1} << 20);
  ecbatch::CallTables tables(cache, rows);
  ecbatch::Team team(nullptr);
  R dry(ecbatch::Chunk::measuring(rows), tables, team);
  ecbatch::perform(dry, operation, batch);
  const ecbatch::SecretBytes workspace(dry.scratch_bytes());
  R runner({0, rows, rows, workspace.data()}, tables, team);
  ecbatch::perform(runner, operation, batch);
}

template <class R, class C>
Subject subject_of(const Textbook& textbook, const C& curve, decltype(Subject::perform) perform) {
  return {.curve = textbook,
          .code = C::kTuned ? Code::kTuned : Code::kUntuned,
          .p_bits = int(curve.p_length.bits()),
          .n_bits = int(curve.n_length.bits()),
          .like_gpu = R::kInLockstep,
          .secret_window = ecbatch::kSecretWindow<R, C>,
          .public_window = ecbatch::kPublicWindow<R, C>,
          .perform = std::move(perform)};
}

template <class R, int kA>
Subject tuned_with(const Textbook& textbook) {
  using C = ecbatch::Curve<TinyParameters<kA>, typename R::Word>;
  Chosen::set(textbook);
  const C curve;
  return subject_of<R>(textbook, curve, [curve](Op op, const ecbatch::Batch& batch, u32 rows) {
    current_curve<C> = &curve;
    run_tile(find<R, C>(op), batch, rows);
  });
}

template <class R>
Subject tuned(const Textbook& curve) {
  return curve.a == 0 ? tuned_with<R, 0>(curve) : tuned_with<R, -3>(curve);
}

// As python/ecbatch/_base/domain.py packs it.
ecbatch::Domain domain_of(const Textbook& curve) {
  const auto number = [](Number value) { return ecbatch::Domain::Number{{u32(value)}}; };
  // Roots of -1 are taken for as long as there are any. Each has twice the order of the last.
  Number unit = curve.p - 1;
  while (curve.root(unit) >= 0) unit = curve.root(unit);
  return {.p = number(curve.p),
          .unit = number(unit),
          .third_of_a = number(curve.mod_p.divide(curve.a, 3)),
          .b = number(curve.b),
          .gx = number(curve.gx),
          .gy = number(curve.gy),
          .n = number(curve.n),
          .minus_z = {}};
}

template <class R>
Subject untuned(const Textbook& textbook) {
  using C = ecbatch::Curve<ecbatch::AnyParameters<32>, typename R::Word>;
  const ecbatch::Domain domain = domain_of(textbook);
  return subject_of<R>(textbook, C(domain), [domain](Op op, ecbatch::Batch batch, u32 rows) {
    batch.domain = &domain;
    run_tile(find<R, C>(op), batch, rows);
  });
}

template <int kSecret, int kPublic>
struct Windows {
  static constexpr int for_secrets(std::size_t /*bytes*/) { return kSecret; }
  static constexpr int for_public(std::size_t /*bytes*/) { return kPublic; }
};

// A table needs an even window and at least three of them, which leaves 2 for one byte, and allows
// 6 from 13 bits on. Like the library's 6, 10 and 12, that does not divide the length of two.
template <class Word, bool kLikeGpu>
using Narrow = HostRunner<Word, Windows<2, 2>, kLikeGpu>;
template <class Word, bool kLikeGpu>
using Wide = HostRunner<Word, std::conditional_t<kLikeGpu, Windows<6, 4>, Windows<4, 6>>, kLikeGpu>;

}  // namespace

Subject make_tuned(const Textbook& curve, u32 bytes, bool like_gpu) {
  if (bytes == 1) {
    return like_gpu ? tuned<Narrow<u8, true>>(curve) : tuned<Narrow<u8, false>>(curve);
  }
  return like_gpu ? tuned<Wide<std::uint16_t, true>>(curve)
                  : tuned<Wide<std::uint16_t, false>>(curve);
}

Subject make_untuned(const Textbook& curve, bool like_gpu) {
  if (curve.n < 1 << 12) {
    return like_gpu ? untuned<Narrow<u32, true>>(curve) : untuned<Narrow<u32, false>>(curve);
  }
  return like_gpu ? untuned<Wide<u32, true>>(curve) : untuned<Wide<u32, false>>(curve);
}

}  // namespace exhaustive
