// Signing and verifying digests. In a row, d is the private key, k the nonce and e the digest.
#include "checks.hpp"

namespace exhaustive {
namespace {

using ecbatch::Cause;

struct Scheme {
  const char* name;
  bool is_sm2;
  Op sign_op, verify_op;
  Signature (*sign)(const Textbook&, Number d, Number k, Number e);
  Verdict (*verify)(const Textbook&, Number d, Number e, Number r, Number s);

  Number key_bound(const Textbook& curve) const { return is_sm2 ? curve.n - 1 : curve.n; }
};

constexpr Scheme kSchemes[] = {
    {"ECDSA", false, Op::kSignEcdsa, Op::kVerifyEcdsa, sign_ecdsa, verify_ecdsa},
    {"SM2", true, Op::kSignSm2, Op::kVerifySm2, sign_sm2, verify_sm2},
};

// The digests on either side of each bound, and one that differs with `salt`.
std::vector<Number> some_digests(const Subject& subject, Number salt) {
  const Number n = subject.curve.n;
  return {0, n - 1, n, subject.digests() - 1, (37 * salt + 1) % subject.digests()};
}

// How signing is called.
struct Manner {
  bool drawn = false;  // whether the nonce is drawn rather than given
  bool one_key = false;
  bool affine = false;
  bool low_s = false;
};

class Signer {
 public:
  Signer(const Subject& subject, const Scheme& scheme, Manner manner, Tally& tally)
      : subject_(subject), curve_(subject.curve), scheme_(scheme), manner_(manner), tally_(tally) {}

  // A drawn nonce is in range; a given one may be any integer.
  void check_every_nonce(Number d, const std::vector<Number>& digests) const {
    const Call call{scheme_.sign_op,
                    {.affine = manner_.affine, .low_s = manner_.low_s},
                    manner_.one_key ? 0 : -1};
    const Number first = manner_.drawn ? 1 : 0;
    const Number end = manner_.drawn ? curve_.n : subject_.scalars();
    run_trial(subject_, call, tally_, [&](Trial& trial) {
      for (const Number e : digests) {
        // Unless there is one key, it moves on with the nonce, so that no neighbours share it.
        for (Number k = first; k < end; ++k) {
          expect(trial, manner_.one_key ? d : (d + k) % subject_.scalars(), k, e);
        }
      }
    });
  }

 private:
  void expect(Trial& trial, Number d, Number k, Number e) const {
    const Number n = curve_.n;
    u8 status = first_of({unless(0 < d && d < scheme_.key_bound(curve_), Cause::kRange, 0),
                          unless(0 < k && k < n, Cause::kRange, 2)});
    tally_.note("out of range", status != 0);
    Signature signature{};
    if (status == 0) {
      signature = scheme_.sign(curve_, d, k, e);
      note(signature, k);
      status = manner_.drawn ? unless(signature.is_usable(), Cause::kRetry, kResult)
                             : unless(signature.is_usable(), Cause::kUnusableNonce, 2);
    }
    if (manner_.low_s) signature.s = std::min(signature.s, n - signature.s);

    const u32 size = subject_.n_bytes();
    const Bytes nonce{k, size}, none;
    trial.expect({{d, size}, digest_of(subject_, e), manner_.drawn ? none : nonce}, status,
                 Bytes{signature.r, size} + Bytes{signature.s, size}, manner_.drawn ? nonce : none);
  }

  // A refusal counts only where it is the sole one, so that leaving it out has to show.
  void note(const Signature& signature, Number k) const {
    const auto [r, s, cancels_nonce] = signature;
    tally_.note("r = 0", r == 0 && s != 0);
    tally_.note("s = 0", s == 0 && r != 0 && !cancels_nonce);
    if (scheme_.is_sm2) tally_.note("r + k = n", cancels_nonce && s != 0);
    tally_.note("x > n", signature.is_usable() && curve_.times_generator(k).x > curve_.n);
  }

  const Subject& subject_;
  const Textbook& curve_;
  const Scheme& scheme_;
  Manner manner_;
  Tally& tally_;
};

void check_signer(const Subject& subject, const Scheme& scheme, Manner manner, bool full,
                  Tally& tally) {
  const Signer signer(subject, scheme, manner, tally);
  if (!is_small(subject.curve))
    return signer.check_every_nonce(subject.curve.n / 3, {12345 % subject.digests()});
  for (Number d = 0; d < subject.scalars(); ++d) {
    signer.check_every_nonce(d, full ? all_from(0, subject.digests()) : some_digests(subject, d));
  }
}

class Verifier {
 public:
  Verifier(const Subject& subject, const Scheme& scheme, bool one_key, bool low_s, Tally& tally)
      : subject_(subject),
        curve_(subject.curve),
        scheme_(scheme),
        call_{scheme.verify_op, {.low_s = low_s}, one_key ? 0 : -1},
        tally_(tally) {}

