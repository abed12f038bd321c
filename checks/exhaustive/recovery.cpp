// Recovery ids, both ways (SEC 1, section 4.1.6). The letters are those of signatures.cpp.
#include "checks.hpp"

namespace exhaustive {
namespace {

using ecbatch::Cause;

void check_every_nonce(const Subject& subject, bool low_s, Tally& tally) {
  const Textbook& curve = subject.curve;
  const u32 size = subject.n_bytes();
  run_trial(subject, {Op::kSignRecoverable, {.low_s = low_s}}, tally, [&](Trial& trial) {
    for (Number k = 1; k < curve.n; ++k) {
      const Number d = 1 + 7 * k % (curve.n - 1), e = 37 * k % subject.digests();
      const Signature signature = sign_ecdsa(curve, d, k, e);
      const bool negated = low_s && 2 * signature.s > curve.n;
      const Point& point = curve.times_generator(negated ? -k : k);
      const Number id = 2 * (point.x / curve.n) + point.y % 2;
      tally.note("id 2 or 3", signature.is_usable() && id >= 2);
      const Bytes s{negated ? curve.n - signature.s : signature.s, size};
      trial.expect({{d, size}, digest_of(subject, e), {k, size}},
                   unless(signature.is_usable(), Cause::kUnusableNonce, 2),
                   Bytes{signature.r, size} + s + Bytes{id, 1});
    }
  });
}

// Every r with every id, and on the small curves with every s.
void check_every_signature(const Subject& subject, Tally& tally) {
  const Textbook& curve = subject.curve;
  const u32 size = subject.n_bytes();
  // The k for which k G has each x and parity of y, and otherwise 0.
  std::vector<Number> nonces(4 * subject.scalars());
  for (Number k = 1; k < curve.n; ++k) {
    nonces[2 * curve.times_generator(k).x + curve.times_generator(k).y % 2] = k;
  }
  const auto expect = [&](Trial& trial, Number r, Number s, Number id) {
    const Number e = (r + 3 * s) % subject.digests(), x = r + id / 2 * curve.n;
    const Number k = nonces[2 * x + id % 2], d = curve.mod_n.divide(s * k - e, r);
    const u8 status =
        first_of({unless(0 < r && r < curve.n && 0 < s && s < curve.n, Cause::kRange, 1),
                  unless(k != 0 && d != 0, Cause::kNoKey, 1)});
    tally.note("x > n", status == 0 && id >= 2);
    tally.note("x overflows its word", r < curve.n && x >= subject.scalars());
    tally.note("the key is infinity", r != 0 && r < curve.n && k != 0 && d == 0);
    trial.expect({digest_of(subject, e), Bytes{r, size} + Bytes{s, size} + Bytes{id, 1}}, status,
                 encode(subject, curve.times_generator(d), Form::kBare));
  };
  run_trial(subject, {Op::kRecover}, tally, [&](Trial& trial) {
    const Number values = is_small(curve) ? curve.n + 1 : 1;
    for (Number r = 0; r <= curve.n; ++r) {
      for (Number i = 0; i < 4 * values; ++i) expect(trial, r, (r + i / 4) % (curve.n + 1), i % 4);
    }
  });
}

}  // namespace

void check_recovery(const Subjects& subjects) {
  check_each(subjects, "signing with a recovery id", [](const Subject& subject, Tally& tally) {
    for (const bool low_s : {false, true}) check_every_nonce(subject, low_s, tally);
  });
  check_each(subjects, "recovering", check_every_signature);
}

}  // namespace exhaustive
