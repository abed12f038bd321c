#include "packing.hpp"

#include <sys/mman.h>

#include <algorithm>
#include <cmath>
#include <memory>
#include <span>
#include <string_view>
#include <utility>

#include "hex.hpp"
#include "runtime/memory.hpp"

namespace ecbatch::python {
namespace {

// These go on from Cause, in core/op/column.hpp.
enum class Fault : u8 { kNone = 0, kNull = 16, kNotHex, kNegative, kTooLarge, kNotUnicode };

// Faulting a large buffer in by small pages takes longer than filling it. This is only advice, so a
// refusal does no harm.
void prefer_huge_pages([[maybe_unused]] const SecretBytes& bytes) {
#ifdef MADV_HUGEPAGE
  constexpr std::size_t kHugePage = std::size_t{2} << 20;
  void* start = bytes.data();
  std::size_t size = bytes.size();
  if (std::align(kHugePage, kHugePage, start, size) != nullptr) {
    madvise(start, size - size % kHugePage, MADV_HUGEPAGE);
  }
#endif
}

class Packer {
 public:
  Packer(Reading reading, u64 width, u64 expected_bytes)
      : reading_(reading), width_(width), bytes_(expected_bytes) {
    prefer_huge_pages(bytes_);
  }

  u64 size() const { return size_; }

  Fault add(py::handle item) {
    const u64 before = size_;
    const Fault fault = read(item.ptr());
    if (fault != Fault::kNone) size_ = before;
    return fault;
  }

  py::array finish() {
    auto owned = std::make_unique<SecretBytes>(std::move(bytes_));
    const py::capsule owner(owned.get(), [](void* p) { delete static_cast<SecretBytes*>(p); });
    return py::array_t<u8>(py::ssize_t(size_), owned.release()->data(), owner);
  }

 private:
  Fault read(PyObject* item) {
    if (PyBytes_Check(item)) return copy(PyBytes_AS_STRING(item), PyBytes_GET_SIZE(item));
    if (PyUnicode_Check(item)) return read_str(item);
    // pandas and NumPy put NaN where a string is missing.
    if (item == Py_None || (PyFloat_Check(item) && std::isnan(PyFloat_AS_DOUBLE(item))))
      return Fault::kNull;
    const bool is_array = py::isinstance<py::array>(item);
    const bool is_integer = !is_array && PyIndex_Check(item) != 0;
    // Some of NumPy's scalars, such as dates, offer their storage as bytes.
    const bool is_scalar =
        !is_array && std::string_view(Py_TYPE(item)->tp_name).starts_with("numpy.");
    if (is_integer && reading_ == Reading::kInteger && !PyBool_Check(item)) return read_int(item);
    if (!is_scalar && PyObject_CheckBuffer(item) != 0) {
      const py::buffer_info buffer = py::reinterpret_borrow<py::buffer>(item).request();
      if (buffer.ndim == 1 && (buffer.format.ends_with('B') || buffer.format.ends_with('c'))) {
        const Cell cell{static_cast<u8*>(buffer.ptr), buffer.strides[0], u64(buffer.size), false};
        u8* out = extend(cell.size);
        for (u64 i = 0; i < cell.size; ++i) out[i] = cell.byte(i);
        return Fault::kNone;
      }
    }
    throw py::type_error(std::string("a row must be bytes, ") +
                         (reading_ == Reading::kInteger ? "an int, " : "") +
                         "a str or a 1-D uint8 array, not " + Py_TYPE(item)->tp_name);
  }

  Fault copy(const char* data, u64 size) {
    std::memcpy(extend(size), data, size);
    return Fault::kNone;
  }

  Fault read_str(PyObject* item) {
    Py_ssize_t size = 0;
    const char* data = PyUnicode_AsUTF8AndSize(item, &size);
    if (data == nullptr) {
      if (PyErr_ExceptionMatches(PyExc_UnicodeError) == 0) throw py::error_already_set();
      PyErr_Clear();
      return reading_ == Reading::kText ? Fault::kNotUnicode : Fault::kNotHex;
    }
    return reading_ == Reading::kText ? copy(data, size) : read_hex({data, std::size_t(size)});
  }

  Fault read_hex(std::string_view text) {
    const bool is_number = hex::take_prefix(text) && reading_ == Reading::kInteger;
    if (is_number ? text.empty() : text.size() % 2 != 0) return Fault::kNotHex;

    const u64 bytes = is_number ? width_ : text.size() / 2;
    const hex::Verdict verdict = hex::read(text, {extend(bytes), bytes});
    if (verdict == hex::Verdict::kRead) return Fault::kNone;
    return verdict == hex::Verdict::kNotHex ? Fault::kNotHex : Fault::kTooLarge;
  }

