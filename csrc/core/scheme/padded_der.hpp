// A signature's DER whose integers have too many leading zeros, or lack the one for the sign. It
// runs on the host, which rewrites it for der.hpp.
#pragma once

#include <array>

#include "core/scheme/elements.hpp"

namespace ecbatch::padded_der {

using elements::Bytes;

struct Integer {
  Bytes digits;        // without leading zeros
  std::size_t length;  // in strict DER
};

using Integers = std::array<Integer, 2>;

inline std::optional<Integers> read(Bytes whole) {
  using namespace elements;
  auto rest = take_element(whole, kSequence);
  if (!rest || !whole.empty()) return {};
  Integers integers{};
  for (Integer& integer : integers) {
    const auto content = take_element(*rest, kInteger);
    if (!content || content->empty()) return {};
    const Bytes digits = without_leading_zeros(*content);
    integer = {digits, integer_length(digits)};
  }
  return rest->empty() ? std::optional(integers) : std::nullopt;
}

inline std::size_t sequence_length(const Integers& integers) {
  return elements::element_size(integers[0].length) + elements::element_size(integers[1].length);
}

inline std::size_t strict_size(const Integers& integers) {
  return elements::element_size(sequence_length(integers));
}

// Needs room for strict_size() bytes.
inline void write_strict(u8* to, const Integers& integers) {
  using namespace elements;
  to = write_header(to, kSequence, sequence_length(integers));
  for (const auto& [digits, length] : integers) {
    to = write_padded(write_header(to, kInteger, length), digits, length);
  }
}

}  // namespace ecbatch::padded_der
