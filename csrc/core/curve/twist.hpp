// The group law of y^2 = x^3 + 5 u over Fp2, on which SM9's G2 lies, and the lines of Miller's
// loop. Its order is odd, so the formulas are right for all of its points, also outside G2 (Renes,
// Costello and Batina, "Complete addition formulas for prime order elliptic curves", EUROCRYPT
// 2016).
//
// A point is (X / Z, Y / Z), or infinity if Z = 0. It stays in memory, as in field/tower.hpp, and a
// result must not overlap an operand.
//
// (x, y) stands for (x / w^2, y / w^3) on SM9's curve. A line through such points, times a factor
// that the final exponentiation removes, is then l0 + l2 x w^2 + l3 y w^3 at a point (x, y) of G1.
#pragma once

#include "core/field/quadratic.hpp"

namespace ecbatch::twist {

enum Coordinate : u8 { kX, kY, kZ };
enum LineTerm : u8 { kL0, kL2, kL3 };

template <class E>
EC_INLINE E thrice(const E& a) {
  return twice(a) + a;
}

template <class E>
EC_INLINE E times_3b(const E& a) {
  E sixteen = a;
  EC_ROLLED for (int i = 0; i < 4; ++i) sixteen = twice(sixteen);
  return plus_u(E{}, sixteen - a);
}

// For affine coordinates.
template <class E>
EC_INLINE Mask is_on_curve(const E& x, const E& y, const E& b) {
  return is_equal(reduced(y * y - reduced(x * x) * x), b);
}

// 12M + 9R. Two of the six sums wait in the result, for want of registers.
template <class P>
EC_INLINE void add(const P& out, const P& p, const P& q) {
  const auto straight = [&](int i) EC_INLINE_LAMBDA { return reduced(p[i] * q[i]); };
  const auto crossed = [&](int i, int j)
                           EC_INLINE_LAMBDA { return reduced((p[i] + p[j]) * (q[i] + q[j])); };
  const auto xx = straight(kX), yy = straight(kY), zz = straight(kZ);
  out.set(kZ, crossed(kX, kY) - xx - yy);
  const auto yz = crossed(kY, kZ) - yy - zz;
  const auto bxz = times_3b(crossed(kX, kZ) - xx - zz);
  const auto bzz = times_3b(zz), above = settled(yy + bzz), xx3 = settled(thrice(xx));
  out.set(kY, yy - bzz);
  out.set(kX, reduced(out[kZ] * out[kY] - yz * bxz));
  out.set(kY, reduced(above * out[kY] + xx3 * bxz));
  out.set(kZ, reduced(yz * above + xx3 * out[kZ]));
}

// 3M + 5S + 7R, and with put_line(term, value) for the tangent at p, 1S + 1R more. With
// B = Y^2 and E = 3 b Z^2, the result is (2 X Y (B - 3 E), (B + 3 E)^2 - 12 E^2, 8 B Y Z).
template <class P, class PutLine>
EC_INLINE void twice(const P& out, const P& p, bool with_line, PutLine put_line) {
  const auto b = reduced(squared(p[kY])), zz = reduced(squared(p[kZ]));
  const auto yz2 = reduced(squared(p[kY] + p[kZ])) - b - zz;
  const auto e = times_3b(zz);
  if (with_line) {
    put_line(kL0, e - b);
    put_line(kL2, thrice(reduced(squared(p[kX]))));
    put_line(kL3, -yz2);
  }
  out.set(kZ, reduced(twice(twice(b)) * yz2));
  const auto e3 = thrice(e);
  out.set(kX, reduced(reduced(p[kX] * twice(p[kY])) * (b - e3)));
  out.set(kY, reduced(squared(b + e3) - thrice(squared(twice(e)))));
}

// The line through p and a q whose Z is 1.
template <class P, class PutLine>
EC_INLINE void chord(const P& p, const P& q, PutLine put_line) {
  const auto rise = reduced(q[kY] * p[kZ]) - p[kY];
  const auto run = p[kX] - reduced(q[kX] * p[kZ]);
  put_line(kL0, -reduced(rise * q[kX] + run * q[kY]));
  put_line(kL2, rise);
  put_line(kL3, run);
}

}  // namespace ecbatch::twist
