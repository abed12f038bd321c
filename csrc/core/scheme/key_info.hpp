// The key in a SubjectPublicKeyInfo, or in a certificate (RFC 5280, 4.1). It runs on the host.
#pragma once

#include <vector>

#include "core/scheme/elements.hpp"

namespace ecbatch::key_info {

using elements::Bytes;

// What stands for one curve in an AlgorithmIdentifier.
struct Curve {
  std::vector<Bytes> names;  // each the whole content of one
  // Its explicit parameters (SEC 1, C.2), if it can have them. Integers have no leading zeros.
  Bytes p, a, b, n;
  std::vector<Bytes> generators;  // in each form
};

struct Key {
  Bytes algorithm;  // the content of the AlgorithmIdentifier
  Bytes point;
};

namespace detail {

using namespace elements;

constexpr u8 kVersion = 0xa0;
// The OIDs id-ecPublicKey and prime-field, and the INTEGER 1, each with its header.
constexpr u8 kEcPublicKey[] = {kOid, 7, 0x2a, 0x86, 0x48, 0xce, 0x3d, 2, 1};
constexpr u8 kPrimeField[] = {kOid, 7, 0x2a, 0x86, 0x48, 0xce, 0x3d, 1, 1};
constexpr u8 kOne[] = {kInteger, 1, 1};

inline bool take_exactly(Bytes& rest, Bytes expected) {
  if (rest.size() < expected.size() || !std::ranges::equal(rest.first(expected.size()), expected)) {
    return false;
  }
  rest = rest.subspan(expected.size());
  return true;
}

inline bool take_number(Bytes& rest, u8 tag, Bytes expected) {
  const auto content = take_element(rest, tag);
  if (!content || !std::ranges::equal(without_leading_zeros(*content), expected)) return false;
  return tag != kInteger || content->size() == integer_length(expected);
}

// The bytes of a BIT STRING that is not empty. BouncyCastle has counted the zeros that end a point
// as unused bits.
inline std::optional<Bytes> take_bits(Bytes& rest) {
  const auto bits = take_element(rest, kBitString);
  if (!bits || bits->size() < 2) return {};
  if (bits->front() > 7 || (bits->back() & ((1U << bits->front()) - 1)) != 0) return {};
  return bits->subspan(1);
}

// The generator counts: whoever may choose it can pass off any public key as their own.
inline bool has_parameters(Bytes algorithm, const Curve& curve) {
  if (!take_exactly(algorithm, kEcPublicKey)) return false;
  auto rest = take_element(algorithm, kSequence);
  if (!rest || !algorithm.empty() || !take_exactly(*rest, kOne)) return false;
  auto field = take_element(*rest, kSequence), equation = take_element(*rest, kSequence);
  const auto generator = take_element(*rest, kOctetString);
  if (!field || !equation || !generator || !take_number(*rest, kInteger, curve.n)) return false;
  if (!take_exactly(*field, kPrimeField) || !take_number(*field, kInteger, curve.p) ||
      !take_number(*equation, kOctetString, curve.a) ||
      !take_number(*equation, kOctetString, curve.b)) {
    return false;
  }
  // The seed and the cofactor are optional.
  if (!equation->empty() && !take_bits(*equation)) return false;
  take_exactly(*rest, kOne);
  const auto is_given = [&](Bytes form) { return std::ranges::equal(form, *generator); };
  return field->empty() && equation->empty() && rest->empty() &&
         std::ranges::any_of(curve.generators, is_given);
}

inline std::optional<Key> read_info(Bytes content) {
  const auto algorithm = take_element(content, kSequence);
  const auto point = take_bits(content);
  if (!algorithm || !point || !content.empty()) return {};
  if (algorithm->empty() || algorithm->front() != kOid) return {};
  return Key{*algorithm, *point};
}

inline std::optional<Key> read_certificate(Bytes content) {
  auto rest = take_element(content, kSequence);
  if (!rest || !take_element(content, kSequence) || !take_element(content, kBitString)) return {};
  take_element(*rest, kVersion);
  // The serial number, the signature's algorithm, the issuer, the validity and the subject.
  for (const u8 tag : {kInteger, kSequence, kSequence, kSequence, kSequence}) {
    if (!take_element(*rest, tag)) return {};
  }
  const auto info = take_element(*rest, kSequence);
  return info && content.empty() ? read_info(*info) : std::nullopt;
}

}  // namespace detail

// A token's padding or OpenSSL's trust settings may follow a certificate.
inline std::optional<Key> read(Bytes der) {
  const auto content = elements::take_element(der, elements::kSequence);
  if (!content) return {};
  const auto key = der.empty() ? detail::read_info(*content) : std::nullopt;
  return key ? key : detail::read_certificate(*content);
}

// Whether its algorithm is id-ecPublicKey, on whichever curve.
inline bool is_elliptic(Key key) {
  return detail::take_exactly(key.algorithm, detail::kEcPublicKey);
}

inline bool is_on(const Key& key, const Curve& curve) {
  const auto is_given = [&](Bytes name) { return std::ranges::equal(name, key.algorithm); };
  return std::ranges::any_of(curve.names, is_given) || detail::has_parameters(key.algorithm, curve);
}

}  // namespace ecbatch::key_info
