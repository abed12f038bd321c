// SM9's signatures. With g the master key's value and r a nonce, h = H2(message || g^r) and
// S = (r - h) key. Each comment lists the operands.
#pragma once

#include "core/op/sm9/cached.hpp"
#include "core/op/sm9/transcript.hpp"

namespace ecbatch::sm9 {

template <class R>
struct Signatures {
  using Int = IntOf<R>;
  using Der = DerSignature;

  // the master public key, messages, keys, nonces or none. The last byte of DER is its length.
  static void sign(R& run, const Batch& batch) {
    Gt<R> gt(run);
    G2<R> g2(run);
    const Column given = batch.in[3], out = batch.out;
    const Master<R> master(run, batch, Purpose::kSigning);
    master.read_in_g2(g2);
    const auto keys = read_g1(run, batch.in[2], Infinity::kRefused);

    // The message is read once, so the nonce is for the very bytes that are signed. One nonce with
    // two master keys would give away the private key too.
    Transcript<R> message(run, Tag::kMessage);
    message.put(batch.in[1]);
    const auto nonces = nonces_of(run, given, [&] {
      auto hedge = Transcript<R>::hedge(run, batch, Tag::kSigningNonce);
      return hedge.put(encoded(run, keys)).put(message.digest()).put(batch.in[0]);
    });
    const auto h = message.put(encoded(run, master.power(gt, nonces))).scalars();

    const auto& fn = the_curve<G1Of<R>>().fn;
    const auto factors = run.template scratch<Int>();
    const NonceCheck check(given, out);
    run.each(EC_STAGE(u32 row) {
      const Int factor = fn.sub({nonces.get(row)}, {h.get(row)}).value;
      check.require(~is_zero(factor), row);
      factors.put(row, factor);
    });
    const auto s = times_g1_operand(run, Operand(batch, 2), keys, factors);

    const bool der = batch.options.der;
    write(run, out, der ? Der::kH : 0, Encoded<R>{h});
    write(run, out, der ? Der::kPoint + 1 : kIntBytes, encoded(run, s));
    if (!der) return;
    run.each(EC_STAGE(u32 row) {
      out[row].set_word(0, Der::kBeforeH);
      out[row].set_word(Der::kH + kIntBytes, Der::kAfterH);
      out[row].set_byte(Der::kBytes, Der::kBytes);
    });
  }

  // the master public key, messages, signatures, identities
  //
  // g^r = e(S, H1(identity || hid) P2 + master) g^h
  static void verify(R& run, const Batch& batch) {
    // The self-test runs its few rows again with tables, and must then see a large call's kernels.
    const bool is_as_large = batch.options.tables == TableUse::kAtOnce;
    Gt<R> gt(run, is_as_large ? Threads::kOneARow : Threads::kSeveralIfFewRows);
    G2<R> g2(run);
    const Column signatures = batch.in[2];
    const bool der = batch.options.der;
    const Master<R> master(run, batch, Purpose::kSigning);
    // First, so that no fault of a row's other operands hides that its signature is unreadable.
    const auto h = read_h(run, signatures, der);
    const auto s = read_g1(run, signatures, Infinity::kRefused, der ? Der::kPoint : kIntBytes);

    ValueOf<R> signers = times_p2(g2, identity_scalars(run, batch.in[3], batch.options.hid));
    signers = g2.to_affine(g2.add(signers, master.read_in_g2(g2)));
    ValueOf<R> w = pair(gt, g2, s, signers).value;
    w = gt.mul(w, master.power(gt, h));

    const auto expected =
        Transcript<R>(run, Tag::kMessage).put(batch.in[1]).put(encoded(run, w)).scalars();
    const ViewOf<R> q = signers;
    run.each(EC_STAGE(u32 row) {
      // No key exists for an identity whose point is infinity.
      const Mask valid = is_equal(expected.get(row), h.get(row)) & ~is_zero(q[row][twist::kZ]);
      signatures.require(valid.vartime(), row, Cause::kMismatch);
    });
  }

  // A step, which is public because nvcc allows no stage in a private function.
  static Scratch<Int> read_h(R& run, Column column, bool der) {
    const Int n = the_curve<G1Of<R>>().order();
    const auto values = run.template scratch<Int>();
    run.each(EC_STAGE(u32 row) {
      const Cell cell = column[row];
      const bool fits = der ? cell.size == Der::kBytes && cell.word(0) == Der::kBeforeH &&
                                  cell.word(Der::kH + kIntBytes) == Der::kAfterH
                            : cell.size == 3 * kIntBytes || cell.size == 3 * kIntBytes + 1;
      column.require(fits, row, der ? Cause::kEncoding : Cause::kLength);
      const Int h = fits ? cell.integer<Int>(der ? Der::kH : 0) : Int{};
      const Mask in_range = is_positive_below(h, n);
      column.require(in_range.vartime(), row, Cause::kRange);
      values.put(row, h & in_range);
    });
    return values;
  }
};

}  // namespace ecbatch::sm9
