// Collects rows with the results that they should have, runs them in batches, and compares.
#pragma once

#include <initializer_list>
#include <vector>

#include "subject.hpp"

namespace exhaustive {

// One line of the report: how many cases a check had, and how many of each exceptional kind.
class Tally {
 public:
  explicit Tally(std::string name) : name_(std::move(name)) {}

  const std::string& name() const { return name_; }
  void add_cases(u64 count) { cases_ += count; }

  // `kind` is a literal that is written in one place, and is told from the others by its address.
  void note(const char* kind, bool reached) {
    for (Kind& known : kinds_) {
      if (known.name != kind) continue;
      known.count += reached;
      return;
    }
    kinds_.push_back({kind, reached});
  }

  // Prints the line, and throws if any count is zero.
  void report() const;

 private:
  struct Kind {
    const char* name;
    u64 count;
  };

  std::string name_;
  u64 cases_ = 0;
  std::vector<Kind> kinds_;
};

// Up to eight bytes, as a big-endian number. The empty string is an operand that is absent.
struct Bytes {
  Number value = 0;
  u32 size = 0;

  Bytes operator+(Bytes more) const {
    return {value << 8 * more.size | more.value, size + more.size};
  }
};

enum class Form : u8 { kX, kCompressed, kBare, kFull };

// Infinity is all zeros. With coordinates of one byte, kCompressed is as long as kBare, so the
// library does not have it.
Bytes encode(const Subject& subject, const Point& point, Form form);

// The leading bytes of a digest that stands for e, which is below subject.digests(). The bits that
// do not count are ones.
inline Bytes digest_of(const Subject& subject, Number e) {
  return {(e + 1) * (subject.scalars() / subject.digests()) - 1, subject.n_bytes()};
}

constexpr u8 kResult = ecbatch::Batch::kColumns;  // the position of the result among the columns

// Zero if `holds`, and otherwise the status that blames the column at `position`.
inline u8 unless(bool holds, ecbatch::Cause cause, u8 position) {
  return holds ? 0 : u8(u8(cause) | position << ecbatch::kCauseBits);
}

inline u8 first_of(std::initializer_list<u8> statuses) {
  for (const u8 status : statuses) {
    if (status != 0) return status;
  }
  return 0;
}

struct Call {
  Op op;
  ecbatch::Options options{};
  int single = -1;  // the position of an operand that is given once for all rows
};

class Trial {
 public:
  Trial(const Subject& subject, const Call& call, Tally& tally)
      : subject_(subject), call_(call), tally_(tally) {}

  // All rows have the same sizes. Of the `result` of a bad row, only its size counts. A digest is
  // given as its leading bytes.
  void expect(std::initializer_list<Bytes> operands, u8 status, Bytes result = {},
              Bytes seed = {}) {
    Row& row = rows_.emplace_back(Row{{}, result, status});
    std::copy(operands.begin(), operands.end(), row.operands.begin());
    row.operands[ecbatch::Batch::kSeed] = seed;
    if (rows_.size() == kBatchRows) finish();
  }

  // Runs the rows that are left. Throws at the first that is wrong.
  void finish();

 private:
  // A prime, so that no kind of row keeps its place in the groups that share an inversion.
  static constexpr std::size_t kBatchRows = 1021;

  struct Row {
    std::array<Bytes, ecbatch::Batch::kColumns> operands;
    Bytes result;
    u8 status;
  };

  ecbatch::Column pack(u8 position, std::vector<u8>& memory) const;
  [[noreturn]] void fail(const Row& row, u8 status, Bytes result) const;

  const Subject& subject_;
  Call call_;
  Tally& tally_;
  std::vector<Row> rows_;
};

// Calls fill(trial) and runs all the rows that it gives.
template <class Fill>
void run_trial(const Subject& subject, const Call& call, Tally& tally, Fill fill) {
  Trial trial(subject, call, tally);
  fill(trial);
  trial.finish();
}

}  // namespace exhaustive
