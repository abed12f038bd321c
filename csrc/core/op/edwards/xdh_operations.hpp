// X25519 and X448 (RFC 7748), on the Montgomery curve that the Edwards curve C maps to. Each
// comment lists the operands.
#pragma once

#include "core/curve/ladder.hpp"
#include "core/op/edwards/group_operations.hpp"

namespace ecbatch::edwards {

template <class R, class C>
struct XdhOperations {
  using P = typename C::Parameters;
  using Int = typename C::Int;
  using Element = typename C::Element;
  static constexpr u32 kBytes = Int::kBytes;

  // keys
  //
  // The Edwards curve's table is several times as fast as a ladder. The maps of section 4 respect
  // the group law, and take generator to generator. For the identity they divide by zero, which
  // here gives zero as the ladder does.
  static void public_keys(R& run, const Batch& batch) {
    const C& curve = the_curve<C>();
    const Column keys = batch.in[0];
    const auto scalars = run.template scratch<Int>();
    run.each(EC_STAGE(u32 row) { scalars.put(row, reduced_mod(curve.fn, read_key(keys, row))); });
    const auto sums = GroupOperations<R, C>::times_generator(run, batch, scalars);
    const auto above = run.template scratch<Element>();
    run.each(EC_STAGE(u32 row) {
      const auto& f = curve.fp;
      const auto sum = sums.get(row);
      above.put(row, P::kA == 1 ? f.sqr(sum.y) : f.add(sum.z, sum.y));
      sums.z.put(row, P::kA == 1 ? f.sqr(sum.x) : f.sub(sum.z, sum.y));
    });
    write_ratios(run, above, sums.z, {}, batch.out);
  }

  // public keys; the result is each that has the right length
  static void check_public_keys(R& run, const Batch& batch) {
    const Column keys = batch.in[0], out = batch.out;
    run.each(
        EC_STAGE(u32 row) { write_octets<kBytes>(out[row], 0, read_octets<kBytes>(keys, row)); });
  }

  // keys, public keys
  //
  // A u is taken mod p, after its bits beyond those of p are dropped.
  static void ecdh(R& run, const Batch& batch) {
    const auto& fp = the_curve<C>().fp;
    const Column keys = batch.in[0], peers = batch.in[1];
    const auto limbs = run.template scratch<u32>(Int::kLimbs);
    const auto above = run.template scratch<Element>(), below = run.template scratch<Element>();
    run.each(EC_STAGE(u32 row) {
      const Int k = read_key(keys, row);
      EC_UNROLL for (int i = 0; i < Int::kLimbs; ++i) limbs.put(row, k.limb(i), i);
      Int u = limbs_from<Int>(read_octets<kBytes>(peers, row));
      u[Int::kWords - 1] &= ~typename Int::Word{0} >> (Int::kBits - P::kPBits);
      above.put(row, fp.encode(u));
    });
    in_form_for_ladder<typename C::Prime>(
        run, batch.options.form, [&](auto form) { climb(run, form, limbs, above, below); });
    write_ratios(run, above, below, peers, batch.out);
  }

  // The rest are steps. They are public because nvcc allows no stage in a private function.

  // `above` has u at first. The key's limbs stay in scratch, as the ladder has no registers to
  // spare.
  template <class Form>
  static void climb(R& run, Form /*form*/, Scratch<u32> limbs, Scratch<Element> above,
                    Scratch<Element> below) {
    const auto& fp = the_curve<C>().fp;
    if constexpr (HasLanes<R>) {
      if (const auto* loops = loops_for<C>(run)) {
        return climb_in_lanes(run, *loops, the_curve<C>(), limbs, above, below);
      }
    }
    run.each(EC_STAGE(u32 row) {
      const auto bit = [&](u32 i) { return limbs.get(row, i / 32) >> i % 32 & 1; };
      const auto f = Form::of(fp);
      const auto ratio = ladder<P::kA24, P::kPBits>(f, bit, f.from_residue(above.get(row)));
      above.put(row, f.to_residue(ratio.u));
      below.put(row, f.to_residue(ratio.z));
    });
  }

  EC_INLINE static Int read_key(const Column& column, u32 row) {
    return clamped<P>(limbs_from<Int>(read_private_key<kBytes>(column, row)));
  }

  // If `peers` are present, they are blamed for a result of zero.
  static void write_ratios(R& run, Scratch<Element> above, Scratch<Element> below, Column peers,
                           Column out) {
    const auto& fp = the_curve<C>().fp;
    invert(run, fp, below);
    run.each(EC_STAGE(u32 row) {
      const Element u = fp.mul(above.get(row), below.get(row));
      if (peers.present) {
        peers.require(!is_zero(u).declassify(Disclosure::kValidity), row, Cause::kSmallOrder);
      }
      write_octets<kBytes>(out[row], 0, u.value);
    });
  }
};

}  // namespace ecbatch::edwards
