#include "packing.hpp"

#include <algorithm>
#include <cmath>
#include <string_view>

#include "core/field/mask.hpp"
#include "runtime/memory.hpp"

namespace ecbatch::python {
namespace {

// These go on from Cause, in core/op/column.hpp.
enum class Fault : u8 { kNone = 0, kNull = 16, kNotHex, kNegative, kTooLarge, kNotUnicode };

// The text may be a key, so neither a branch nor a table sees the character. Clears `valid` unless
// it is a hex digit.
u8 hex_value(char character, u32& valid) {
  const auto within = [](u32 offset, u32 count) {
    return Mask::from_bit((~offset & (offset - count)) >> 31).as<u32>();
  };
  const u32 digit = u8(character) - u32{'0'};
  const u32 letter = (u8(character) | 0x20U) - u32{'a'};
  valid &= within(digit, 10) | within(letter, 6);
  return u8((within(digit, 10) & digit) | (within(letter, 6) & (letter + 10)));
}

class Packer {
 public:
  Packer(Reading reading, u64 width, u64 expected_bytes)
      : reading_(reading), width_(width), bytes_(expected_bytes) {}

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
    // No hex digit is an x, so this test says nothing about a key.
    const bool prefixed = text.size() >= 2 && (text[1] | 0x20) == 'x' && text[0] == '0';
    if (prefixed) text.remove_prefix(2);
    const bool is_number = prefixed && reading_ == Reading::kInteger;
    if (is_number ? text.empty() : text.size() % 2 != 0) return Fault::kNotHex;

    const u64 bytes = is_number ? width_ : text.size() / 2;
    u8* out = extend(bytes);
    u32 valid = ~0U;
    u64 left = text.size();
    const auto take = [&]() -> u8 { return left == 0 ? 0 : hex_value(text[--left], valid); };
    for (u64 i = bytes; i-- > 0;) {
      const u8 low = take();
      out[i] = u8(take() << 4 | low);
    }
    u8 excess = 0;
    while (left != 0) excess |= take();
    if (valid == 0) return Fault::kNotHex;
    return excess == 0 ? Fault::kNone : Fault::kTooLarge;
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

// Exact for the common items, so that the buffer seldom has to grow.
u64 expected_size(py::handle item, Reading reading, u64 width) {
  if (PyBytes_Check(item.ptr())) return PyBytes_GET_SIZE(item.ptr());
  if (reading == Reading::kInteger || !PyUnicode_Check(item.ptr())) return width;
  return PyUnicode_GET_LENGTH(item.ptr()) / (reading == Reading::kText ? 1 : 2);
}

}  // namespace

py::tuple pack(const py::tuple& items, Reading reading, u64 width) {
  u64 expected = 0;
  for (const py::handle item : items) expected += expected_size(item, reading, width);
  Packer packer(reading, width, expected);

  const auto rows = py::ssize_t(items.size());
  py::array_t<i64> offsets(rows + 1);
  py::array_t<u8> causes(rows);
  i64* offset = offsets.mutable_data();
  u8* cause = causes.mutable_data();
  bool any_bad = false;
  *offset = 0;
  for (const py::handle item : items) {
    *cause = u8(packer.add(item));
    any_bad |= *cause++ != 0;
    *++offset = i64(packer.size());
  }
  return py::make_tuple(packer.finish(), offsets, any_bad ? py::object(causes) : py::none());
}

}  // namespace ecbatch::python
