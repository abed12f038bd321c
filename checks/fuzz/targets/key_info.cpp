// The key of a SubjectPublicKeyInfo or a certificate, as DER and as text, against OpenSSL's ASN.1.
#include "core/scheme/key_info.hpp"

#include <openssl/asn1.h>
#include <openssl/ec.h>
#include <openssl/err.h>
#include <openssl/evp.h>
#include <openssl/obj_mac.h>

#include <regex>
#include <string>

#include "../../../src/armour.hpp"
#include "../harness.hpp"

namespace ecbatch::fuzz {
namespace {

struct Element {
  u8 tag;
  Input content, whole;
};

// The elements at the start of the input whose headers are what OpenSSL would write.
std::vector<Element> elements_of(Input& input) {
  std::vector<Element> found;
  while (!input.empty()) {
    const u8* at = input.data();
    long length = 0;
    int tag = 0, kind = 0;
    const int flags = ASN1_get_object(&at, &length, &tag, &kind, long(input.size()));
    ERR_clear_error();
    const std::size_t size = std::size_t(at - input.data()) + std::size_t(length);
    if ((flags & 0x81) != 0 || int(size) != ASN1_object_size(0, int(length), 0)) break;
    found.push_back({input[0], {at, std::size_t(length)}, input.first(size)});
    input = input.subspan(size);
  }
  return found;
}

bool has_tags(std::span<const Element> elements, std::initializer_list<u8> tags) {
  return std::ranges::equal(elements, tags, {}, &Element::tag);
}

std::optional<key_info::Key> from_info(Input content) {
  const auto parts = elements_of(content);
  if (!content.empty() || !has_tags(parts, {0x30, 3})) return {};
  const Input algorithm = parts[0].content, bits = parts[1].content;
  if (algorithm.empty() || algorithm[0] != 6 || bits.size() < 2) return {};
  // OpenSSL clears the unused bits.
  const u8* at = parts[1].whole.data();
  const auto read =
      own(d2i_ASN1_BIT_STRING(nullptr, &at, long(parts[1].whole.size())), ASN1_BIT_STRING_free);
  ERR_clear_error();
  if (read == nullptr || read->data[read->length - 1] != bits.back()) return {};
  return key_info::Key{algorithm, bits.subspan(1)};
}

std::optional<key_info::Key> from_der(Input der) {
  const std::size_t size = der.size();
  const auto outer = elements_of(der);
  if (outer.empty() || outer[0].tag != 0x30) return {};
  Input content = outer[0].content;
  const auto parts = elements_of(content);
  if (!has_tags(parts, {0x30, 0x30, 3})) {
    return outer[0].whole.size() == size ? from_info(outer[0].content) : std::nullopt;
  }
  Input signed_part = parts[0].content;
  auto fields = elements_of(signed_part);
  if (!fields.empty() && fields[0].tag == 0xa0) fields.erase(fields.begin());
  if (!content.empty() || fields.size() < 6 ||
      !has_tags(std::span(fields).first(6), {2, 0x30, 0x30, 0x30, 0x30, 0x30})) {
    return {};
  }
  return from_info(fields[5].content);
}

Bytes from_hex(const char* text) {
  long size = 0;
  u8* const data = OPENSSL_hexstr2buf(text, &size);
  Bytes bytes(data, data + (data == nullptr ? 0 : size));
  OPENSSL_free(data);
  return bytes;
}

// Whether OpenSSL reads the parameters as those of P-256.
bool is_p256(Input algorithm) {
  const auto parts = elements_of(algorithm);
  if (parts.size() != 2 || !std::ranges::equal(parts[0].content, from_hex("2a8648ce3d0201"))) {
    return false;
  }
  const u8* at = parts[1].whole.data();
  const auto group =
      own(d2i_ECPKParameters(nullptr, &at, long(parts[1].whole.size())), EC_GROUP_free);
  static const auto p256 = own(EC_GROUP_new_by_curve_name(NID_X9_62_prime256v1), EC_GROUP_free);
  const bool same = group != nullptr && EC_GROUP_cmp(group.get(), p256.get(), nullptr) == 0;
  ERR_clear_error();
  return same;
}

bool check_der(Input der) {
  static const Bytes name = from_hex("06072a8648ce3d020106082a8648ce3d030107");
  static const Bytes p =
      from_hex("ffffffff00000001000000000000000000000000ffffffffffffffffffffffff");
  static const Bytes a =
      from_hex("ffffffff00000001000000000000000000000000fffffffffffffffffffffffc");
  static const Bytes b =
      from_hex("5ac635d8aa3a93e7b3ebbd55769886bc651d06b0cc53b0f63bce3c3e27d2604b");
  static const Bytes n =
      from_hex("ffffffff00000000ffffffffffffffffbce6faada7179e84f3b9cac2fc632551");
  static const Bytes g =
      from_hex("036b17d1f2e12c4247f8bce6e563a440f277037d812deb33a0f4a13945d898c296");
  static const key_info::Curve p256{{name}, p, a, b, n, {g}};

  const auto key = key_info::read(der), expected = from_der(der);
  REQUIRE(key.has_value() == expected.has_value());
  if (!key || !expected) return false;
  REQUIRE(std::ranges::equal(key->algorithm, expected->algorithm));
  REQUIRE(std::ranges::equal(key->point, expected->point));
  // OpenSSL takes more spellings of the curve.
  REQUIRE(!key_info::is_on(*key, p256) || is_p256(key->algorithm));
  return true;
}

// Whatever is read must be what OpenSSL writes as the digits of the text.
bool check_text(const std::string& text) {
  static armour::Reader reader;
  const Input der = reader.read(text);
  static const std::regex spaces(R"([ \t\r\n]|\\[nr])"), prefix(R"(^(0[xX]|\\x))"), padding("=+$");
  const auto body = armour::pem_blocks(text, armour::Wanted::kKey).body;
  std::string digits = std::regex_replace(std::string(body.value_or(text)), spaces, "");
  if (!body && !digits.starts_with('M')) {
    digits = std::regex_replace(digits, prefix, "");
    const bool is_plain = digits.find_first_of(std::string(":\0", 2)) == std::string::npos;
    REQUIRE(std::ranges::equal(der, is_plain ? from_hex(digits.c_str()) : Bytes{}));
    ERR_clear_error();
  } else if (!der.empty()) {
    std::string written(2 * der.size() + 4, '\0');
    written.resize(
        EVP_EncodeBlock(reinterpret_cast<u8*>(written.data()), der.data(), int(der.size())));
    std::ranges::replace(digits, '-', '+');
    std::ranges::replace(digits, '_', '/');
    REQUIRE(digits == written || digits == std::regex_replace(written, padding, ""));
  }
  if (body) {
    const std::size_t start = std::size_t(body->data() - text.data());
    const std::string_view before = std::string_view(text).substr(0, start);
    REQUIRE(before.ends_with("PUBLIC KEY-----") || before.ends_with("CERTIFICATE-----"));
    REQUIRE(text.compare(start + body->size(), 9, "-----END ") == 0);
    REQUIRE(der.empty() || text.find_first_of("\1\2\3\4\5\6") == std::string::npos);
  }
  return check_der(der);
}

// Most changes to a whole key would break one of the lengths around its algorithm.
Bytes with_algorithm(Input algorithm) {
  const int inner = ASN1_object_size(1, int(algorithm.size()), V_ASN1_SEQUENCE) + 4;
  Bytes info(ASN1_object_size(1, inner, V_ASN1_SEQUENCE));
  u8* to = info.data();
  ASN1_put_object(&to, 1, inner, V_ASN1_SEQUENCE, V_ASN1_UNIVERSAL);
  ASN1_put_object(&to, 1, int(algorithm.size()), V_ASN1_SEQUENCE, V_ASN1_UNIVERSAL);
  std::ranges::copy(Bytes{3, 2, 0, 4}, std::ranges::copy(algorithm, to).out);
  return info;
}

}  // namespace

bool check(Input input) {
  const u8 choice = take(input) % 4;
  if (choice == 0) return check_text({input.begin(), input.end()});
  return check_der(choice == 1 ? input : Input(with_algorithm(input)));
}

}  // namespace ecbatch::fuzz
