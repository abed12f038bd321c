// The oracle for tiny Edwards and Montgomery curves, by the definitions. It shares nothing with
// csrc.
#pragma once

#include "textbook.hpp"

namespace exhaustive {

// a x^2 + y^2 = 1 + d x^2 y^2 mod p, with `order` points. As d is no square, only one of them has
// order 2, so an order of 2^k n makes the group cyclic. A point is named by its logarithm.
class EdwardsTextbook {
 public:
  struct Point {
    Number x, y;

    bool operator==(const Point&) const = default;
  };

  EdwardsTextbook(Number p, Number a, Number d, Number order) : mod_p_(p), a_(a), d_(d) {
    std::vector<Number> roots(p, -1);
    for (Number x = 0; x < p; ++x) roots[x * x % p] = x;
    if (roots[d] >= 0 || roots[mod_p_.reduce(a)] < 0)
      throw std::invalid_argument("no complete law");
    // By Hasse's bound, a curve with a point of that order has no room for more.
    for (Number y = 2; y < p && Number(points_.size()) != order; ++y) {
      const Point first{roots[mod_p_.divide(y * y - 1, d * y * y - a)], y};
      if (first.x < 0) continue;
      points_ = {{0, 1}};
      for (Point next = first; next != points_[0]; next = add(next, first)) points_.push_back(next);
    }
    if (Number(points_.size()) != order) throw std::invalid_argument("a curve is misdescribed");
  }

  Point add(const Point& u, const Point& v) const {
    const Number t = mod_p_.reduce(d_ * mod_p_.reduce(u.x * v.x * u.y * v.y));
    return {mod_p_.divide(u.x * v.y + v.x * u.y, 1 + t),
            mod_p_.divide(u.y * v.y - a_ * u.x * v.x, 1 - t)};
  }

  // Any logarithm.
  const Point& operator[](Number k) const {
    const auto order = Number(points_.size());
    return points_[(k % order + order) % order];
  }

 private:
  Modulus mod_p_;
  Number a_, d_;
  std::vector<Point> points_;
};

// The first `count` multiples, from zero, of a point with that x on b y^2 = x^3 + a x^2 + x. b is
// chosen so that there is one, which makes this the curve or its twist.
inline std::vector<Point> montgomery_multiples(const Modulus& mod_p, Number a, Number x,
                                               Number count) {
  const Number cubic = mod_p.reduce((x * x + a * x + 1) * x), b = cubic == 0 ? 1 : cubic;
  const Point first{x, cubic == 0 ? 0 : 1, true};
  const auto next = [&](const Point& u) -> Point {
    if (!u.finite) return first;
    if (u.x == x && mod_p.reduce(u.y + first.y) == 0) return {};
    const Number slope = u.x == x ? mod_p.divide(3 * x * x + 2 * a * x + 1, 2 * b * u.y)
                                  : mod_p.divide(u.y - first.y, u.x - x);
    const Number sum_x = mod_p.reduce(b * slope * slope - a - x - u.x);
    return {sum_x, mod_p.reduce(slope * (x - sum_x) - first.y), true};
  };
  std::vector<Point> multiples(1);
  while (Number(multiples.size()) < count) multiples.push_back(next(multiples.back()));
  return multiples;
}

}  // namespace exhaustive
