// The checks. Each prints its lines of the report, and throws at the first wrong result.
#pragma once

#include "trial.hpp"

namespace exhaustive {

// All have the same Code.
using Subjects = std::vector<Subject>;

void check_encodings(const Subjects& subjects);
void check_addition(const Subjects& subjects);
void check_multiplication(const Subjects& subjects);
void check_signing(const Subjects& subjects, bool full);
void check_verifying(const Subjects& subjects, bool full);
void check_recovery(const Subjects& subjects);
void check_edwards();

// One line of the report, from check(subject, tally) for each subject.
template <class Check>
void check_each(const Subjects& subjects, std::string name, Check check) {
  Tally tally(std::move(name));
  for (const Subject& subject : subjects) check(subject, tally);
  tally.report();
}

// Only then is there a choice of method, SM2 or recovery.
inline bool are_tuned(const Subjects& subjects) { return subjects.front().code == Code::kTuned; }

// Whether there is time for all pairs of its points.
inline bool is_small(const Textbook& curve) { return curve.n < 256; }

// Whether it gets the longest checks. Of the tuned curves, that of each size with the smallest n
// does.
inline bool is_favoured(const Subject& subject) {
  const Textbook& curve = subject.curve;
  return subject.code == Code::kTuned ? curve.a == -3 && curve.p > curve.n : curve.n < 64;
}

// The numbers in [first, end).
inline std::vector<Number> all_from(Number first, Number end) {
  std::vector<Number> numbers;
  for (Number i = first; i < end; ++i) numbers.push_back(i);
  return numbers;
}

}  // namespace exhaustive
