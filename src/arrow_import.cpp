#include "arrow_import.hpp"

#include <memory>
#include <system_error>
#include <vector>

#include "arrow_chunk.hpp"

namespace ecbatch::python::arrow {
namespace {

template <class Struct>
Owned<Struct> consume(const py::object& capsule) {
  if (PyCapsule_IsValid(capsule.ptr(), Struct::kCapsule) == 0) {
    throw py::type_error(std::string("expected a capsule named ") + Struct::kCapsule);
  }
  auto& contents = *static_cast<Struct*>(PyCapsule_GetPointer(capsule.ptr(), Struct::kCapsule));
  if (contents.release == nullptr) throw py::value_error("the Arrow capsule has been used");
  return Owned(contents);
}

std::string name_of(const Schema& schema) {
  static constexpr std::pair<std::string_view, const char*> kByPrefix[] = {
      {"+s", "a table or structs; pass one column"},
      {"+r", "run-end encoded values; decode them first"},
      {"+", "nested values"},
      {"b", "bools"},
      {"e", "floats"},
      {"f", "floats"},
      {"g", "floats"},
      {"d:", "decimals"},
      {"t", "dates or times"},
  };
  if (schema.dictionary != nullptr) return name_of(*schema.dictionary);
  if (const auto encoding = encoding_of(schema); encoding && is_integer(encoding->form)) {
    return "integers";
  }
  for (const auto& [prefix, name] : kByPrefix) {
    if (std::string_view(schema.format).starts_with(prefix)) return name;
  }
  return "this Arrow type";
}

Type checked_type(const Schema& schema, Reading reading) {
  const std::optional<Type> type = type_of(schema);
  if (type && (takes_integers(reading) || !is_integer(type->values.form))) return *type;
  throw py::type_error(std::string("expected a column of bytes") +
                       (takes_integers(reading) ? ", integers" : "") + " or strings, not " +
                       name_of(schema));
}

py::tuple borrow(const Chunk& chunk, Owned<Array> array) {
  const Packed packed(chunk.size());
  const Summary summary = [&] {
    const WithoutGil no_gil;
    return chunk.survey(packed.index());
  }();
  auto owned = std::make_unique<Owned<Array>>(std::move(array));
  const py::capsule owner(owned.get(), [](void* p) { delete static_cast<Owned<Array>*>(p); });
  std::ignore = owned.release();
  return packed.finish(chunk.data(), owner, summary);
}

py::tuple read(const Type& type, std::vector<Owned<Array>> arrays, const Decoder& decoder,
               u32 threads) {
  if (arrays.size() == 1) {
    const Chunk chunk(type, arrays[0].value);
    if (chunk.is_ready_for(decoder)) return borrow(chunk, std::move(arrays[0]));
  }
  std::vector<Chunk> chunks;
  chunks.reserve(arrays.size());
  i64 rows = 0;
  for (const Owned<Array>& array : arrays) {
    const u64 size = chunks.emplace_back(type, array.value).size();
    if (__builtin_add_overflow(rows, size, &rows)) throw std::bad_alloc();
  }
  return gather<Chunk>(chunks, rows, decoder, threads);
}

// The producer may need the GIL on other threads. Its own message could quote a key.
template <class Struct>
Owned<Struct> ask(Stream& stream, int (*call)(Stream*, Struct*)) {
  Struct answer{};
  const int error = [&] {
    const WithoutGil no_gil;
    return call(&stream, &answer);
  }();
  if (error != 0)
    throw std::system_error(error, std::generic_category(), "the Arrow stream failed");
  return Owned(answer);
}

}  // namespace

py::tuple import_array(const py::object& schema, const py::object& array, Reading reading,
                       u64 width, u32 threads) {
  const Type type = checked_type(consume<Schema>(schema).value, reading);
  std::vector<Owned<Array>> arrays;
  arrays.push_back(consume<Array>(array));
  return read(type, std::move(arrays), {reading, width}, threads);
}

py::tuple import_stream(const py::object& stream, Reading reading, u64 width, u32 threads) {
  Owned<Stream> source = consume<Stream>(stream);
  const Type type = checked_type(ask(source.value, source.value.schema).value, reading);
  std::vector<Owned<Array>> arrays;
  for (;;) {
    if (PyErr_CheckSignals() != 0) throw py::error_already_set();
    Owned<Array> array = ask(source.value, source.value.next);
    if (array.value.release == nullptr) break;
    if (array.value.length != 0) arrays.push_back(std::move(array));
  }
  return read(type, std::move(arrays), {reading, width}, threads);
}

}  // namespace ecbatch::python::arrow
