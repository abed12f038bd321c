// SM9's key encapsulation, encryption and key exchange. In all three a sender sends a nonce r times
// the recipient's point, H1(identity || hid) P1 + master, and pairing that with the recipient's key
// gives g^r. Each comment lists the operands.
//
// As in op/weierstrass/encryption.hpp, the caller has to drop what a bad row leaves in the target.
#pragma once

#include "core/op/sm9/cached.hpp"
#include "core/op/sm9/transcript.hpp"

namespace ecbatch::sm9 {

template <class R>
class Sender {
 public:
  using Int = IntOf<R>;

  Sender(R& run, const Batch& batch, const Column& recipients)
      : master(run, batch, Purpose::kEncryption),
        run_(run),
        batch_(batch),
        recipients_(recipients),
        master_points_(read_g1(run, batch.in[0], Infinity::kRefused)),
        h1_(identity_scalars(run, recipients, batch.options.hid)) {}

  const Master<R> master;

  Transcript<R> hedge(Tag purpose) const {
    return Transcript<R>::hedge(run_, batch_, purpose).put(Encoded<R>{h1_}).put(batch_.in[0]);
  }

  // As (r H1) P1 + r master, from two tables. So an identity has nothing worth keeping.
  Encoded<R> points(Scratch<Int> nonces) const {
    const G1Of<R>& curve = the_curve<G1Of<R>>();
    const auto& fn = curve.fn;
    const auto h1 = h1_;
    const auto products = run_.template scratch<Int>();
    run_.each(EC_STAGE(u32 row) {
      products.put(row, fn.mul({nonces.get(row)}, fn.encode(h1.get(row))).value);
    });
    const auto sums = times_p1(run_, products);
    const auto rest = times_g1_operand(run_, master.operand, master_points_, nonces);
    add_points(run_, curve, sums, rest, PointSink<G1Of<R>>(sums));
    const Column blamed = recipients_;
    run_.each(EC_STAGE(u32 row) {
      const bool has_key = !sums.get(row).is_infinity().declassify(Disclosure::kValidity);
      blamed.require(has_key, row, Cause::kNoInverse);
    });
    return encoded(run_, sums);
  }

 private:
  R& run_;
  const Batch& batch_;
  Column recipients_;
  Scratch<PointOf<R>> master_points_;
  Scratch<Int> h1_;
};

template <class R>
struct Encryption {
  using Int = IntOf<R>;
  using Stream = typename Transcript<R>::Stream;

  // the master public key, identities, nonces or none; the result is C || the key
  static void encapsulate(R& run, const Batch& batch) {
    const Sender<R> sender(run, batch, batch.in[1]);
    const auto nonces = nonces_of(run, batch.in[2], [&] {
      // With one nonce, a shorter key would be the start of a longer one.
      return sender.hedge(Tag::kEncapsulatingNonce).put_number(batch.out.width, 0, 4);
    });
    const auto streams = send(run, batch, sender, nonces, batch.in[1]).write_key(batch.out, 64);
    require_nonzero(run, streams, {batch.in[2], batch.out});
  }

  // keys, identities, ciphertexts
  static void decapsulate(R& run, const Batch& batch) {
    const Column ciphertexts = batch.in[2];
    const auto streams = receive(run, batch, ciphertexts, batch.in[1]).write_key(batch.out, 0);
    run.each(EC_STAGE(u32 row) {
      const Mask zero = streams.get(row).was_all_zero();
      ciphertexts.require(!zero.declassify(Disclosure::kValidity), row, Cause::kMismatch);
    });
  }

  // the master public key, messages with a target for C2, identities, nonces or none; the result is
  // C1 || C3
  static void encrypt(R& run, const Batch& batch) {
    const Sender<R> sender(run, batch, batch.in[2]);
    const auto nonces = nonces_of(run, batch.in[3], [&] {
      return sender.hedge(Tag::kEncryptingNonce).put(Transcript<R>(run).put(batch.in[1]).digest());
    });
    const auto streams = send(run, batch, sender, nonces, batch.in[2]).streams();
    write(run, batch.out, 64, mask(run, streams, batch.in[1], true));
    require_nonzero(run, streams, {batch.in[3], batch.out});
  }

  // keys, C2 with a target for the messages, C1, C3, identities
  static void decrypt(R& run, const Batch& batch) {
    const Column c3 = batch.in[3];
    const auto streams = receive(run, batch, batch.in[2], batch.in[4]).streams();
    const auto tags = mask(run, streams, batch.in[1], false).integers;
    run.each(EC_STAGE(u32 row) {
      // One verdict for both, or a forger could learn a byte of the stream without knowing C3.
      const Mask valid =
          is_equal(tags.get(row), read_integer<Int>(c3, row)) & ~streams.get(row).was_all_zero();
      c3.require(valid.declassify(Disclosure::kValidity), row, Cause::kMismatch);
    });
  }

