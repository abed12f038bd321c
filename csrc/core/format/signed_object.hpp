// What the signature of a certificate or a CRL (RFC 5280, 4.1 and 5.1) or of a certification
// request (RFC 2986, 4) needs. It runs on the host, and reads the signed part only as far as it
// must to tell the three apart: the signature covers the rest.
#pragma once

#include "core/scheme/elements.hpp"

namespace ecbatch::signed_object {

using elements::Bytes;

struct Parts {
  Bytes message;    // the signed element, with its header
  Bytes algorithm;  // the content of the AlgorithmIdentifier
  Bytes signature;
  Bytes key_info;  // the object's own, with its header. A CRL has none.
};

namespace detail {

using namespace elements;

constexpr u8 kTagged = 0xa0, kUtcTime = 0x17, kGeneralizedTime = 0x18;

// As take_element(), but gives the header too.
inline std::optional<Bytes> take_whole(Bytes& rest, u8 tag) {
  const Bytes before = rest;
  if (!take_element(rest, tag)) return {};
  return before.first(before.size() - rest.size());
}

inline bool starts_with(Bytes content, u8 tag) { return !content.empty() && content[0] == tag; }

// Whether the signed part names the same algorithm, where it names one. Sets the key.
inline bool read_message(Bytes rest, Parts& parts) {
  const bool has_version = take_element(rest, kTagged).has_value();
  // A certificate's serial number, or the version of the others, which a CRL may leave out.
  const bool has_integer = take_element(rest, kInteger).has_value();
  const auto first = take_element(rest, kSequence), second = take_whole(rest, kSequence);
  if (!first || !second) return false;
  // A request has a name here, whose parts are sets, and then its key.
  if (!starts_with(*first, kOid)) {
    parts.key_info = *second;
    return has_integer && !has_version;
  }
  if (!std::ranges::equal(*first, parts.algorithm)) return false;
  if (starts_with(rest, kUtcTime) || starts_with(rest, kGeneralizedTime)) return !has_version;
  // The validity and the subject.
  if (!has_integer || !take_element(rest, kSequence) || !take_element(rest, kSequence))
    return false;
  const auto key_info = take_whole(rest, kSequence);
  parts.key_info = key_info.value_or(Bytes{});
  return key_info.has_value();
}

}  // namespace detail

// Nothing may follow the object, or its signature within it.
inline std::optional<Parts> read(Bytes der) {
  using namespace detail;
  auto rest = take_element(der, kSequence);
  if (!rest || !der.empty()) return {};
  const auto message = take_whole(*rest, kSequence);
  const auto algorithm = take_element(*rest, kSequence), bits = take_element(*rest, kBitString);
  if (!message || !algorithm || !bits || !rest->empty()) return {};
  // The first byte counts the unused bits.
  if (!starts_with(*algorithm, kOid) || !starts_with(*bits, 0)) return {};
  Parts parts{*message, *algorithm, bits->subspan(1), {}};
  Bytes whole = *message;
  const auto content = take_element(whole, kSequence);
  return content && read_message(*content, parts) ? std::optional(parts) : std::nullopt;
}

}  // namespace ecbatch::signed_object
