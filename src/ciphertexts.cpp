#include "ciphertexts.hpp"

#include "core/secrecy.hpp"
#include "row_work.hpp"

namespace ecbatch::python {
namespace {

constexpr u64 kFixedPartBytes = 3 * ciphertext::kWidth;

}  // namespace

py::tuple split_ciphertexts(const Storage& rows, ciphertext::Layout layout, bool prefix,
                            bool compressed, u32 threads) {
  const Column column = view_adjacent(rows);
  const u64 count = row_count(rows);
  py::array_t<u8> fixed_parts({count, kFixedPartBytes}), causes{py::ssize_t(count)};
  py::array_t<u8> parity_prefixes{py::ssize_t(count)};
  u8* const parity_prefix = parity_prefixes.mutable_data();
  u8 *const fixed = fixed_parts.mutable_data(), *const cause = causes.mutable_data();
  std::vector<ciphertext::Bytes> bodies(count);
  const auto read = [&](u64 row) {
    const auto found = ciphertext::read(bytes_of(column[row]), {layout, prefix, compressed});
    const ciphertext::Parts parts = found.value_or(ciphertext::Parts{});
    cause[row] = found ? 0 : u8(Cause::kEncoding);
    ciphertext::write_fixed_parts(fixed + row * kFixedPartBytes, parts);
    parity_prefix[row] = parts.parity_prefix;
    bodies[row] = parts.c2;
    return parts.c2.size();
  };
  const auto copy = [&](u64 row, u8* to) { elements::write(to, bodies[row]); };
  return py::make_tuple(fixed_parts, ragged_rows(count, threads, read, copy), causes,
                        parity_prefixes);
}

py::tuple join_ciphertexts(const Storage& fixed_parts, const Storage& c2, ciphertext::Layout layout,
                           bool prefix, u32 threads) {
  const Column fixed = view_adjacent(fixed_parts), bodies = view_adjacent(c2);
  if (fixed.width != kFixedPartBytes || row_count(fixed_parts) != row_count(c2)) {
    throw py::value_error("the parts of the ciphertexts do not fit together");
  }
  const auto parts_of = [&](u64 row) {
    constexpr std::size_t kWidth = ciphertext::kWidth;
    const ciphertext::Bytes head = bytes_of(fixed[row]);
    declassify_bytes(Disclosure::kPublished, head.data(), 2 * kWidth);
    return ciphertext::Parts{head.first(kWidth), head.subspan(kWidth, kWidth), head.last(kWidth),
                             bytes_of(bodies[row])};
  };
  const auto size = [&](u64 row) {
    return bodies[row].size == 0 ? 0 : ciphertext::size(parts_of(row), {layout, prefix});
  };
  const auto write = [&](u64 row, u8* to) {
    ciphertext::write(to, parts_of(row), {layout, prefix});
  };
  return ragged_rows(row_count(c2), threads, size, write);
}

}  // namespace ecbatch::python
