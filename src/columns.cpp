#include "columns.hpp"

#include <algorithm>

namespace ecbatch::python {
namespace {

template <class T>
bool is_flat(const py::array& array) {
  return array.ndim() == 1 && py::array_t<T, py::array::c_style>::check_(array);
}

bool are_spans(const py::array& offsets) {
  return offsets.ndim() == 2 && offsets.shape(1) == 2 &&
         py::array_t<i64, py::array::c_style>::check_(offsets);
}

}  // namespace

u64 row_count(const Storage& storage) {
  if (storage.second && are_spans(*storage.second)) return storage.second->shape(0);
  return storage.second ? storage.second->size() - 1 : storage.first.shape(0);
}

Column view(const Storage& storage) {
  const auto& [array, offsets] = storage;
  Column column;
  column.present = true;
  // One type serves operands and results, and operations write only to the latter.
  column.data = static_cast<u8*>(const_cast<void*>(array.data()));
  if (offsets) {
    column.offset_step = are_spans(*offsets) ? 2 : 1;
    if (!is_flat<u8>(array) || !(is_flat<i64>(*offsets) || are_spans(*offsets)) ||
        offsets->size() == 0) {
      throw py::value_error("rows of varying length need flat uint8 data and int64 offsets");
    }
    column.offsets = static_cast<const i64*>(offsets->data());
    const i64* end = column.offsets + offsets->size();
    if (column.offsets[0] < 0 || end[-1] > array.size() || !std::is_sorted(column.offsets, end)) {
      throw py::value_error("the offsets of rows must ascend within their data");
    }
    return column;
  }
  column.limbs = py::array_t<u32, 0>::check_(array);
  if (array.ndim() != 2 || !(column.limbs || py::array_t<u8, 0>::check_(array))) {
    throw py::value_error("a column must be a 2-D array of uint8 or uint32");
  }
  column.row_step = array.strides(0);
  column.step = array.strides(1);
  column.width = array.shape(1) * array.itemsize();
  return column;
}

Column view_adjacent(const Storage& storage) {
  const Column column = view(storage);
  if (column.limbs || (column.step != 1 && column.width > 1 && row_count(storage) != 0)) {
    throw py::value_error("the bytes of a row must be adjacent");
  }
  return column;
}

Column view(const GpuRows& rows) {
  if (rows.limbs && (rows.address | u64(rows.row_step) | u64(rows.step)) % 4 != 0) {
    throw py::value_error("limbs on a GPU must be aligned");
  }
  return {.data = at_address(rows.address),
          .row_step = rows.row_step,
          .step = rows.step,
          .width = rows.width,
          .limbs = rows.limbs,
          .present = true,
          .on_gpu = true};
}

}  // namespace ecbatch::python
