#include "dlpack.hpp"

#include <memory>
#include <string_view>

namespace ecbatch::python {
namespace {

// The layouts of DLPack 1.0 (dmlc.github.io/dlpack).
struct View {
  void* data;
  i32 device_type, device_number;
  i32 dimensions;
  u8 code, bits;
  std::uint16_t lanes;
  i64* shape;
  i64* strides;
  u64 byte_offset;
};

struct Unversioned {
  static constexpr const char* kName = "dltensor";
  static constexpr const char* kUsedName = "used_dltensor";

  View view;
  void* context;
  void (*release)(Unversioned*);
};

struct Versioned {
  static constexpr const char* kName = "dltensor_versioned";
  static constexpr const char* kUsedName = "used_dltensor_versioned";

  u32 major = 1, minor = 0;
  void* context;
  void (*release)(Versioned*);
  u64 flags;
  View view;
};

template <class Managed>
void release(void* pointer) {
  auto* managed = static_cast<Managed*>(pointer);
  if (managed->release != nullptr) managed->release(managed);
}

template <class Managed>
std::pair<Tensor, py::object> consume(const py::capsule& capsule) {
  auto* managed = capsule.get_pointer<Managed>();
  u64 flags = 0;
  if constexpr (std::is_same_v<Managed, Versioned>) {
    if (managed->major != 1) throw py::buffer_error("the array's version of DLPack is not 1");
    flags = managed->flags;
  }
  const View& view = managed->view;
  Tensor tensor{reinterpret_cast<std::uintptr_t>(view.data) + view.byte_offset,
                {view.device_type, view.device_number},
                {view.code, view.bits, view.lanes},
                {view.shape, view.shape + view.dimensions},
                {view.strides, view.strides + (view.strides == nullptr ? 0 : view.dimensions)},
                flags};
  if (PyCapsule_SetName(capsule.ptr(), Managed::kUsedName) != 0) throw py::error_already_set();
  return {std::move(tensor), py::capsule(managed, release<Managed>)};
}

template <class Managed>
struct Export {
  Managed managed{};
  std::vector<i64> shape, strides;
  py::object owner;
};

// A consumer may call this from any thread, and after Python has ended.
template <class Managed>
void release_export(Managed* managed) {
  if (Py_IsInitialized() == 0) return;
  const PyGILState_STATE state = PyGILState_Ensure();
  delete static_cast<Export<Managed>*>(managed->context);
  PyGILState_Release(state);
}

template <class Managed>
py::capsule produce(const Tensor& tensor, const py::object& owner) {
  const auto& [address, device, type, shape, strides, flags] = tensor;
  const auto& [code, bits, lanes] = type;
  if (strides.size() != shape.size()) throw py::value_error("each axis needs a stride");
  auto exported = std::make_unique<Export<Managed>>(Export<Managed>{{}, shape, strides, owner});
  Managed& managed = exported->managed;
  // NOLINTNEXTLINE(performance-no-int-to-ptr): Python holds addresses as integers.
  void* data = reinterpret_cast<void*>(address);
  managed.view = {data, device.first, device.second,          i32(shape.size()),        code,
                  bits, lanes,        exported->shape.data(), exported->strides.data(), 0};
  managed.context = exported.get();
  managed.release = release_export<Managed>;
  if constexpr (std::is_same_v<Managed, Versioned>) managed.flags = flags;

  py::capsule capsule(&managed, Managed::kName, [](PyObject* self) {
    // A consumer renames the capsule, and releases the tensor itself.
    if (PyCapsule_IsValid(self, Managed::kName) == 0) return;
    const py::error_scope pending;
    release<Managed>(PyCapsule_GetPointer(self, Managed::kName));
  });
  std::ignore = exported.release();
  return capsule;
}

}  // namespace

std::pair<Tensor, py::object> import_tensor(const py::capsule& capsule) {
  const std::string_view name = capsule.name() == nullptr ? "" : capsule.name();
  if (name == Versioned::kName) return consume<Versioned>(capsule);
  if (name == Unversioned::kName) return consume<Unversioned>(capsule);
  throw py::buffer_error("__dlpack__ gave no tensor, or one that has been used");
}

py::capsule export_tensor(const Tensor& tensor, const py::object& owner, bool versioned) {
  return versioned ? produce<Versioned>(tensor, owner) : produce<Unversioned>(tensor, owner);
}

}  // namespace ecbatch::python
