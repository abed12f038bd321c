// Arrow arrays with any bitmaps, offsets, views and indices, against what they were built to hold.
// No buffer is larger than its array implies, so the sanitizer sees any read beyond one.
#include <array>
#include <deque>
#include <optional>
#include <regex>
#include <string>
#include <utility>

#include "../../../src/arrow_chunk.hpp"
#include "../harness.hpp"
#include "runtime/team.cpp"  // NOLINT(bugprone-suspicious-include): a target is one unit

namespace ecbatch::fuzz {
namespace {

using namespace python;
using arrow::Array;
using arrow::Schema;

struct Row {
  bool is_null = false;
  std::optional<Bytes> bytes;  // none if it points outside
};
using Rows = std::vector<Row>;

constexpr i64 kInPlace = 12;  // the longest value that a view holds itself
constexpr std::string_view kCharacters = "0123456789abcdeg";  // of which all but one are hex

class Builder {
 public:
  explicit Builder(Input input) : input_(input) {}

  i64 below(int bound) { return take(input_) % bound; }

  // An array of that format, and of `width` if it has one, whose rows are added to `rows`.
  Array& build(std::string_view format, i64 width, Rows& rows) {
    Array& array = arrays_.emplace_back(Array{});
    array.length = below(6);
    array.offset = below(10);
    Rows all(array.offset + array.length);
    std::vector<const void*>& buffers = lists_.emplace_back();
    buffers.push_back(bitmap(array, all));
    if (format == "z" || format == "u") {
      add_offsets<i32>(buffers, all);
    } else if (format == "Z") {
      add_offsets<i64>(buffers, all);
    } else if (format == "vz") {
      add_views(buffers, all);
    } else if (format.starts_with("+w")) {
      add_child(array, width, all);
    } else if (format == "n") {
      buffers.clear();
      std::ranges::fill(all, Row{true, {}});
    } else {
      add_fixed(buffers, width, format.starts_with('w'), all);
    }
    buffers.shrink_to_fit();
    array.buffers = buffers.data();
    array.buffer_count = i64(buffers.size());
    rows.insert(rows.end(), all.begin() + array.offset, all.end());
    return array;
  }

 private:
  // Seldom, one that is wrong by little or by much.
  i64 or_wrong(i64 value) {
    constexpr std::array<i64, 5> kWrong = {-1, 1, 2, INT32_MAX, INT32_MIN};
    const i64 choice = below(256) - 250;
    return choice < 0 ? value : choice == 5 ? value + 1 : kWrong.at(choice);
  }

  Bytes text(i64 size) {
    Bytes bytes(size);
    for (u8& byte : bytes) byte = kCharacters[below(16)];
    return bytes;
  }

  // At an odd address, or null if it is empty.
  template <class T>
  const void* keep(const std::vector<T>& values) {
    if (values.empty()) return nullptr;
    Bytes& buffer = buffers_.emplace_back(1 + values.size() * sizeof(T));
    return std::memcpy(&buffer[1], values.data(), buffer.size() - 1);
  }

  const void* bitmap(Array& array, Rows& all) {
    const i64 choice = below(3);
    if (choice == 0) return nullptr;
    Bytes bits((all.size() + 7) / 8);
    for (u8& byte : bits) byte = u8(~below(256));
    for (u64 i = 0; i < all.size(); ++i) all[i].is_null = (bits[i / 8] & 1 << i % 8) == 0;
    array.null_count = choice == 1 ? -1
                                   : std::ranges::count(all.begin() + array.offset, all.end(), true,
                                                        &Row::is_null);
    return keep(bits);
  }

  template <class Offset>
  void add_offsets(std::vector<const void*>& buffers, Rows& all) {
    std::vector<Offset> offsets{Offset(below(3))};
    for (u64 i = 0; i < all.size(); ++i) offsets.push_back(Offset(offsets.back() + below(5)));
    const Bytes data = text(offsets.back());
    for (u64 i = 0; i < all.size(); ++i) offsets[i] = Offset(or_wrong(offsets[i]));
    for (u64 i = 0; i < all.size(); ++i) all[i].bytes = part(data, offsets[i], offsets[i + 1]);
    buffers.insert(buffers.end(), {keep(offsets), keep(data)});
  }

  void add_views(std::vector<const void*>& buffers, Rows& all) {
    std::vector<Bytes> pools(below(3));
    for (Bytes& pool : pools) pool = text(below(3) * 9);
    std::vector<std::array<i32, 4>> views;
    for (Row& row : all) {
      const i64 length = or_wrong(below(15)), pool = or_wrong(below(2)), start = or_wrong(below(6));
      auto& view = views.emplace_back(std::array{i32(length), 0, i32(pool), i32(start)});
      if (length >= 0 && length <= kInPlace) {
        row.bytes = text(length);
        std::ranges::copy(*row.bytes, reinterpret_cast<u8*>(view.data()) + 4);
      } else if (pool >= 0 && pool < i64(pools.size())) {
        row.bytes = part(pools[pool], start, start + length);
      }
    }
    buffers.push_back(keep(views));
    std::vector<i64> sizes;
    for (const Bytes& pool : pools) {
      buffers.push_back(keep(pool));
      sizes.push_back(i64(pool.size()));
    }
    buffers.push_back(keep(sizes));
  }

