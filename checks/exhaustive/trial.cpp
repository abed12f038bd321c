#include "trial.hpp"

#include <cstdio>

namespace exhaustive {
namespace {

using std::to_string;

constexpr u32 kDigestBytes = 32;
constexpr u8 kFiller = 0xa5;

bool holds_digests(Op op, u8 position) {
  if (op == Op::kRecover) return position == 0;
  return position == 1 && (op == Op::kSignEcdsa || op == Op::kSignSm2 || op == Op::kVerifyEcdsa ||
                           op == Op::kVerifySm2 || op == Op::kSignRecoverable);
}

std::string describe(Bytes bytes) {
  std::string text = bytes.size == 0 ? "none" : "";
  for (u32 i = 2 * bytes.size; i-- > 0;) text += "0123456789abcdef"[bytes.value >> 4 * i & 15];
  return text;
}

std::string describe(u8 status, Bytes result) {
  if (status == 0) return "a good row, result " + describe(result);
  return "cause " + to_string(status % (1 << ecbatch::kCauseBits)) + " in column " +
         to_string(status >> ecbatch::kCauseBits) + ", result " + describe(result);
}

std::string describe(const Subject& subject, const Call& call) {
  const Parameters& curve = subject.curve;
  std::string text = "p = " + to_string(curve.p) + ", a = " + to_string(curve.a) +
                     ", b = " + to_string(curve.b) + ", n = " + to_string(curve.n);
  text += subject.code == Code::kTuned ? ", " + to_string(subject.n_bits) + "-bit words"
                                       : ", not tuned";
  if (subject.like_gpu) text += ", like a GPU";
  if (call.options.vartime) text += ", vartime";
  if (call.options.affine) text += ", affine";
  if (call.options.low_s) text += ", low s";
  if (call.single >= 0) text += ", operand " + to_string(call.single) + " single";
  return text;
}

Bytes withheld(Bytes result) { return {(Number{1} << 8 * result.size) - 1, result.size}; }

}  // namespace

void Tally::report() const {
  std::string line = name_ + ": " + to_string(cases_) + " cases";
  bool reached = cases_ != 0;
  for (const Kind& kind : kinds_) {
    line += std::string("; ") + kind.name + ": " + to_string(kind.count);
    reached = reached && kind.count != 0;
  }
  if (!reached) throw std::runtime_error("a kind of case was never reached\n  " + line);
  std::puts(line.c_str());
  std::fflush(stdout);
}

Bytes encode(const Subject& subject, const Point& point, Form form) {
  const Bytes x{point.x, subject.p_bytes()}, y{point.y, subject.p_bytes()};
  if (form == Form::kX) return x;
  if (form == Form::kBare) return x + y;
  if (form == Form::kFull) return Bytes{point.finite ? 4 : 0, 1} + x + y;
  return Bytes{point.finite ? 2 + point.y % 2 : 0, 1} + x;
}

ecbatch::Column Trial::pack(u8 position, std::vector<u8>& memory) const {
  const u32 size = rows_[0].operands[position].size;
  const u32 width = holds_digests(call_.op, position) ? kDigestBytes : size;
  const bool single = position == call_.single;
  memory.assign(width * (single ? 1 : rows_.size()), kFiller);
  for (std::size_t row = 0; row * width < memory.size(); ++row) {
    const Number value = rows_[row].operands[position].value;
    for (u32 i = 0; i < size; ++i) memory[row * width + i] = u8(value >> 8 * (size - 1 - i));
  }
  return {.data = memory.data(),
          .row_step = single ? 0 : width,
          .width = width,
          .present = size != 0,
          .single = single,
          .position = position};
}

void Trial::finish() {
  if (rows_.empty()) return;
  const u32 width = rows_[0].result.size;
  std::vector<u8> statuses(rows_.size());
  std::vector<u8> results(width * rows_.size(), kFiller);
  std::array<std::vector<u8>, ecbatch::Batch::kColumns> operands;

  ecbatch::Batch batch;
  batch.options = call_.options;
  for (u8 position = 0; position < u8{ecbatch::Batch::kColumns}; ++position) {
    ecbatch::Column& column = batch.in[position] = pack(position, operands[position]);
    column.status = statuses.data();
    if (column.single) batch.singles[position] = column[0];
  }
  batch.out = {.data = results.data(),
               .status = statuses.data(),
               .row_step = width,
               .width = width,
               .present = width != 0,
               .position = kResult};
  subject_.perform(call_.op, batch, u32(rows_.size()));

  for (std::size_t i = 0; i < rows_.size(); ++i) {
    Row& row = rows_[i];
    if (row.status != 0) row.result = withheld(row.result);
    Bytes result;
    for (u32 j = 0; j < width; ++j) result = result + Bytes{results[i * width + j], 1};
    if (statuses[i] != row.status || result.value != row.result.value) {
      fail(row, statuses[i], result);
    }
  }
  tally_.add_cases(rows_.size());
  rows_.clear();
}

void Trial::fail(const Row& row, u8 status, Bytes result) const {
  std::string text = tally_.name() + "\n  on " + describe(subject_, call_) + "\n  operands in hex:";
  for (const Bytes& operand : row.operands) text += " " + describe(operand);
  throw std::runtime_error(text + "\n  expected " + describe(row.status, row.result) + "\n  got " +
                           describe(status, result));
}

}  // namespace exhaustive
