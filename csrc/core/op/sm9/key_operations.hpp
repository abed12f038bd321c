// SM9's master keys, and the private keys that come of them. Each comment lists the operands.
#pragma once

#include "core/op/sm9/cached.hpp"
#include "core/op/sm9/transcript.hpp"

namespace ecbatch::sm9 {

template <class R>
struct KeyOperations {
  using Int = IntOf<R>;

  static void generate_keys(R& run, const Batch& batch) {
    const auto hedge = Transcript<R>::hedge(run, batch, Tag::kMasterSecret);
    write(run, batch.out, 0, Encoded<R>{hedge.scalars(kNonceBytes)});
  }

  // the master secret
  static void sign_master_public(R& run, const Batch& batch) {
    write_in_g2(run, batch, read_master(run, batch));
  }
  static void encrypt_master_public(R& run, const Batch& batch) {
    write_in_g1(run, batch, read_master(run, batch));
  }

  // the master secret, identities
  static void sign_keys(R& run, const Batch& batch) {
    write_in_g1(run, batch, private_scalars(run, batch));
  }
  static void encrypt_keys(R& run, const Batch& batch) {
    write_in_g2(run, batch, private_scalars(run, batch));
  }

  // The rest are steps. They are public because nvcc allows no stage in a private function.

  static Scratch<Int> read_master(R& run, const Batch& batch) {
    return read_secrets(run, the_curve<G1Of<R>>().order(), batch.in[0]);
  }

  // master / (H1(identity || hid) + master)
  static Scratch<Int> private_scalars(R& run, const Batch& batch) {
    const auto& fn = the_curve<G1Of<R>>().fn;
    const Column identities = batch.in[1];
    const auto masters = read_master(run, batch);
    const auto scalars = identity_scalars(run, identities, batch.options.hid);
    const auto sums = run.template scratch<typename G1Of<R>::Fn::Element>();
    run.each(EC_STAGE(u32 row) {
      const auto sum = fn.encode(fn.add({scalars.get(row)}, {masters.get(row)}).value);
      identities.require(!is_zero(sum).declassify(Disclosure::kValidity), row, Cause::kNoInverse);
      sums.put(row, sum);
    });
    invert(run, fn, sums);
    // A product of a plain integer and an encoded one is plain.
    run.each(
        EC_STAGE(u32 row) { scalars.put(row, fn.mul({masters.get(row)}, sums.get(row)).value); });
    return scalars;
  }

  static void write_in_g1(R& run, const Batch& batch, Scratch<Int> scalars) {
    write(run, batch.out, 0, encoded(run, times_p1(run, scalars)));
  }

  static void write_in_g2(R& run, const Batch& batch, Scratch<Int> scalars) {
    G2<R> g2(run);
    write(run, batch.out, 0, encoded(run, g2.to_affine(times_p2(g2, scalars))));
  }
};

}  // namespace ecbatch::sm9
