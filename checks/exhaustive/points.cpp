// Reading, writing and adding points.
#include "checks.hpp"

namespace exhaustive {
namespace {

using ecbatch::Cause;

struct Reading {
  u8 status;  // where infinity is allowed
  Point point;
};

// SEC 1, section 2.3.4, with the bare form and with zeros for infinity.
Reading decode(const Subject& subject, Bytes bytes, Form form, Tally& tally) {
  const Textbook& curve = subject.curve;
  const int bits = 8 * int(subject.p_bytes());
  const Number last = bytes.value & (subject.coordinates() - 1);
  const Number x =
      form == Form::kCompressed ? last : bytes.value >> bits & (subject.coordinates() - 1);
  const Number prefix = bytes.value >> (form == Form::kCompressed ? bits : 2 * bits);
  if (bytes.value == 0) return {0, {}};

  const bool known =
      form == Form::kBare || (form == Form::kCompressed ? prefix == 2 || prefix == 3 : prefix == 4);
  if (!known) return {unless(false, Cause::kEncoding, 0), {}};

  const auto point_at = [&](Number u, Number v) {
    return form == Form::kCompressed ? curve.lift(u, prefix == 3)
                                     : Point{u, v, curve.contains(u, v)};
  };
  const Point point = point_at(x, last);
  tally.note("valid", point.finite);
  tally.note("valid with x = 0", point.finite && x == 0);
  tally.note("valid only mod p", !point.finite && point_at(x % curve.p, last % curve.p).finite);
  return {unless(point.finite, Cause::kNotOnCurve, 0), point};
}

u8 refusing_infinity(const Reading& reading) {
  return first_of({reading.status, unless(reading.point.finite, Cause::kInfinity, 0)});
}

// A prefix is refused without a look at the curve, so only the favoured curves take all 256.
void check_three_bytes(const Subject& subject, Form form, Tally& tally) {
  const Number prefixes = is_favoured(subject) ? 256 : 8;
  run_trial(subject, {Op::kEncodePoints}, tally, [&](Trial& trial) {
    for (Bytes bytes{0, 3}; bytes.value < prefixes << 16; ++bytes.value) {
      const Reading reading = decode(subject, bytes, form, tally);
      trial.expect({bytes}, refusing_infinity(reading),
                   encode(subject, reading.point, Form::kBare));
    }
  });
}

// 2^32 strings are too many, so these are all whose coordinates are below 512.
void check_bare(const Subject& subject, Tally& tally) {
  const Number end = std::min<Number>(subject.coordinates(), 512);
  run_trial(subject, {Op::kIsValidPoint}, tally, [&](Trial& trial) {
    for (Number x = 0; x < end; ++x) {
      for (Number y = 0; y < end; ++y) {
        const Bytes bytes = Bytes{x, subject.p_bytes()} + Bytes{y, subject.p_bytes()};
        trial.expect({bytes}, refusing_infinity(decode(subject, bytes, Form::kBare, tally)));
      }
    }
  });
}

void check_forms(const Subject& subject, Form from, Form to, Tally& tally) {
  const Textbook& curve = subject.curve;
  run_trial(subject, {Op::kEncodePoints}, tally, [&](Trial& trial) {
    for (Number i = 0; i < curve.n; ++i) {
      const Point& point = curve.times_generator(i);
      trial.expect({encode(subject, point, from)}, unless(point.finite, Cause::kInfinity, 0),
                   encode(subject, point, to));
    }
  });
}

void check_negation(const Subject& subject, Tally& tally) {
  const Textbook& curve = subject.curve;
  run_trial(subject, {Op::kNegate}, tally, [&](Trial& trial) {
    for (Number i = 0; i < curve.n; ++i) {
      const Point& point = curve.times_generator(i);
      trial.expect({encode(subject, point, Form::kBare)}, 0,
                   encode(subject, curve.negate(point), Form::kBare));
    }
  });
}

// Here and below the operands are bare, which takes add() straight from its columns.
void check_doubling(const Subject& subject, bool affine, Tally& tally) {
  const Textbook& curve = subject.curve;
  run_trial(subject, {Op::kAdd, {.affine = affine}}, tally, [&](Trial& trial) {
    for (Number i = 0; i < curve.n; ++i) {
      const Point& point = curve.times_generator(i);
      trial.expect({encode(subject, point, Form::kBare)}, 0,
                   encode(subject, curve.add(point, point), Form::kBare));
    }
  });
}

void check_sums(const Subject& subject, bool affine, Tally& tally) {
  const Textbook& curve = subject.curve;
  run_trial(subject, {Op::kAdd, {.affine = affine}}, tally, [&](Trial& trial) {
    const auto expect = [&](const Point& u, const Point& v, u8 status) {
      trial.expect({encode(subject, u, Form::kBare), encode(subject, v, Form::kBare)}, status,
                   encode(subject, status == 0 ? curve.add(u, v) : Point{}, Form::kBare));
    };
    for (Number i = 0; i < curve.n; ++i) {
      const Point& u = curve.times_generator(i);
      for (const Number j :
           is_small(curve) ? all_from(0, curve.n) : std::vector<Number>{0, 1, i, -i}) {
        const Point& v = curve.times_generator(j);
        const bool finite = u.finite && v.finite;
        tally.note("with infinity", !finite);
        tally.note("equal", finite && u.x == v.x && u.y == v.y);
        tally.note("opposite", finite && u.x == v.x && u.y != v.y);
        tally.note("level", finite && u.x != v.x && u.y == v.y);
        expect(u, v, 0);
      }
      // A bad row must not disturb those that share its inversion. No point has y = 0.
      const Point stray{std::max<Number>(u.x, 1), 0, true};
      expect(stray, u, unless(false, Cause::kNotOnCurve, 0));
      expect(u, stray, unless(false, Cause::kNotOnCurve, 1));
    }
  });
}

}  // namespace

void check_encodings(const Subjects& subjects) {
  // Both runners read and write with the same code.
  check_each(subjects, "04 || x || y, every string", [](const Subject& subject, Tally& tally) {
    if (subject.p_bytes() == 1 && !subject.like_gpu) check_three_bytes(subject, Form::kFull, tally);
  });
  check_each(subjects, "compressed, every string", [](const Subject& subject, Tally& tally) {
    if (subject.p_bytes() == 2 && !is_small(subject.curve) && !subject.like_gpu) {
      check_three_bytes(subject, Form::kCompressed, tally);
    }
  });
  check_each(subjects, "x || y, every pair below 512", [](const Subject& subject, Tally& tally) {
    if (is_small(subject.curve) && !subject.like_gpu) check_bare(subject, tally);
  });
  check_each(subjects, "every point between all forms", [](const Subject& subject, Tally& tally) {
    if (subject.like_gpu) return;
    for (const Form from : {Form::kCompressed, Form::kBare, Form::kFull}) {
      for (const Form to : {Form::kX, Form::kCompressed, Form::kBare, Form::kFull}) {
        const bool compressed = from == Form::kCompressed || to == Form::kCompressed;
        if (!compressed || subject.p_bytes() == 2) check_forms(subject, from, to, tally);
      }
    }
  });
}

void check_addition(const Subjects& subjects) {
  check_each(subjects, "negate", check_negation);
  for (const bool affine : {false, true}) {
    if (!affine && !are_tuned(subjects)) continue;
    const std::string method = affine ? ", affine" : ", Jacobian";
    check_each(subjects, "double" + method, [&](const Subject& subject, Tally& tally) {
      check_doubling(subject, affine, tally);
    });
    check_each(subjects, "add" + method,
               [&](const Subject& subject, Tally& tally) { check_sums(subject, affine, tally); });
  }
}

}  // namespace exhaustive