  void add_fixed(std::vector<const void*>& buffers, i64 width, bool is_text, Rows& all) {
    Bytes data;
    for (Row& row : all) {
      Bytes bytes = is_text ? text(width) : Bytes(width);
      for (i64 i = 0; !is_text && i < width; ++i) bytes[i] = u8(or_wrong(i == 0 ? below(4) : 0));
      data.insert(data.end(), bytes.begin(), bytes.end());
      row.bytes = bytes;
    }
    buffers.push_back(keep(data));
  }

  void add_child(Array& array, i64 width, Rows& all) {
    Array& child = arrays_.emplace_back(Array{});
    child.length = width * i64(all.size());
    child.offset = below(4);
    Rows elements(child.offset + child.length);
    std::vector<const void*>& buffers = lists_.emplace_back();
    buffers.push_back(bitmap(child, elements));
    const Bytes data = text(i64(elements.size()));
    buffers.push_back(keep(data));
    child.buffers = buffers.data();
    child.buffer_count = 2;
    for (u64 i = 0; i < all.size(); ++i) {
      const i64 start = child.offset + i64(i) * width;
      all[i].bytes = part(data, start, start + width);
      for (i64 j = start; j < start + width; ++j) all[i].is_null |= elements[j].is_null;
    }
    array.child_count = 1;
    array.children = &children_.emplace_back(&child);
  }

  static std::optional<Bytes> part(const Bytes& data, i64 start, i64 end) {
    if (start < 0 || end < start || end > i64(data.size())) return {};
    return Bytes(data.begin() + start, data.begin() + end);
  }

  Input input_;
  std::deque<Array> arrays_;
  std::deque<Array*> children_;
  std::deque<Bytes> buffers_;
  std::deque<std::vector<const void*>> lists_;
};

Schema schema_of(const char* format) {
  static Schema child = [] {
    Schema bytes{};
    bytes.format = "C";
    return bytes;
  }();
  static Schema* children[] = {&child};
  Schema schema{};
  schema.format = format;
  schema.child_count = 1;
  schema.children = children;
  return schema;
}

void check_format(Input input) {
  static const std::regex known("[nzZuUcsilCSIL]|v[zu]|_pl[iu]128|\\+?w:(0*[0-9]{1,10}|-0+)");
  const std::string format(input.begin(), std::ranges::find(input, 0));
  std::smatch match;
  const bool is_known = std::regex_match(format, match, known);
  const i64 width = match[1].matched ? std::stoll(match[1]) : 0;
  const auto type = arrow::type_of(schema_of(format.c_str()));
  REQUIRE(type.has_value() == (is_known && width <= INT32_MAX));
  REQUIRE(!type || !match[1].matched || i64(type->values.width) == width);
}

i64 integer_of(const Bytes& bytes, bool is_signed) {
  i64 value = is_signed ? std::int8_t(bytes.back()) : bytes.back();
  for (u64 i = bytes.size() - 1; i-- != 0;) value = value * 256 + bytes[i];
  return value;
}

Row looked_up(const Row& index, bool is_signed, const Rows& dictionary) {
  if (index.is_null || !index.bytes) return index;
  const i64 at = integer_of(*index.bytes, is_signed);
  return at >= 0 && at < i64(dictionary.size()) ? dictionary[at] : Row{};
}

// A big-endian integer has a width of one byte, and a little-endian one of two.
std::pair<Fault, Bytes> decoded(const Bytes& bytes, Reading reading, bool is_signed) {
  if (reading == Reading::kText) return {Fault::kNone, bytes};
  if (reading == Reading::kInteger) {
    const i64 value = integer_of(bytes, is_signed);
    if (value < 0 || value > 255) return {value < 0 ? Fault::kNegative : Fault::kTooLarge, {}};
    return {Fault::kNone, {u8(value)}};
  }
  if (reading == Reading::kLittleEndian) {
    const i64 value = integer_of(bytes, is_signed);
    if (value < 0 || value > 65535) return {value < 0 ? Fault::kNegative : Fault::kTooLarge, {}};
    return {Fault::kNone, {u8(value), u8(value >> 8)}};
  }
  if (bytes.size() % 2 != 0 || std::ranges::count(bytes, 'g') != 0) return {Fault::kNotHex, {}};
  Bytes row;
  for (u64 i = 0; i < bytes.size(); i += 2) {
    row.push_back(u8(16 * kCharacters.find(char(bytes[i])) + kCharacters.find(char(bytes[i + 1]))));
  }
  return {Fault::kNone, row};
}

// What the code under test has made, read as Python reads it.
struct Result {
  explicit Result(u64 rows) : offsets(rows + 1), causes(rows) {}

