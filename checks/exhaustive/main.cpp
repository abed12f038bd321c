// Runs the library's operations on curves so small that every case can be tried, as libsecp256k1's
// exhaustive tests do. On 256 bits no test can find a nonce that gives r = 0, or an x above n.
//
// It does so for the code of the tuned curves, and then for the code that takes its numbers at run
// time, with the windows that this has for long orders.
//
// Where n has up to 8 bits it takes every pair of points, of scalar and point, and of key and
// nonce, and every (r, s); elsewhere every scalar and every nonce. It signs five digests, and
// verifies under every key on one curve of each kind and a few keys on the others. --full takes
// every digest and key.
//
// Last come the formulas of the Edwards curves and the ladder: see edwards.cpp.
//
// It does not reach hashing, DER, the endomorphism, which is written for 256 bits, or what
// tiny_words.hpp replaces: the field arithmetic, and curve/bitwise.hpp.
#include <cstdio>
#include <deque>
#include <string_view>

#include "checks.hpp"

namespace exhaustive {
namespace {

// Each size has a = 0 and a = -3, with p > n and with p < n. The curves with p > n have a point
// with x = n. The last addition from a table can be a doubling only if n is near a power of two.
constexpr Parameters kTunedCurves[] = {
    {.p = 163, .a = 0, .b = 2, .gx = 2, .gy = 70, .n = 139},
    {.p = 139, .a = -3, .b = 112, .gx = 4, .gy = 5, .n = 131},
    {.p = 199, .a = 0, .b = 3, .gx = 1, .gy = 2, .n = 211},
    {.p = 239, .a = -3, .b = 50, .gx = 1, .gy = 54, .n = 251},
    {.p = 65419, .a = 0, .b = 10, .gx = 1, .gy = 11016, .n = 64921},
    {.p = 33179, .a = -3, .b = 1, .gx = 2, .gy = 7199, .n = 32843},
    {.p = 33151, .a = 0, .b = 3, .gx = 1, .gy = 2, .n = 33343},
    {.p = 65267, .a = -3, .b = 10, .gx = 2, .gy = 11671, .n = 65497},
};

// The comments give the bits of p and of n, which differ both ways, also in bytes. The last window
// of 2 or of 4 bits is filled to every extent. Most have p = 1 mod 4, up to 40961 = 5 * 2^13 + 1.
constexpr Parameters kUntunedCurves[] = {
    {.p = 73, .a = 1, .b = 31, .gx = 2, .gy = 48, .n = 59},              // 7, 6
    {.p = 61, .a = 1, .b = 9, .gx = 2, .gy = 43, .n = 73},               // 6, 7
    {.p = 97, .a = 0, .b = 5, .gx = 1, .gy = 54, .n = 79},               // 7, 7
    {.p = 269, .a = 2, .b = 70, .gx = 1, .gy = 197, .n = 251},           // 9, 8
    {.p = 241, .a = 11, .b = 3, .gx = 1, .gy = 225, .n = 263},           // 8, 9
    {.p = 7681, .a = -3, .b = 8, .gx = 1, .gy = 6922, .n = 7561},        // 13, 13
    {.p = 8191, .a = 1234, .b = 79, .gx = 2, .gy = 5917, .n = 8311},     // 13, 14
    {.p = 16417, .a = 77, .b = 29, .gx = 5, .gy = 10743, .n = 16229},    // 15, 14
    {.p = 32257, .a = 30000, .b = 6, .gx = 3, .gy = 25230, .n = 32587},  // 15, 15
    {.p = 40961, .a = 1, .b = 105, .gx = 1, .gy = 35448, .n = 40849},    // 16, 16
};

void check_all(const Subjects& for_points, const Subjects& for_scalars, bool full) {
  check_encodings(for_points);
  check_addition(for_points);
  check_multiplication(for_scalars);
  check_signing(for_scalars, full);
  check_verifying(for_scalars, full);
  if (are_tuned(for_scalars)) check_recovery(for_scalars);
}

void check_tuned(bool full) {
  std::deque<Textbook> curves;
  Subjects for_scalars, for_points;
  for (const Parameters& parameters : kTunedCurves) {
    const Textbook& curve = curves.emplace_back(parameters);
    for (const bool like_gpu : {false, true}) {
      for_scalars.push_back(make_tuned(curve, is_small(curve) ? 1 : 2, like_gpu));
      for_points.push_back(for_scalars.back());
      // Points can be compressed only in words of two bytes.
      if (is_small(curve)) for_points.push_back(make_tuned(curve, 2, like_gpu));
    }
  }
  std::puts("== The code of the tuned curves");
  check_all(for_points, for_scalars, full);
}

void check_untuned(bool full) {
  std::deque<Textbook> curves;
  Subjects subjects;
  for (const Parameters& parameters : kUntunedCurves) {
    const Textbook& curve = curves.emplace_back(parameters);
    for (const bool like_gpu : {false, true}) subjects.push_back(make_untuned(curve, like_gpu));
  }
  std::puts("== The code of all other curves");
  check_all(subjects, subjects, full);
}

}  // namespace
}  // namespace exhaustive

int main(int count, char** arguments) {
  const bool full = count == 2 && std::string_view(arguments[1]) == "--full";
  if (count != 1 && !full) {
    std::fputs("usage: checks/exhaustive/run [--full]\n", stderr);
    return 2;
  }
  try {
    exhaustive::check_tuned(full);
    exhaustive::check_untuned(full);
    exhaustive::check_edwards();
  } catch (const std::exception& error) {
    std::fprintf(stderr, "FAILED: %s\n", error.what());
    return 1;
  }
}
