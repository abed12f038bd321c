#include "rows.hpp"

#include <pybind11/stl.h>

#include "arrow_export.hpp"
#include "arrow_import.hpp"
#include "gil.hpp"
#include "packing.hpp"
#include "places.hpp"
#include "text_arrays.hpp"
#include "unpacking.hpp"
#include "unpadding.hpp"

namespace ecbatch::python {
namespace {

py::array_t<i64> places_in_array(const py::array_t<u8, py::array::c_style>& bytes, u8 one,
                                 u8 other) {
  const std::span all(bytes.data(), std::size_t(bytes.size()));
  const std::vector<i64> places = [&] {
    const WithoutGil no_gil;
    return text::places_of(all, one, other);
  }();
  return py::array_t<i64>(py::ssize_t(places.size()), places.data());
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
  module.def("to_bytes", to_bytes);
  module.def("to_hex", to_hex);
  module.def("to_ints", to_ints);
  module.def("places_of", places_in_array);
}

}  // namespace ecbatch::python
