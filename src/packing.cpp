#include "packing.hpp"

#include <algorithm>
#include <cmath>
#include <span>
#include <string_view>
#include <utility>

namespace ecbatch::python {
namespace {

class Packer {
 public:
  Packer(const Decoder& decoder, u64 expected_bytes)
      : decoder_(decoder), bytes_(room_for_rows(expected_bytes)) {}

  u64 size() const { return size_; }

  Fault add(py::handle item) {
    const u64 before = size_;
    const Fault fault = read(item.ptr());
    if (fault != Fault::kNone) size_ = before;
    return fault;
  }

  SecretBytes finish() { return std::move(bytes_); }

 private:
  Fault read(PyObject* item) {
    // NumPy takes a null pointer in an array of objects for None.
    if (item == nullptr || item == Py_None) return Fault::kNull;
    if (PyBytes_Check(item)) {
      return decode({Form::kBytes, {PyBytes_AS_STRING(item), u64(PyBytes_GET_SIZE(item))}});
    }
    if (PyUnicode_Check(item)) return decode(value_of_str(item));
    if (PyLong_CheckExact(item) && takes_integers()) return read_int(item);
    return read_other(item);
  }

  Fault read_other(py::handle item) {
    const std::string_view type = Py_TYPE(item.ptr())->tp_name;
    // pandas and NumPy put NaN where a string is missing, and pandas has two nulls of its own.
    if (PyFloat_Check(item.ptr()) && std::isnan(PyFloat_AS_DOUBLE(item.ptr()))) return Fault::kNull;
    if (type.ends_with("NAType") || type.ends_with("NaTType")) return Fault::kNull;
    // A string scalar of pyarrow's has a buffer too, which is not to be taken for its bytes.
    if (type.starts_with("pyarrow.") && type.ends_with("Scalar")) {
      return read(item.attr("as_py")().ptr());
    }
    const bool is_array = py::isinstance<py::array>(item);
    const bool is_integer = !is_array && PyIndex_Check(item.ptr()) != 0;
    if (is_integer && takes_integers() && !PyBool_Check(item.ptr())) return read_int(item.ptr());
    // Some of NumPy's scalars, such as dates, offer their storage as bytes.
    const bool is_scalar = !is_array && type.starts_with("numpy.");
    if (!is_scalar && PyObject_CheckBuffer(item.ptr()) != 0) {
      const py::buffer_info buffer = py::reinterpret_borrow<py::buffer>(item).request();
      if (buffer.ndim == 1 && (buffer.format.ends_with('B') || buffer.format.ends_with('c'))) {
        return read_cell(
            {static_cast<u8*>(buffer.ptr), buffer.strides[0], u64(buffer.size), false});
      }
    }
    throw py::type_error(std::string("a row must be bytes, ") +
                         (takes_integers() ? "an int, " : "") + "a str or a 1-D uint8 array, not " +
                         std::string(type));
  }

  bool takes_integers() const { return python::takes_integers(decoder_.reading); }

  Fault decode(const Value& value) {
    const Plan plan = decoder_.plan(value);
    return plan.write(extend(plan.size()));
  }

  Fault read_cell(const Cell& cell) {
    if (cell.step == 1) return decode(Value::of_bytes(cell.data, cell.size));
    const SecretBytes adjacent(cell.size);
    for (u64 i = 0; i < cell.size; ++i) adjacent.data()[i] = cell.byte(i);
    return decode(Value::of_bytes(adjacent.data(), cell.size));
  }

  static Value value_of_str(PyObject* item) {
    if (PyUnicode_IS_COMPACT_ASCII(item)) {
      return {Form::kText,
              {static_cast<char*>(PyUnicode_DATA(item)), u64(PyUnicode_GET_LENGTH(item))}};
    }
    Py_ssize_t size = 0;
    if (const char* data = PyUnicode_AsUTF8AndSize(item, &size)) {
      return {Form::kText, {data, u64(size)}};
    }
    if (PyErr_ExceptionMatches(PyExc_UnicodeError) == 0) throw py::error_already_set();
    PyErr_Clear();
    return {Form::kNotUnicode, {}};
  }

  Fault read_int(PyObject* item) {
    const auto number = py::reinterpret_steal<py::int_>(PyNumber_Index(item));
    if (!number) throw py::error_already_set();
    auto* value = reinterpret_cast<PyLongObject*>(number.ptr());
    const u64 width = decoder_.width;
    const int is_little = decoder_.reading == Reading::kLittleEndian;
#if PY_VERSION_HEX >= 0x030d0000
    const int result = _PyLong_AsByteArray(value, extend(width), width, is_little, 0, 1);
#else
    const int result = _PyLong_AsByteArray(value, extend(width), width, is_little, 0);
#endif
    if (result == 0) return Fault::kNone;
    PyErr_Clear();
    return number < py::int_(0) ? Fault::kNegative : Fault::kTooLarge;
  }

