// The DER of a public key or a signed object, from its text: PEM (RFC 7468), base64 or hex.
#pragma once

#include <algorithm>
#include <optional>
#include <string>
#include <vector>

#include "base64.hpp"
#include "hex.hpp"

namespace ecbatch::armour {

enum class Wanted : u8 {
  kKey,           // a public key or a certificate
  kSignedObject,  // a certificate, a CRL or a request
};

struct Blocks {
  std::optional<std::string_view> body;  // the inside of the first that is wanted
  bool has_rival = false;                // whether a reader could take another for it
};

// Any DER has one of the tags 1 to 8. Its strings may hold PEM, which must not be taken for it.
inline bool has_der(std::string_view text) {
  return std::ranges::any_of(text, [](char c) { return c >= 1 && c <= 8; });
}

inline Blocks pem_blocks(std::string_view text, Wanted wanted) {
  constexpr std::string_view kBegin = "-----BEGIN ", kEnd = "-----END ", kDashes = "-----";
  constexpr std::size_t kNone = std::string_view::npos;
  const auto take = [&](std::string_view start) {
    if (!text.starts_with(start)) return false;
    text.remove_prefix(start.size());
    return true;
  };
  Blocks found;
  for (std::size_t at = text.find(kBegin); at != kNone; at = text.find(kBegin)) {
    if (has_der(text.substr(0, at))) return {};
    text.remove_prefix(at + kBegin.size());
    const std::string_view label = text.substr(0, text.find(kDashes));
    const bool is_certificate = label.ends_with("CERTIFICATE");
    const bool is_key = is_certificate || label.ends_with("PUBLIC KEY");
    const bool is_object =
        is_certificate || label == "X509 CRL" || label.ends_with("CERTIFICATE REQUEST");
    const bool is_wanted = wanted == Wanted::kKey ? is_key : is_object;
    if (found.body || !is_wanted) {
      found.has_rival |= is_wanted || is_key;
      continue;
    }
    if (!take(label) || !take(kDashes)) return {};
    found.body = text.substr(0, text.find(kEnd));
    text.remove_prefix(found.body->size());
    if (!take(kEnd) || !take(label) || !take(kDashes)) return {};
  }
  return found.body && !has_der(text) ? found : Blocks{};
}

// It keeps its buffers from one text to the next.
class Reader {
 public:
  explicit Reader(Wanted wanted = Wanted::kKey) : wanted_(wanted) {}

  // Empty unless the text is one of the three. It lasts until the next call.
  std::span<const u8> read(std::string_view text) {
    const auto [body, has_rival] = pem_blocks(text, wanted_);
    had_rival_ = has_rival;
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

  bool had_rival() const { return had_rival_; }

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
  bool had_rival_ = false;
  std::string digits_;
  std::vector<u8> der_;
};

}  // namespace ecbatch::armour
