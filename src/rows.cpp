#include "rows.hpp"

#include <pybind11/stl.h>

#include "arrow_export.hpp"
#include "arrow_import.hpp"
#include "core/scheme/elements.hpp"
#include "gil.hpp"
#include "packing.hpp"
#include "places.hpp"
#include "row_work.hpp"
#include "text_arrays.hpp"
#include "unpacking.hpp"
#include "unpadding.hpp"
#include "unquoted.hpp"

namespace ecbatch::python {
namespace {

py::array_t<i64> places_in_array(const py::array_t<u8, py::array::c_style>& bytes, u8 one,
                                 u8 other) {
  const std::span all(bytes.data(), std::size_t(bytes.size()));
  std::vector<i64> places;
  {
    const WithoutGil no_gil;
    text::add_places(all, one, other, places);
  }
  return py::array_t<i64>(py::ssize_t(places.size()), places.data());
}

// (bytes, offsets) of the rows at those places.
py::tuple take_rows(const Storage& rows, const py::array_t<i64, py::array::c_style>& places,
                    u32 threads) {
  const Column column = view_adjacent(rows);
  const i64* const place = places.data();
  const u64 count = places.size(), all = row_count(rows);
  // A copy, which nothing can change once it has been checked.
  const RowValues<u64> wanted(count);
  const auto length = [&](u64 i) {
    wanted[i] = u64(place[i]);
    if (wanted[i] >= all) throw py::index_error("there is no such row");
    return column[wanted[i]].size;
  };
  const auto copy = [&](u64 i, u8* to) { elements::write(to, bytes_of(column[wanted[i]])); };
  return ragged_rows(count, threads, length, copy);
}

// As table[places] for rows of one length, on several threads.
template <class Place>
py::array_t<u8> look_up_rows(const py::array& table,
                             const py::array_t<Place, py::array::c_style>& places, u32 threads) {
  const Column column = view_adjacent({table, std::nullopt});
  const u64 count = places.size(), all = table.shape(0);
  py::array_t<u8> found({count, column.width});
  u8* const first = found.mutable_data();
  const Place* const place = places.data();
  each_row(count, threads, [&](u64 row) {
    const auto wanted = u64(place[row]);
    if (wanted >= all) throw py::index_error("there is no such row");
    elements::write(first + row * column.width, bytes_of(column[wanted]));
  });
  return found;
}

}  // namespace

void define_rows(py::module_& module) {
  py::enum_<Reading>(module, "Reading")
      .value("TEXT", Reading::kText)
      .value("HEX", Reading::kHex)
      .value("INTEGER", Reading::kInteger)
      .value("LITTLE_ENDIAN", Reading::kLittleEndian)
      .value("FROM_HEX", Reading::kFromHex)
      .value("FROM_BASE64", Reading::kFromBase64);
  module.def("pack", pack);
  module.def("pack_strings", pack_strings);
  module.def("pack_bytes", pack_bytes);
  module.def("import_arrow_array", arrow::import_array);
  module.def("import_arrow_stream", arrow::import_stream);
  module.def("export_arrow_array", arrow::export_array);
  module.def("unpad", unpad, py::arg("padded").noconvert(), py::arg("threads"));
  module.def("take_rows", take_rows);
  module.def("look_up_rows", look_up_rows<u32>);
  module.def("look_up_rows", look_up_rows<i64>);
  module.def("to_bytes", to_bytes);
  module.def("to_hex", to_hex);
  module.def("to_ints", to_ints);
  module.def("places_of", places_in_array);
  module.def("split_unquoted", split_unquoted);
}

}  // namespace ecbatch::python
