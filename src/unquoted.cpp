#include "unquoted.hpp"

#include "core/scheme/elements.hpp"
#include "gil.hpp"
#include "places.hpp"
#include "row_work.hpp"

namespace ecbatch::python {
namespace {

elements::Bytes without_line_end(elements::Bytes line) {
  if (!line.empty()) line = line.first(line.size() - 1);
  return !line.empty() && line.back() == '\r' ? line.first(line.size() - 1) : line;
}

// The cells of one column, until they are copied.
struct Cells {
  u32 position;
  std::vector<elements::Bytes> all{};
  u64 bytes = 0;

  // `marks` are the places of the line's separators.
  void take(elements::Bytes line, std::span<const i64> marks) {
    const u64 start = position == 0 ? 0 : marks[position - 1] + 1;
    const u64 end = position == marks.size() ? line.size() : marks[position];
    bytes += all.emplace_back(line.subspan(start, end - start)).size();
  }

  void copy(u8* to, i64* offsets) const {
    *offsets = 0;
    for (const elements::Bytes cell : all) {
      elements::write(to + *offsets, cell);
      offsets[1] = *offsets + i64(cell.size());
      ++offsets;
    }
  }
};

}  // namespace

// It gives up the GIL only twice. Many threads parse at once, and each time one has to wait for it.
py::object split_unquoted(const Storage& lines, u8 separator, u8 quote, u32 width,
                          const std::vector<u32>& positions, const py::function& allocate) {
  const Column column = view_adjacent(lines);
  const u64 count = row_count(lines);
  std::vector<Cells> columns;
  for (const u32 position : positions) {
    if (position >= width) throw py::value_error("there is no such column");
    columns.push_back({position});
  }
  py::array_t<bool> have_width{py::ssize_t(count)};
  bool* const has_width = have_width.mutable_data();

  const bool has_quotes = [&] {
    const WithoutGil no_gil;
    for (Cells& cells : columns) cells.all.reserve(count);
    std::vector<i64> marks;
    for (u64 row = 0; row < count; ++row) {
      const elements::Bytes line = without_line_end(bytes_of(column[row]));
      marks.clear();
      text::add_places(line, separator, quote, marks);
      if (std::ranges::any_of(marks, [&](i64 at) { return line[at] != separator; })) return true;
      has_width[row] = marks.size() + 1 == width;
      if (!has_width[row]) continue;
      for (Cells& cells : columns) cells.take(line, marks);
    }
    return false;
  }();
  if (has_quotes) return py::none();

  py::list results;
  std::vector<std::pair<u8*, i64*>> targets;
  for (const Cells& cells : columns) {
    const py::buffer bytes = allocate(cells.bytes);
    const py::buffer_info room = bytes.request(true);
    if (u64(room.size * room.itemsize) != cells.bytes)
      throw py::value_error("the buffer has the wrong size");
    py::array_t<i64> offsets{py::ssize_t(cells.all.size() + 1)};
    targets.emplace_back(static_cast<u8*>(room.ptr), offsets.mutable_data());
    results.append(py::make_tuple(bytes, offsets));
  }
  {
    const WithoutGil no_gil;
    for (std::size_t i = 0; i < columns.size(); ++i)
      columns[i].copy(targets[i].first, targets[i].second);
  }
  return py::make_tuple(have_width, results);
}

}  // namespace ecbatch::python
