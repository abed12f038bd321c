// Reading and writing the ciphertexts of SM2 and SM9: DER against OpenSSL's ASN.1, and the rest
// against slicing.
#include "core/scheme/ciphertext.hpp"

#include <openssl/asn1t.h>
#include <openssl/bn.h>
#include <openssl/err.h>

#include "../harness.hpp"

namespace ecbatch::fuzz {

using ciphertext::Format;
using ciphertext::kWidth;
using ciphertext::Layout;

struct Sequence {
  BIGNUM *x, *y;
  ASN1_OCTET_STRING *c3, *c2;
};

struct Sm9Sequence {
  ASN1_INTEGER* cipher;
  ASN1_BIT_STRING* c1;
  ASN1_OCTET_STRING *c3, *c2;
};

// clang-format off
ASN1_SEQUENCE(Sequence) = {
    ASN1_SIMPLE(Sequence, x, BIGNUM),
    ASN1_SIMPLE(Sequence, y, BIGNUM),
    ASN1_SIMPLE(Sequence, c3, ASN1_OCTET_STRING),
    ASN1_SIMPLE(Sequence, c2, ASN1_OCTET_STRING),
} ASN1_SEQUENCE_END(Sequence)
IMPLEMENT_ASN1_FUNCTIONS(Sequence)

ASN1_SEQUENCE(Sm9Sequence) = {
    ASN1_SIMPLE(Sm9Sequence, cipher, ASN1_INTEGER),
    ASN1_SIMPLE(Sm9Sequence, c1, ASN1_BIT_STRING),
    ASN1_SIMPLE(Sm9Sequence, c3, ASN1_OCTET_STRING),
    ASN1_SIMPLE(Sm9Sequence, c2, ASN1_OCTET_STRING),
} ASN1_SEQUENCE_END(Sm9Sequence)
IMPLEMENT_ASN1_FUNCTIONS(Sm9Sequence)

namespace {
  // clang-format on

  // These three give x || y || C3 || C2, or nothing.

  // OpenSSL reads BER too, so an input is strict only if it is what OpenSSL would write.
  Bytes from_der(Input input) {
    const u8* at = input.data();
    const auto read = own(d2i_Sequence(nullptr, &at, long(input.size())), Sequence_free);
    ERR_clear_error();
    if (read == nullptr || read->c3->length != kWidth || read->c2->length == 0) return {};
    Bytes written(i2d_Sequence(read.get(), nullptr)), parts(2 * kWidth);
    u8* to = written.data();
    i2d_Sequence(read.get(), &to);
    if (!std::ranges::equal(written, input) || BN_bn2binpad(read->x, parts.data(), kWidth) < 0 ||
        BN_bn2binpad(read->y, parts.data() + kWidth, kWidth) < 0) {
      return {};
    }
    for (const auto* part : {read->c3, read->c2}) {
      parts.insert(parts.end(), part->data, part->data + part->length);
    }
    return parts;
  }

  Bytes from_sm9_der(Input input) {
    const u8* at = input.data();
    const auto read = own(d2i_Sm9Sequence(nullptr, &at, long(input.size())), Sm9Sequence_free);
    const bool is_stream = read != nullptr && ASN1_INTEGER_get(read->cipher) == 0;
    ERR_clear_error();
    if (!is_stream || read->c3->length != kWidth || read->c2->length == 0) return {};
    // The low bits of its flags count the unused bits.
    const ASN1_BIT_STRING& c1 = *read->c1;
    if (c1.length != 1 + 2 * kWidth || (c1.flags & 7) != 0 || c1.data[0] != 4) return {};
    Bytes written(i2d_Sm9Sequence(read.get(), nullptr)), parts(c1.data + 1, c1.data + c1.length);
    u8* to = written.data();
    i2d_Sm9Sequence(read.get(), &to);
    if (!std::ranges::equal(written, input)) return {};
    for (const auto* part : {read->c3, read->c2}) {
      parts.insert(parts.end(), part->data, part->data + part->length);
    }
    return parts;
  }

  Bytes from_raw(Input input, Format format) {
    if ((format.prefix && take(input) != 4) || input.size() <= 3 * kWidth) return {};
    Bytes parts(input.begin(), input.end());
    if (format.layout == Layout::kC1C2C3) {
      std::rotate(parts.begin() + 2 * kWidth, parts.end() - kWidth, parts.end());
    }
    return parts;
  }

}  // namespace

// The parts must be those of the same ciphertext with 04, and a y of zeros.
bool check_compressed(Input input, Layout layout) {
  const auto parts = ciphertext::read(input, {layout, true, true});
  const u8 first = input.empty() ? 0 : input[0];
  const bool is_compressed = (first == 2 || first == 3) && input.size() > kWidth;
  Bytes whole(input.begin(), input.end());
  if (is_compressed) {
    whole[0] = 4;
    whole.insert(whole.begin() + 1 + kWidth, kWidth, 0);
  }
  const Bytes expected = from_raw(whole, {layout, true});
  REQUIRE(parts.has_value() == !expected.empty());
  if (!parts) return false;
  Bytes found(3 * kWidth);
  ciphertext::write_fixed_parts(found.data(), *parts);
  found.insert(found.end(), parts->c2.begin(), parts->c2.end());
  REQUIRE(found == expected && parts->parity_prefix == (is_compressed ? first : 0));
  return true;
}

bool check(Input input) {
  const u8 choice = take(input);
  if (choice / 4 == 0x10) return check_compressed(input, Layout(choice % 4 / 2));
  const Layout der = choice >= 0x80 ? Layout::kSm9Der : Layout::kDer;
  const Format format{choice >= 4 ? der : Layout(choice / 2), choice % 2 == 1};
  const Bytes expected = choice >= 0x80 ? from_sm9_der(input)
                         : choice >= 4  ? from_der(input)
                                        : from_raw(input, format);
  const auto parts = ciphertext::read(input, format);
  REQUIRE(parts.has_value() == !expected.empty());
  if (!parts) return false;

  Bytes found(3 * kWidth);
  ciphertext::write_fixed_parts(found.data(), *parts);
  found.insert(found.end(), parts->c2.begin(), parts->c2.end());
  REQUIRE(found == expected);

  const Input whole = found;
  const ciphertext::Parts padded{whole.first(kWidth), whole.subspan(kWidth, kWidth),
                                 whole.subspan(2 * kWidth, kWidth), parts->c2};
  Bytes written(ciphertext::size(padded, format));
  ciphertext::write(written.data(), padded, format);
  REQUIRE(std::ranges::equal(written, input));
  return true;
}

}  // namespace ecbatch::fuzz