  Fault read_int(PyObject* item) {
    const auto number = py::reinterpret_steal<py::int_>(PyNumber_Index(item));
    if (!number) throw py::error_already_set();
    auto* value = reinterpret_cast<PyLongObject*>(number.ptr());
#if PY_VERSION_HEX >= 0x030d0000
    const int result = _PyLong_AsByteArray(value, extend(width_), width_, 0, 0, 1);
#else
    const int result = _PyLong_AsByteArray(value, extend(width_), width_, 0, 0);
#endif
    if (result == 0) return Fault::kNone;
    PyErr_Clear();
    return number < py::int_(0) ? Fault::kNegative : Fault::kTooLarge;
  }

  u8* extend(u64 count) {
    if (size_ + count > bytes_.size()) {
      SecretBytes larger(std::max(size_ + count, bytes_.size() + bytes_.size() / 2));
      std::memcpy(larger.data(), bytes_.data(), size_);
      bytes_ = std::move(larger);
    }
    return bytes_.data() + std::exchange(size_, size_ + count);
  }

  Reading reading_;
  u64 width_;
  SecretBytes bytes_;
  u64 size_ = 0;
};

// Exact for the common items.
u64 expected_size(py::handle item, Reading reading, u64 width) {
  if (PyBytes_Check(item.ptr())) return PyBytes_GET_SIZE(item.ptr());
  if (reading == Reading::kInteger || !PyUnicode_Check(item.ptr())) return width;
  return PyUnicode_GET_LENGTH(item.ptr()) / (reading == Reading::kText ? 1 : 2);
}

// So that the buffer seldom has to grow. Visiting an item is a cache miss, which costs as much as
// reading it, so a sample stands for all where it shows that the rows are short.
u64 expected_bytes(std::span<PyObject*> items, Reading reading, u64 width) {
  constexpr u64 kSamples = 64, kShort = 160;
  u64 longest = 0;
  for (u64 i = 0; i < items.size(); i += items.size() / kSamples + 1) {
    longest = std::max(longest, expected_size(items[i], reading, width));
  }
  if (reading != Reading::kText && longest <= kShort) return longest * items.size();
  u64 total = 0;
  for (PyObject* item : items) total += expected_size(item, reading, width);
  return total;
}

std::span<PyObject*> items_of(const py::sequence& items) {
  return {PySequence_Fast_ITEMS(items.ptr()), std::size_t(PySequence_Fast_GET_SIZE(items.ptr()))};
}

}  // namespace

py::tuple pack(const py::sequence& items, Reading reading, u64 width) {
  constexpr u64 kAhead = 8;
  if (!PyList_CheckExact(items.ptr()) && !PyTuple_CheckExact(items.ptr())) {
    return pack(py::tuple(items), reading, width);
  }
  Packer packer(reading, width, expected_bytes(items_of(items), reading, width));
  const u64 rows = items_of(items).size();
  py::array_t<i64> offsets(py::ssize_t(rows + 1));
  py::array_t<u8> causes{py::ssize_t(rows)};
  i64* const offset = offsets.mutable_data();
  u8* const cause = causes.mutable_data();
  bool any_bad = false;
  bool equal = rows != 0;  // While all lengths are, no offset is written.
  u64 length = 0;
  offset[0] = 0;
  for (u64 row = 0; row < rows; ++row) {
    // An item's __index__ is Python code, which could change the list.
    const std::span<PyObject*> now = items_of(items);
    if (now.size() != rows) throw std::runtime_error("the list changed size while it was read");
    if (row + kAhead < rows) __builtin_prefetch(now[row + kAhead]);
    cause[row] = u8(packer.add(py::reinterpret_borrow<py::object>(now[row])));
    any_bad |= cause[row] != 0;
    if (row == 0) length = packer.size();
    if (equal && packer.size() != (row + 1) * length) {
      equal = false;
      for (u64 before = 1; before <= row; ++before) offset[before] = i64(before * length);
    }
    if (!equal) offset[row + 1] = i64(packer.size());
  }
  const py::object data = packer.finish();
  return py::make_tuple(equal ? data.attr("reshape")(rows, length) : data,
                        equal ? py::none() : py::object(offsets),
                        any_bad ? py::object(causes) : py::none());
}

}  // namespace ecbatch::python
