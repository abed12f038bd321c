#include "dlpack.hpp"

#include <dlpack/dlpack.h>

#include <memory>
#include <string_view>

namespace ecbatch::python {
namespace {

template <class Managed>
constexpr bool kVersioned = std::is_same_v<Managed, DLManagedTensorVersioned>;

// The names of a capsule, before and after its tensor is consumed.
template <class Managed>
constexpr const char* kCapsuleName = kVersioned<Managed> ? "dltensor_versioned" : "dltensor";
template <class Managed>
constexpr const char* kUsedCapsuleName =
    kVersioned<Managed> ? "used_dltensor_versioned" : "used_dltensor";

template <class Managed>
void release(void* pointer) {
  auto* managed = static_cast<Managed*>(pointer);
  if (managed->deleter != nullptr) managed->deleter(managed);
}

template <class Managed>
std::pair<Tensor, py::object> consume(const py::capsule& capsule) {
  auto* managed = capsule.get_pointer<Managed>();
  u64 flags = 0;
  if constexpr (kVersioned<Managed>) {
    if (managed->version.major != DLPACK_MAJOR_VERSION)
      throw py::buffer_error("the array's version of DLPack is not 1");
    flags = managed->flags;
  }
  const DLTensor& view = managed->dl_tensor;
  Tensor tensor{reinterpret_cast<std::uintptr_t>(view.data) + view.byte_offset,
                {view.device.device_type, view.device.device_id},
                {view.dtype.code, view.dtype.bits, view.dtype.lanes},
                {view.shape, view.shape + view.ndim},
                {view.strides, view.strides + (view.strides == nullptr ? 0 : view.ndim)},
                flags};
  if (PyCapsule_SetName(capsule.ptr(), kUsedCapsuleName<Managed>) != 0)
    throw py::error_already_set();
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
  delete static_cast<Export<Managed>*>(managed->manager_ctx);
  PyGILState_Release(state);
}

template <class Managed>
py::capsule produce(const Tensor& tensor, const py::object& owner) {
  const auto& [address, device, type, shape, strides, flags] = tensor;
  const auto& [code, bits, lanes] = type;
  if (strides.size() != shape.size()) throw py::value_error("each axis needs a stride");
  // NOLINTNEXTLINE(bugprone-invalid-enum-default-initialization): the device is set below.
  auto exported = std::make_unique<Export<Managed>>(Export<Managed>{{}, shape, strides, owner});
  Managed& managed = exported->managed;
  // NOLINTNEXTLINE(performance-no-int-to-ptr): Python holds addresses as integers.
  void* data = reinterpret_cast<void*>(address);
  managed.dl_tensor = {.data = data,
                       .device = {DLDeviceType(device.first), device.second},
                       .ndim = i32(shape.size()),
                       .dtype = {code, bits, lanes},
                       .shape = exported->shape.data(),
                       .strides = exported->strides.data(),
                       .byte_offset = 0};
  managed.manager_ctx = exported.get();
  managed.deleter = release_export<Managed>;
  if constexpr (kVersioned<Managed>) {
    managed.version = {DLPACK_MAJOR_VERSION, DLPACK_MINOR_VERSION};
    managed.flags = flags;
  }

  py::capsule capsule(&managed, kCapsuleName<Managed>, [](PyObject* self) {
    // A consumer renames the capsule, and releases the tensor itself.
    if (PyCapsule_IsValid(self, kCapsuleName<Managed>) == 0) return;
    const py::error_scope pending;
    release<Managed>(PyCapsule_GetPointer(self, kCapsuleName<Managed>));
  });
  std::ignore = exported.release();
  return capsule;
}

}  // namespace

std::pair<Tensor, py::object> import_tensor(const py::capsule& capsule) {
  const std::string_view name = capsule.name() == nullptr ? "" : capsule.name();
  if (name == kCapsuleName<DLManagedTensorVersioned>)
    return consume<DLManagedTensorVersioned>(capsule);
  if (name == kCapsuleName<DLManagedTensor>) return consume<DLManagedTensor>(capsule);
  throw py::buffer_error("__dlpack__ gave no tensor, or one that has been used");
}

py::capsule export_tensor(const Tensor& tensor, const py::object& owner, bool versioned) {
  return versioned ? produce<DLManagedTensorVersioned>(tensor, owner)
                   : produce<DLManagedTensor>(tensor, owner);
}

}  // namespace ecbatch::python