  // r and s below `end`. Unless there is one key, it moves on with s.
  void check_every_pair(Number d, Number e, Number end) const {
    run_trial(subject_, call_, tally_, [&](Trial& trial) {
      for (Number r = 0; r < end; ++r) {
        for (Number s = 0; s < end; ++s) expect(trial, key_of_row(d, s), e, r, s);
      }
    });
  }

  // What each nonce gives, usable or not, and the same for another digest.
  void check_every_nonce(Number first_key, Number e) const {
    run_trial(subject_, call_, tally_, [&](Trial& trial) {
      for (Number k = 1; k < curve_.n; ++k) {
        const Number d = key_of_row(first_key, k);
        if (d >= scheme_.key_bound(curve_)) continue;
        const Signature signature = scheme_.sign(curve_, d, k, e);
        expect(trial, d, e, signature.r, signature.s);
        expect(trial, d, (e + 1) % subject_.digests(), signature.r, signature.s);
      }
    });
  }

 private:
  Number key_of_row(Number d, Number row) const {
    return call_.single == 0 ? d : (d + row) % curve_.n;
  }

  void expect(Trial& trial, Number d, Number e, Number r, Number s) const {
    const Number n = curve_.n;
    u8 status = first_of({unless(0 < r && r < n && 0 < s && s < n, Cause::kRange, 2),
                          unless(d != 0, Cause::kInfinity, 0),
                          unless(!call_.options.low_s || 2 * s < n, Cause::kHighS, 2)});
    if (status == 0) {
      const Verdict verdict = scheme_.verify(curve_, d, e, r, s);
      note(verdict, d);
      status = unless(verdict.is_valid(), Cause::kMismatch, 2);
    }
    const u32 size = subject_.n_bytes();
    trial.expect({encode(subject_, curve_.times_generator(d), Form::kFull), digest_of(subject_, e),
                  Bytes{r, size} + Bytes{s, size}},
                 status);
  }

  void note(const Verdict& verdict, Number d) const {
    tally_.note("sum at infinity", !verdict.sum.finite);
    if (!verdict.matches) return;
    const bool valid = verdict.is_valid();
    tally_.note("valid", valid);
    tally_.note("valid with x > n", valid && verdict.sum.x > curve_.n);
    tally_.note("valid with u G = v Q", valid && (verdict.u - verdict.v * d) % curve_.n == 0);
    if (scheme_.is_sm2) {
      tally_.note("valid but for r + s = n", !valid);
    } else {
      tally_.note("valid with u = 0", verdict.u == 0);
    }
  }

  const Subject& subject_;
  const Textbook& curve_;
  const Scheme& scheme_;
  Call call_;
  Tally& tally_;
};

void check_verifier(const Subject& subject, const Scheme& scheme, bool one_key, bool full,
                    Tally& tally) {
  const Textbook& curve = subject.curve;
  const Verifier verifier(subject, scheme, one_key, false, tally);
  if (!is_small(curve)) return verifier.check_every_nonce(curve.n / 3, 12345 % subject.digests());

  verifier.check_every_pair(2, 0, subject.scalars());
  if (!scheme.is_sm2)
    Verifier(subject, scheme, one_key, true, tally).check_every_pair(2, 1, curve.n);

  // The time goes as n^3. The runners differ only in how they multiply, which is checked apart.
  const bool every_key = full || (is_favoured(subject) && !subject.like_gpu);
  for (Number d = 0; d < curve.n; d += every_key ? 1 : 64) {
    verifier.check_every_pair(d, (37 * d + 1) % subject.digests(), curve.n + 1);
  }
}

}  // namespace

void check_signing(const Subjects& subjects, bool full) {
  for (const Scheme& scheme : kSchemes) {
    if (scheme.is_sm2 && !are_tuned(subjects)) continue;
    const auto check = [&](const char* how, Manner manner) {
      check_each(subjects, scheme.name + std::string(how),
                 [&](const Subject& subject, Tally& tally) {
                   check_signer(subject, scheme, manner, full, tally);
                 });
    };
    check(" signing, given nonces, a key a row", {});
    const bool affine = are_tuned(subjects);
    check(affine ? " signing, drawn nonces, one key, affine" : " signing, drawn nonces, one key",
          {.drawn = true, .one_key = true, .affine = affine, .low_s = !scheme.is_sm2});
  }
}

void check_verifying(const Subjects& subjects, bool full) {
  for (const Scheme& scheme : kSchemes) {
    if (scheme.is_sm2 && !are_tuned(subjects)) continue;
    for (const bool one_key : {true, false}) {
      const std::string how = one_key ? " verifying, one key's table" : " verifying, a key a row";
      check_each(subjects, scheme.name + how, [&](const Subject& subject, Tally& tally) {
        check_verifier(subject, scheme, one_key, full, tally);
      });
    }
  }
}

}  // namespace exhaustive
