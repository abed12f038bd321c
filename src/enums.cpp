#include "enums.hpp"

#include <bit>

#include "core/op/runner/batch.hpp"
#include "decoding.hpp"

namespace ecbatch::python {
namespace {

// Each gives null for a number that has no name. A value that is added to an enum and not here
// stops the build.
#pragma GCC diagnostic push
#pragma GCC diagnostic error "-Wswitch"

const char* name_of(Cause value) {
  switch (value) {
    case Cause::kLength: return "LENGTH";
    case Cause::kEncoding: return "ENCODING";
    case Cause::kRange: return "RANGE";
    case Cause::kNotOnCurve: return "NOT_ON_CURVE";
    case Cause::kInfinity: return "INFINITY";
    case Cause::kUnusableNonce: return "UNUSABLE_NONCE";
    case Cause::kRetry: return "RETRY";
    case Cause::kMismatch: return "MISMATCH";
    case Cause::kHighS: return "HIGH_S";
    case Cause::kNoKey: return "NO_KEY";
    case Cause::kEmpty: return "EMPTY";
    case Cause::kNoInverse: return "NO_INVERSE";
    case Cause::kNoRoot: return "NO_ROOT";
    case Cause::kSmallOrder: return "SMALL_ORDER";
    case Cause::kNotInSubgroup: return "NOT_IN_SUBGROUP";
    case Cause::kFiller: return "FILLER";
    case Cause::kChanged: return "CHANGED";
  }
  return nullptr;
}

const char* name_of(Fault value) {
  switch (value) {
    case Fault::kNone: return nullptr;
    case Fault::kNull: return "NULL";
    case Fault::kNotHex: return "NOT_HEX";
    case Fault::kNegative: return "NEGATIVE";
    case Fault::kTooLarge: return "TOO_LARGE";
    case Fault::kNotUnicode: return "NOT_UNICODE";
    case Fault::kNotBase64: return "NOT_BASE64";
    case Fault::kAmbiguous: return "AMBIGUOUS";
    case Fault::kOtherCurve: return "OTHER_CURVE";
    case Fault::kUnsupported: return "UNSUPPORTED";
    case Fault::kOtherChain: return "OTHER_CHAIN";
  }
  return nullptr;
}

const char* name_of(HashName value) {
  switch (value) {
    case HashName::kSha224: return "sha224";
    case HashName::kSha256: return "sha256";
    case HashName::kSha384: return "sha384";
    case HashName::kSha512: return "sha512";
    case HashName::kSm3: return "sm3";
    case HashName::kKeccak256: return "keccak256";
  }
  return nullptr;
}

const char* name_of(TableUse value) {
  switch (value) {
    case TableUse::kOnceWorthwhile: return "ONCE_WORTHWHILE";
    case TableUse::kAtOnce: return "AT_ONCE";
    case TableUse::kNever: return "NEVER";
  }
  return nullptr;
}

const char* name_of(FieldForm value) {
  switch (value) {
    case FieldForm::kFastest: return "fastest";
    case FieldForm::kIntegers: return "integers";
    case FieldForm::kDoubles: return "doubles";
  }
  return nullptr;
}

#pragma GCC diagnostic pop

// The named values of these enums of one byte, in ascending order.
template <class... Enums>
pybind11::dict values_by_name() {
  pybind11::dict values;
  for (int value = 0; value < 256; ++value) {
    for (const char* name : {name_of(std::bit_cast<Enums>(u8(value)))...}) {
      if (name != nullptr) values[name] = value;
    }
  }
  return values;
}

}  // namespace

void define_enums(pybind11::module_& module) {
  module.attr("CAUSES") = values_by_name<Cause, Fault>();
  module.attr("HASH_NAMES") = values_by_name<HashName>();
  module.attr("TABLE_USES") = values_by_name<TableUse>();
  module.attr("FIELD_FORMS") = values_by_name<FieldForm>();
}

}  // namespace ecbatch::python
