// The DER of a public key or a signed object, from its text: PEM (RFC 7468), base64 or hex.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "base64.hpp"
#include "hex.hpp"

namespace ecbatch::armour {

enum class Wanted : u8 {
  kKey,           // of the first public key or certificate
  kSignedObject,  // the one certificate, CRL or request. Of several, the others would go unchecked.
};

inline bool is_label_of(Wanted wanted, std::string_view label) {
  if (label.ends_with("CERTIFICATE")) return true;
  if (wanted == Wanted::kKey) return label.ends_with("PUBLIC KEY");
  return label == "X509 CRL" || label.ends_with("CERTIFICATE REQUEST");
}

// The inside of the block.
inline std::optional<std::string_view> pem_body(std::string_view text, Wanted wanted) {
  constexpr std::string_view kBegin = "-----BEGIN ", kEnd = "-----END ", kDashes = "-----";
  constexpr std::size_t kNone = std::string_view::npos;
  for (std::size_t at = text.find(kBegin); at != kNone; at = text.find(kBegin)) {
    text.remove_prefix(at + kBegin.size());
    const std::string_view label = text.substr(0, text.find(kDashes));
    if (!is_label_of(wanted, label)) continue;
    text.remove_prefix(std::min(text.size(), label.size() + kDashes.size()));
    const std::size_t end = text.find(kEnd);
    if (end == kNone || !text.substr(end + kEnd.size()).starts_with(label)) return {};
    if (wanted == Wanted::kSignedObject && text.find(kBegin, end) != kNone) return {};
    return text.substr(0, end);
  }
  return {};
}

// It keeps its buffers from one text to the next.
class Reader {
 public:
  explicit Reader(Wanted wanted = Wanted::kKey) : wanted_(wanted) {}

  // Empty unless the text is one of the three. It lasts until the next call.
  std::span<const u8> read(std::string_view text) {
    const auto body = pem_body(text, wanted_);
    std::string_view digits = without_spaces(body.value_or(text));
    // DER starts with the byte 30, which in base64 is an M.
    if (body || digits.starts_with('M')) {
      digits = base64::without_padding(digits);
      der_.resize(base64::size_of(digits.size()));
      if (der_.empty() || !base64::read(digits, der_.data())) return {};
      return der_;
    }
    if (!hex::take_prefix(digits) && digits.starts_with("\\x")) digits.remove_prefix(2);
    der_.resize(digits.size() / 2);
    if (digits.size() % 2 != 0 || hex::read(digits, der_) != hex::Verdict::kRead) return {};
    return der_;
  }

 private:
  // How many characters come before the first space, control character or backslash.
  static std::size_t plain_start(std::string_view text) {
    std::size_t count = 0;
    for (text::Characters some; count + sizeof some <= text.size(); count += sizeof some) {
      std::memcpy(&some, text.data() + count, sizeof some);
      if (!text::none_of(text::within(some, 0, ' ') | text::within(some, '\\', '\\')).vartime())
        break;
    }
    while (count < text.size() && u8(text[count]) > ' ' && text[count] != '\\') ++count;
    return count;
  }

  // A line break may also be spelled out, as \n or \r.
  std::string_view without_spaces(std::string_view text) {
    digits_.resize(text.size());
    char* const first = digits_.data();
    char* to = first;
    while (!text.empty()) {
      const std::size_t plain = plain_start(text);
      to = std::copy_n(text.begin(), plain, to);
      text.remove_prefix(plain);
      if (text.empty()) break;
      const char c = text.front();
      const bool is_escape = text.starts_with("\\n") || text.starts_with("\\r");
      if (!is_escape && c != ' ' && c != '\t' && c != '\n' && c != '\r') *to++ = c;
      text.remove_prefix(is_escape ? 2 : 1);
    }
    return {first, to};
  }

  Wanted wanted_;
  std::string digits_;
  std::vector<u8> der_;
};

}  // namespace ecbatch::armour
