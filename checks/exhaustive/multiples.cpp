// Multiplying points by scalars. Every integer of as many bytes as n is tried as the scalar.
#include "checks.hpp"

namespace exhaustive {
namespace {

using ecbatch::Cause;
using ecbatch::Options;

// The logarithms of the points to multiply.
std::vector<Number> bases(const Textbook& curve) {
  return is_small(curve) ? all_from(0, curve.n) : std::vector<Number>{1, curve.n / 3};
}

// A scalar is written as an odd number in (-n, n), and that as an odd number below 2^split in size
// plus an odd multiple of 2^split. Whether these two parts give the same point.
bool has_equal_parts(const Textbook& curve, Number scalar, int split) {
  const Number k = scalar % curve.n;
  const Number odd = k % 2 == 1 ? k : k - curve.n;
  const Number low = (odd & ((Number{2} << split) - 1)) - (Number{1} << split);
  return (odd - 2 * low) % curve.n == 0;
}

// Where the last addition of a multiplication divides the scalar; zero if that is not fixed.
int last_split(const Subject& subject, Op op, const Options& options) {
  if (op == Op::kFpmul) {
    const int window = options.vartime ? subject.public_window : subject.secret_window;
    return (subject.n_bits - 1) / window * window;
  }
  if (options.affine) return subject.n_bits - 1;
  return options.vartime && !subject.like_gpu ? 0 : 4;
}

void check_products(const Subject& subject, Op op, const Options& options, Tally& tally) {
  const Textbook& curve = subject.curve;
  const int split = last_split(subject, op, options);
  const auto expect = [&](Trial& trial, Number k, Number base, bool implied) {
    const Bytes point = encode(subject, curve.times_generator(base), Form::kFull);
    tally.note("of infinity", base == 0);
    tally.note("scalar = 0 mod n", base != 0 && k % curve.n == 0);
    tally.note("scalar > n", k > curve.n);
    tally.note("last addition doubles",
               base != 0 && split != 0 && has_equal_parts(curve, k, split));
    trial.expect({{k, subject.n_bytes()}, implied ? Bytes{} : point}, 0,
                 encode(subject, curve.times_generator(k * base), Form::kBare));
  };

  const std::vector<Number> logarithms = bases(curve);
  if (op == Op::kUpmul) {
    return run_trial(subject, {op, options}, tally, [&](Trial& trial) {
      for (Number k = 0; k < subject.scalars(); ++k) {
        for (const Number base : logarithms) expect(trial, k, base, false);
      }
    });
  }
  for (const Number base : logarithms) {
    const bool implied = base == 1;
    run_trial(subject, {op, options, implied ? -1 : 1}, tally, [&](Trial& trial) {
      for (Number k = 0; k < subject.scalars(); ++k) expect(trial, k, base, implied);
    });
  }
}

u8 key_status(const Textbook& curve, Number d, Tally& tally) {
  const bool in_range = 0 < d && d < curve.n;
  tally.note("key out of range", !in_range);
  return unless(in_range, Cause::kRange, 0);
}

void check_public_keys(const Subject& subject, Tally& tally) {
  const Textbook& curve = subject.curve;
  for (const bool affine : {false, true}) {
    if (affine && subject.code != Code::kTuned) continue;
    run_trial(subject, {Op::kPublicKeys, {.affine = affine}}, tally, [&](Trial& trial) {
      for (Number d = 0; d < subject.scalars(); ++d) {
        trial.expect({{d, subject.n_bytes()}}, key_status(curve, d, tally),
                     encode(subject, curve.times_generator(d), Form::kBare));
      }
    });
  }
}

void check_ecdh(const Subject& subject, Tally& tally) {
  const Textbook& curve = subject.curve;
  run_trial(subject, {Op::kEcdh}, tally, [&](Trial& trial) {
    for (const Number peer : bases(curve)) {
      const Bytes point = encode(subject, curve.times_generator(peer), Form::kFull);
      for (Number d = 0; d < subject.scalars(); ++d) {
        tally.note("peer at infinity", peer == 0);
        trial.expect(
            {{d, subject.n_bytes()}, point},
            first_of({key_status(curve, d, tally), unless(peer != 0, Cause::kInfinity, 1)}),
            encode(subject, curve.times_generator(d * peer), Form::kX));
      }
    }
  });
}

}  // namespace

void check_multiplication(const Subjects& subjects) {
  const auto check = [&](const char* name, Op op, const Options& options) {
    if (options.affine && !are_tuned(subjects)) return;
    check_each(subjects, name, [&](const Subject& subject, Tally& tally) {
      check_products(subject, op, options, tally);
    });
  };
  check("fpmul, secret, Jacobian", Op::kFpmul, {});
  check("fpmul, secret, affine", Op::kFpmul, {.affine = true});
  check("fpmul, vartime, Jacobian", Op::kFpmul, {.vartime = true});
  check("fpmul, vartime, affine", Op::kFpmul, {.vartime = true, .affine = true});
  check("upmul, secret", Op::kUpmul, {});
  check("upmul, vartime", Op::kUpmul, {.vartime = true});
  check("upmul, affine", Op::kUpmul, {.affine = true});
  check_each(subjects, "public_keys", check_public_keys);
  check_each(subjects, "ecdh", check_ecdh);
}

}  // namespace exhaustive
