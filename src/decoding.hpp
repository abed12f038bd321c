// What one value means as a row of bytes, whatever held it.
#pragma once

#include <algorithm>
#include <string_view>

#include "base64.hpp"
#include "hex.hpp"

namespace ecbatch::python {

enum class Reading : u8 {
  kText,        // text is UTF-8
  kHex,         // text is hex
  kInteger,     // text is hex, of any length after 0x, and integers are taken
  kFromHex,     // text is hex, and so are bytes
  kFromBase64,  // text is base64, and so are bytes
  // As kInteger, into little-endian rows. Hex after 0x is a number, unless it has the digits of a
  // whole row: it could then be the row's bytes too, and is refused.
  kLittleEndian,
};

inline bool takes_integers(Reading reading) {
  return reading == Reading::kInteger || reading == Reading::kLittleEndian;
}

// These go on from Cause, in core/op/runner/column.hpp.
enum class Fault : u8 {
  kNone = 0,
  kNull = 16,
  kNotHex,
  kNegative,
  kTooLarge,
  kNotUnicode,
  kNotBase64 = 22,
  kAmbiguous,
  kOtherCurve = 27,
  kUnsupported,
  kOtherChain,
};

// Text is UTF-8, and integers are little-endian.
enum class Form : u8 { kNull, kBytes, kText, kNotUnicode, kSigned, kUnsigned };

inline bool is_integer(Form form) { return form == Form::kSigned || form == Form::kUnsigned; }

struct Value {
  Form form;
  std::string_view bytes;

  static Value of_bytes(const u8* data, u64 size) {
    return {Form::kBytes, {reinterpret_cast<const char*>(data), size}};
  }

  bool is_negative() const { return form == Form::kSigned && u8(bytes.back()) >= 0x80; }
};

// How to make a row, whose size is known before the value has been read.
class Plan {
 public:
  enum class Step : u8 { kRefuse, kCopy, kHex, kBase64, kInteger, kLittleHex, kLittleInteger };

  explicit Plan(Fault fault) : fault_(fault) {}
  Plan(Step step, std::string_view source, u64 size) : source_(source), size_(size), step_(step) {}

  u64 size() const { return size_; }

  // After a fault, what has been written means nothing.
  EC_INLINE Fault write(u8* out) const {
    if (step_ == Step::kCopy) {
      if (size_ != 0) std::memcpy(out, source_.data(), size_);
      return Fault::kNone;
    }
    if (step_ == Step::kHex) return write_hex(out);
    if (step_ == Step::kBase64)
      return base64::read(source_, out) ? Fault::kNone : Fault::kNotBase64;
    if (step_ == Step::kInteger) return write_integer(out);
    return step_ == Step::kRefuse ? fault_ : write_little_endian(out);
  }

 private:
  Fault write_hex(u8* out) const {
    const hex::Verdict verdict = hex::read(source_, {out, size_});
    if (verdict == hex::Verdict::kRead) return Fault::kNone;
    return verdict == hex::Verdict::kNotHex ? Fault::kNotHex : Fault::kTooLarge;
  }

  Fault write_integer(u8* out) const {
    const u64 used = std::min<u64>(size_, source_.size());
    if (source_.find_first_not_of('\0', used) != std::string_view::npos) return Fault::kTooLarge;
    std::ranges::reverse_copy(source_.substr(0, used), std::fill_n(out, size_ - used, u8{0}));
    return Fault::kNone;
  }

  Fault write_little_endian(u8* out) const {
    const Fault fault = step_ == Step::kLittleHex ? write_hex(out) : write_integer(out);
    std::reverse(out, out + size_);
    return fault;
  }

  std::string_view source_;
  u64 size_ = 0;
  Step step_ = Step::kRefuse;
  Fault fault_ = Fault::kNone;
};

struct Decoder {
  Reading reading;
  u64 width;  // of an integer

  // Whether such a value is a row as it stands.
  bool keeps(Form form) const {
    if (form == Form::kText) return reading == Reading::kText;
    return form == Form::kBytes && reading != Reading::kFromHex && reading != Reading::kFromBase64;
  }

  // For text or bytes of that size.
  u64 most_bytes(Form form, u64 size) const {
    if (keeps(form)) return size;
    if (takes_integers(reading)) return width;
    return reading == Reading::kFromBase64 ? base64::size_of(size) : size / 2;
  }

  EC_INLINE Plan plan(const Value& value) const {
    if (keeps(value.form)) return {Plan::Step::kCopy, value.bytes, value.bytes.size()};
    if (value.form == Form::kNull) return Plan(Fault::kNull);
    if (value.form == Form::kNotUnicode) return Plan(fault_of_bad_text());
    if (is_integer(value.form)) {
      if (value.is_negative()) return Plan(Fault::kNegative);
      const bool is_little = reading == Reading::kLittleEndian;
      return {is_little ? Plan::Step::kLittleInteger : Plan::Step::kInteger, value.bytes, width};
    }
    return reading == Reading::kFromBase64 ? plan_base64(value.bytes) : plan_hex(value.bytes);
  }

 private:
  Fault fault_of_bad_text() const {
    if (reading == Reading::kText) return Fault::kNotUnicode;
    return reading == Reading::kFromBase64 ? Fault::kNotBase64 : Fault::kNotHex;
  }

  Plan plan_hex(std::string_view text) const {
    const bool has_prefix = hex::take_prefix(text);
    if (has_prefix && reading == Reading::kLittleEndian && text.size() <= 2 * width) {
      if (text.size() == 2 * width) return Plan(Fault::kAmbiguous);
      return text.empty() ? Plan(Fault::kNotHex) : Plan(Plan::Step::kLittleHex, text, width);
    }
    const bool is_number = has_prefix && reading == Reading::kInteger;
    if (is_number ? text.empty() : text.size() % 2 != 0) return Plan(Fault::kNotHex);
    return {Plan::Step::kHex, text, is_number ? width : text.size() / 2};
  }

  static Plan plan_base64(std::string_view text) {
    const std::string_view digits = base64::without_padding(text);
    return {Plan::Step::kBase64, digits, base64::size_of(digits.size())};
  }
};

}  // namespace ecbatch::python