  // The rest are steps. They are public because nvcc allows no stage in a private function.

  // Both give C || g^r || identity. This one writes C.
  static Transcript<R> send(R& run, const Batch& batch, const Sender<R>& sender,
                            Scratch<Int> nonces, const Column& identities) {
    Gt<R> gt(run);
    const Encoded<R> c = sender.points(nonces);
    write(run, batch.out, 0, c);
    const Encoded<R> w = encoded(run, sender.master.power(gt, nonces));
    return Transcript<R>(run).put(c).put(w).put(identities);
  }

  static Transcript<R> receive(R& run, const Batch& batch, const Column& points,
                               const Column& identities) {
    Gt<R> gt(run);
    const auto c = read_g1(run, points, Infinity::kRefused);
    const Encoded<R> w = encoded(run, pair_with_key(gt, c, Operand(batch, 0)));
    return Transcript<R>(run).put(encoded(run, c)).put(w).put(identities);
  }

  static void require_nonzero(R& run, Scratch<Stream> streams, NonceCheck check) {
    run.each(EC_STAGE(u32 row) { check.require(~streams.get(row).was_all_zero(), row); });
  }

  // Gives C3, which is SM3(C2 || the 32 bytes of the stream that follow the mask).
  static Encoded<R> mask(R& run, Scratch<Stream> streams, Column bodies, bool encrypting) {
    Transcript<R> c3(run);
    run.stream(bodies, [&](const Column& piece, u64 start, u64 count) {
      if (!encrypting) c3.put_piece(piece, start, count);
      mask_piece(run, streams, piece, start, count);
      if (encrypting) c3.put_piece(piece.at_target(), start, count);
    });
    const auto keys = run.template scratch<Int>();
    run.each(EC_STAGE(u32 row) {
      bodies.require(bodies[row].size != 0, row, Cause::kEmpty);
      keys.put(row, leading_integer<Int>(streams.get(row).following()));
    });
    return c3.put(Encoded<R>{keys}).digest();
  }
};

template <class R>
struct Exchange {
  // the master public key, the peers' identities, nonces or none; the result is the point || the
  // nonce
  static void start(R& run, const Batch& batch) {
    const Sender<R> sender(run, batch, batch.in[1]);
    const auto nonces =
        nonces_of(run, batch.in[2], [&] { return sender.hedge(Tag::kEphemeralSecret); });
    write(run, batch.out, write(run, batch.out, 0, sender.points(nonces)), Encoded<R>{nonces});
  }

  // the master public key, keys, own identities, the peers', own nonces, the peers' points; the
  // result is the confirmation to send || the one to expect || the key
  //
  // With A the initiator and B the responder, g1 = g^rA, g2 = g^rB and g3 = g^(rA rB).
  static void finish(R& run, const Batch& batch) {
    Gt<R> gt(run);
    const Sender<R> sender(run, batch, batch.in[3]);
    const auto nonces = read_secrets(run, the_curve<G1Of<R>>().order(), batch.in[4]);
    const auto peer_points = read_g1(run, batch.in[5], Infinity::kRefused);
    const ValueOf<R> of_peer = pair_with_key(gt, peer_points, Operand(batch, 1));
    const Encoded<R> g3 = encoded(run, multiple_of(gt, of_peer, nonces));

    struct Party {
      Column identity;
      Encoded<R> point, power;
    };
    const Party own{batch.in[2], sender.points(nonces),
                    encoded(run, sender.master.power(gt, nonces))};
    const Party peer{batch.in[3], encoded(run, peer_points), encoded(run, of_peer)};
    const bool initiator = batch.options.initiator;
    const Party &a = initiator ? own : peer, &b = initiator ? peer : own;
    const auto with_parties = [&](Transcript<R> start) {
      return start.put(a.identity).put(b.identity).put(a.point).put(b.point);
    };

    const Encoded<R> inner = with_parties(Transcript<R>(run).put(b.power).put(g3)).digest();
    for (const Tag tag : {Tag::kFromInitiator, Tag::kFromResponder}) {
      const u32 start = (tag == Tag::kFromInitiator) == initiator ? 0 : kIntBytes;
      write(run, batch.out, start, Transcript<R>(run, tag).put(a.power).put(inner).digest());
    }
    Transcript<R> secret = with_parties(Transcript<R>(run));
    secret.put(a.power).put(b.power).put(g3).write_key(batch.out, 2 * kIntBytes);
  }
};

}  // namespace ecbatch::sm9
