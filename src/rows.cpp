#include "rows.hpp"

#include <pybind11/stl.h>

#include "arrow_export.hpp"
#include "arrow_import.hpp"
#include "packing.hpp"
#include "text_arrays.hpp"
#include "unpacking.hpp"

namespace ecbatch::python {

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
  module.def("to_bytes", to_bytes);
  module.def("to_hex", to_hex);
  module.def("to_ints", to_ints);
}

}  // namespace ecbatch::python