  Index index() { return {offsets, causes}; }
  Fault cause(u64 row) const { return summary.any_bad ? causes[row] : Fault::kNone; }

  Bytes bytes(const u8* data, u64 row) const {
    const u64 length = summary.size / causes.size();
    const u64 start = summary.equal ? row * length : offsets[row];
    const u64 end = summary.equal ? start + length : offsets[row + 1];
    REQUIRE(start <= end && end <= summary.size);
    return {data + start, data + end};
  }

  std::vector<i64> offsets;
  std::vector<Fault> causes;
  Summary summary;
};

void check_in_place(const arrow::Chunk& chunk, const Rows& rows) {
  const bool is_sound = std::ranges::all_of(rows, [](const Row& row) { return bool(row.bytes); });
  Result result(rows.size());
  try {
    result.summary = chunk.survey(result.index());
  } catch (const std::invalid_argument&) {
    REQUIRE(!is_sound);
    return;
  }
  REQUIRE(is_sound);
  for (u64 i = 0; i < rows.size(); ++i) {
    REQUIRE(result.cause(i) == (rows[i].is_null ? Fault::kNull : Fault::kNone));
    REQUIRE(result.bytes(chunk.data(), i) == rows[i].bytes);
  }
}

bool check_gathered(std::span<const arrow::Chunk> chunks, const Rows& rows, const Decoder& decoder,
                    bool is_signed) {
  const bool is_sound =
      std::ranges::all_of(rows, [](const Row& row) { return row.is_null || row.bytes; });
  Result result(rows.size());
  try {
    const Gathered gathered = Gatherer(chunks, decoder, result.index(), 1, {}).gather();
    REQUIRE(is_sound);
    result.summary = gathered.summary;
    for (u64 i = 0; i < rows.size(); ++i) {
      const std::optional<Bytes>& bytes = rows[i].bytes;
      const auto expected = rows[i].is_null || !bytes ? std::pair(Fault::kNull, Bytes())
                                                      : decoded(*bytes, decoder.reading, is_signed);
      REQUIRE(std::pair(result.cause(i), result.bytes(gathered.bytes.data(), i)) == expected);
    }
  } catch (const std::invalid_argument&) {
    REQUIRE(!is_sound);
  }
  return is_sound;
}

}  // namespace

bool check(Input input) {
  struct Format {
    const char* text;
    i64 width = 0;
    bool is_signed = false;
  };
  constexpr Format kFormats[] = {{"c", 1, true}, {"S", 2}, {"i", 4, true}, {"z"},
                                 {"Z"},          {"u"},    {"vz"},         {"w:2", 2},
                                 {"+w:2", 2},    {"w:0"},  {"+w:0"},       {"n"}};
  constexpr int kIntegers = 3;

  check_format(input);
  Builder builder(input);
  const i64 choice = builder.below(std::size(kFormats));
  const Format &format = kFormats[choice], &index = kFormats[builder.below(kIntegers)];
  const bool is_encoded = builder.below(4) == 3;
  Schema values = schema_of(format.text), indices = schema_of(index.text);
  indices.dictionary = &values;
  const std::optional<arrow::Type> type = arrow::type_of(is_encoded ? indices : values);
  if (!type) std::abort();
  constexpr Decoder kForIntegers[] = {{Reading::kInteger, 1}, {Reading::kLittleEndian, 2}};
  constexpr Decoder kForText[] = {{Reading::kText, 1}, {Reading::kFromHex, 1}};
  const Decoder decoder = (choice < kIntegers ? kForIntegers : kForText)[builder.below(2)];

  Rows all;
  std::vector<arrow::Chunk> chunks;
  for (i64 count = builder.below(4); count != 0; --count) {
    Rows rows;
    Array* array = &builder.build(format.text, format.width, rows);
    if (is_encoded) {
      const Rows dictionary = std::exchange(rows, {});
      Array& encoded = builder.build(index.text, index.width, rows);
      encoded.dictionary = std::exchange(array, &encoded);
      for (Row& row : rows) row = looked_up(row, index.is_signed, dictionary);
    }
    if (chunks.emplace_back(*type, *array).is_ready_for(decoder)) {
      check_in_place(chunks.back(), rows);
    }
    all.insert(all.end(), rows.begin(), rows.end());
  }
  return check_gathered(chunks, all, decoder, format.is_signed);
}

}  // namespace ecbatch::fuzz
