#include "structures.hpp"

#include "armour.hpp"
#include "core/scheme/key_info.hpp"
#include "core/scheme/padded_der.hpp"
#include "decoding.hpp"
#include "row_work.hpp"

namespace ecbatch::python {
namespace {

// Of a row. It bounds each thread's buffers, and the time until Ctrl-C is heard.
constexpr u64 kLongestKeyText = 1 << 18;

std::vector<elements::Bytes> views_of(const std::vector<std::string>& strings) {
  std::vector<elements::Bytes> views;
  views.reserve(strings.size());
  for (const std::string& each : strings) {
    views.emplace_back(reinterpret_cast<const u8*>(each.data()), each.size());
  }
  return views;
}

// It views the strings.
key_info::Curve curve_of(const CurveIdentifiers& identifiers) {
  const auto& [names, numbers, generators] = identifiers;
  auto given = views_of(numbers);
  given.resize(4);
  return {views_of(names), given[0], given[1], given[2], given[3], views_of(generators)};
}

struct FirstKey {
  std::optional<key_info::Key> key;  // It may view the reader's buffer.
  bool has_rival = false;
};

FirstKey read_key(elements::Bytes row, armour::Reader& reader) {
  if (row.size() > kLongestKeyText) return {};
  if (const auto key = key_info::read(row)) return {key};
  const auto der = reader.read(Value::of_bytes(row.data(), row.size()).bytes);
  return {key_info::read(der), reader.had_rival()};
}

// Returns the cause, or else zero and sets `point`.
u8 find_key(elements::Bytes row, const key_info::Curve& curve, armour::Reader& reader,
            elements::Bytes& point) {
  if (row.size() > kLongestKeyText) return u8(Cause::kLength);
  const auto key = read_key(row, reader).key;
  if (!key) return u8(Cause::kEncoding);
  if (!key_info::is_on(*key, curve)) return u8(Fault::kOtherCurve);
  point = key->point;
  return 0;
}

}  // namespace

py::tuple extract_keys(const Storage& rows, const CurveIdentifiers& identifiers, u8 widest,
                       u32 threads) {
  const key_info::Curve curve = curve_of(identifiers);
  const Column column = view_adjacent(rows);
  const u64 count = row_count(rows);
  py::array_t<u8> slots({count, u64{widest}}), causes{py::ssize_t(count)};
  u8 *const slot = slots.mutable_data(), *const cause = causes.mutable_data();
  std::vector<u8> lengths(count);
  std::atomic<bool> any_shorter = false;
  each_block(count, threads, [&](u64 first, u64 end) {
    armour::Reader reader;
    bool shorter = false;
    for (u64 row = first; row < end; ++row) {
      elements::Bytes point;
      cause[row] = find_key(bytes_of(column[row]), curve, reader, point);
      if (point.size() > widest) cause[row] = u8(Cause::kLength);
      if (cause[row] != 0) point = {};
      u8* const to = slot + row * widest;
      std::fill(elements::write(to, point), to + widest, 0);
      lengths[row] = u8(point.size());
      shorter |= cause[row] == 0 && point.size() != widest;
    }
    if (shorter) any_shorter = true;
  });
  if (!any_shorter) return py::make_tuple(py::make_tuple(slots, py::none()), causes);
  const auto length = [&](u64 row) { return lengths[row]; };
  const auto copy = [&](u64 row, u8* to) { std::copy_n(slot + row * widest, lengths[row], to); };
  return py::make_tuple(ragged_rows(count, threads, length, copy), causes);
}

py::tuple identify_keys(const Storage& rows, const std::vector<CurveIdentifiers>& identifiers,
                        u32 threads) {
  constexpr std::size_t kWidest = 133;  // a point of P-521
  std::vector<key_info::Curve> curves(identifiers.size());
  std::ranges::transform(identifiers, curves.begin(), curve_of);
  const Column column = view_adjacent(rows);
  const u64 count = row_count(rows);
  py::array_t<u8> codes{py::ssize_t(count)};
  u8* const code = codes.mutable_data();
  const RowValues<std::array<u8, kWidest>> slots(count);
  std::vector<u8> lengths(count);
  each_block(count, threads, [&](u64 first, u64 end) {
    armour::Reader reader;
    for (u64 row = first; row < end; ++row) {
      const FirstKey first_key = read_key(bytes_of(column[row]), reader);
      const auto& key = first_key.key;
      code[row] = u8(curves.size() + (first_key.has_rival ? 3 : 2));
      if (!key || first_key.has_rival) continue;
      const auto is_its = [&](const key_info::Curve& curve) { return is_on(*key, curve); };
      const auto known = std::ranges::find_if(curves, is_its);
      const bool is_other = known == curves.end() && !key_info::is_elliptic(*key);
      code[row] = u8(known - curves.begin() + (is_other ? 1 : 0));
      if (known == curves.end() || key->point.size() > kWidest) continue;
      elements::write(slots[row].data(), key->point);
      lengths[row] = u8(key->point.size());
    }
  });
  const auto point = [&](u64 row) { return std::span(slots[row]).first(lengths[row]); };
  return py::make_tuple(copied_rows(count, threads, point), codes);
}

py::tuple mend_signatures(const Storage& rows, u32 threads) {
  const Column column = view_adjacent(rows);
  // Each row is read once, since another thread may write to it.
  std::vector<padded_der::Integers> found(row_count(rows));
  const auto size = [&](u64 row) -> std::size_t {
    const auto integers = padded_der::read(bytes_of(column[row]));
    if (!integers) return 0;
    found[row] = *integers;
    return padded_der::strict_size(*integers);
  };
  const auto write = [&](u64 row, u8* to) { padded_der::write_strict(to, found[row]); };
  return ragged_rows(found.size(), threads, size, write);
}

}  // namespace ecbatch::python