  u8* extend(u64 count) {
    if (size_ + count > bytes_.size()) {
      SecretBytes larger = room_for_rows(std::max(size_ + count, bytes_.size() * 3 / 2));
      std::memcpy(larger.data(), bytes_.data(), size_);
      bytes_ = std::move(larger);
    }
    return bytes_.data() + std::exchange(size_, size_ + count);
  }

  Decoder decoder_;
  SecretBytes bytes_;
  u64 size_ = 0;
};

// Exact for the common items, but for a prefix or padding.
u64 expected_size(PyObject* item, const Decoder& decoder) {
  if (item == nullptr) return 0;
  if (PyBytes_Check(item)) return decoder.most_bytes(Form::kBytes, PyBytes_GET_SIZE(item));
  if (PyUnicode_Check(item)) return decoder.most_bytes(Form::kText, PyUnicode_GET_LENGTH(item));
  return decoder.width;
}

// So that the buffer seldom has to grow. Visiting an item is a cache miss, which costs as much as
// reading it, so a sample stands for all where it shows that the rows are short.
u64 expected_bytes(std::span<PyObject* const> items, const Decoder& decoder) {
  constexpr u64 kSamples = 64, kShort = 160;
  u64 longest = 0;
  for (u64 i = 0; i < items.size(); i += items.size() / kSamples + 1) {
    longest = std::max(longest, expected_size(items[i], decoder));
  }
  if (decoder.reading != Reading::kText && longest <= kShort) return longest * items.size();
  u64 total = 0;
  for (PyObject* item : items) total += expected_size(item, decoder);
  return total;
}

// A key in hex, with the head of its object, takes up to three lines of the cache.
void prefetch(const PyObject* item) {
  if (item == nullptr) return;
  for (const int at : {0, 64, 128}) __builtin_prefetch(reinterpret_cast<const char*>(item) + at);
}

bool is_array_of_objects(const py::object& items) {
  if (!py::isinstance<py::array>(items)) return false;
  const auto array = py::reinterpret_borrow<py::array>(items);
  return array.dtype().kind() == 'O' && array.ndim() == 1 && array.attr("flags")["CA"].cast<bool>();
}

std::span<PyObject* const> items_of(const py::object& items, bool is_array) {
  if (!is_array) {
    return {PySequence_Fast_ITEMS(items.ptr()), u64(PySequence_Fast_GET_SIZE(items.ptr()))};
  }
  const auto array = py::reinterpret_borrow<py::array>(items);
  return {static_cast<PyObject* const*>(array.data()), u64(array.size())};
}

}  // namespace

py::tuple pack(const py::object& items, Reading reading, u64 width) {
  constexpr u64 kAhead = 8;
  const bool is_array = is_array_of_objects(items);
  if (!is_array && !PyList_CheckExact(items.ptr()) && !PyTuple_CheckExact(items.ptr())) {
    return pack(py::tuple(items), reading, width);
  }
  const Decoder decoder{reading, width};
  Packer packer(decoder, expected_bytes(items_of(items, is_array), decoder));
  const u64 rows = items_of(items, is_array).size();
  Packed packed(rows);
  const auto [offsets, causes] = packed.index();
  Summary summary{.equal = rows != 0};  // While all lengths are, no offset is written.
  u64 length = 0;
  offsets[0] = 0;
  for (u64 row = 0; row < rows; ++row) {
    // An item's __index__ is Python code, which could change the list.
    const std::span<PyObject* const> now = items_of(items, is_array);
    if (now.size() != rows) throw std::runtime_error("the list changed size while it was read");
    if (row + kAhead < rows) prefetch(now[row + kAhead]);
    causes[row] = packer.add(py::reinterpret_borrow<py::object>(now[row]));
    summary.any_bad |= causes[row] != Fault::kNone;
    if (row == 0) length = packer.size();
    if (summary.equal && packer.size() != (row + 1) * length) {
      summary.equal = false;
      for (u64 before = 1; before <= row; ++before) offsets[before] = i64(before * length);
    }
    if (!summary.equal) offsets[row + 1] = i64(packer.size());
  }
  summary.size = packer.size();
  return packed.finish({packer.finish(), summary});
}

}  // namespace ecbatch::python
