// ecbatch._native: buffers in, one call, buffers out. python/ecbatch/_native.pyi has the
// signatures.
#include <pybind11/stl.h>
#include <sys/random.h>

#include <algorithm>
#include <cstring>
#include <system_error>
#include <variant>

#include "ciphertexts.hpp"
#include "columns.hpp"
#include "core/curve/domain.hpp"
#include "core/secrecy.hpp"
#include "cpu/cpu.hpp"
#include "cpu/features.hpp"
#include "cuda/cuda.hpp"
#include "gil.hpp"
#include "gpu_arrays.hpp"
#include "rows.hpp"
#include "runtime/memory.hpp"

namespace ecbatch::python {
namespace {

// The seed never passes through Python.
SecretBytes draw_seed(Job& job) {
  SecretBytes seed(32);
  if (getentropy(seed.data(), seed.size()) != 0) {
    throw std::system_error(errno, std::generic_category(), "no randomness from the system");
  }
  classify(seed.data(), seed.size());
  job.batch.in[Batch::kSeed] = {
      .data = seed.data(), .width = seed.size(), .present = true, .position = Batch::kSeed};
  return seed;
}

using Operand = std::optional<std::variant<GpuRows, Storage>>;
using Result = std::optional<std::variant<GpuRows, py::array>>;

void set_operands(Job& job, const std::vector<Operand>& operands) {
  for (std::size_t i = 0; i < operands.size(); ++i) {
    const Operand& operand = operands[i];
    if (!operand) continue;
    Column& column = job.batch.in.at(i);
    column = std::visit([](const auto& rows) { return view(rows); }, *operand);
    column.position = u8(i);
    column.status = job.batch.out.status;
    const u64 count = std::visit([](const auto& rows) { return row_count(rows); }, *operand);
    if (count == 1 && column.offsets == nullptr) {
      column.row_step = 0;
      column.single = true;
      if (!column.on_gpu) job.batch.singles.at(i) = column[0];
    } else if (count != job.rows) {
      throw py::value_error("an operand has the wrong number of rows");
    }
  }
}

Column result_column(const Result& out, u64 rows) {
  if (!out) return {};
  if (const auto* there = std::get_if<GpuRows>(&*out); there != nullptr && there->rows == rows) {
    return view(*there);
  }
  const auto* array = std::get_if<py::array>(&*out);
  if (array == nullptr || !array->writeable() || u64(array->shape(0)) != rows) {
    throw py::value_error("the result must be writable, with a row for each status");
  }
  return view({*array, std::nullopt});
}

using Target = std::optional<py::array_t<u8, py::array::c_style>>;

void set_target(Job& job, Target& target) {
  if (!target) return;
  Column& column = job.batch.in[Batch::kRewritten];
  if (column.offsets == nullptr || target->size() < column.offsets[job.rows]) {
    throw py::value_error("a target needs an operand with offsets, and room for all of them");
  }
  column.target = target->mutable_data();
}

std::optional<Domain> unpacked(const std::string& packed) {
  if (packed.empty()) return std::nullopt;
  Domain domain{};
  if (packed.size() != sizeof domain) throw py::value_error("the domain has the wrong size");
  std::memcpy(&domain, packed.data(), sizeof domain);
  return domain;
}

// Returns whether any row is bad; only then is `status` sure to have been written.
bool run(const std::string& backend, int ordinal, const std::string& suite,
         const std::string& operation, const std::vector<Operand>& operands, const Result& out,
         py::array_t<u8, py::array::c_style>& status, const Options& options,
         const std::string& packed_domain, Target target, bool marked, std::uintptr_t good,
         bool secret, u32 threads, u32 chunk_rows, const py::object& progress) {
  Job job;
  job.suite = suite;
  job.operation = operation;
  job.rows = status.size();
  job.batch.options = options;
  const std::optional<Domain> domain = unpacked(packed_domain);
  if (domain) job.batch.domain = &*domain;
  job.batch.out = result_column(out, job.rows);
  job.batch.out.status = status.mutable_data();
  set_operands(job, operands);
  set_target(job, target);
  job.marked = marked;
  job.good = at_address(good);
  job.secret = secret;
  job.threads = std::max(threads, 1U);
  job.chunk_rows = chunk_rows;
  const SecretBytes seed = draw_seed(job);

  WithoutGil no_gil;
  job.poll = no_gil.poll(progress);
  if (backend == "cuda") return cuda::run(ordinal, job);
  if (backend != "cpu" && backend != "_model")
    throw std::invalid_argument("no back end " + backend);
  if (job.batch.out.on_gpu || std::ranges::any_of(job.batch.in, &Column::on_gpu)) {
    throw std::invalid_argument("the CPU cannot read the memory of a GPU");
  }
  if (!marked) std::fill_n(job.batch.out.status, job.rows, 0);
  (backend == "cpu" ? cpu::run : cpu::run_model)(job);
  return std::any_of(job.batch.out.status, job.batch.out.status + job.rows, std::identity{});
}

Options make_options(u8 hash, bool vartime, bool affine, bool deterministic, bool low_s, bool der,
                     bool prehash, bool initiator, u8 hid, u8 form, u8 tables, u32 attempt,
                     u32 function, u32 rounds) {
  if (hash > u8(HashName::kKeccak256)) throw py::value_error("no such hash");
  if (form > u8(FieldForm::kMixed)) throw py::value_error("no such form");
  if (tables > u8(TableUse::kNever)) throw py::value_error("no such use of tables");
  return {HashName(hash), vartime, affine,          deterministic,    low_s,   der,      prehash,
          initiator,      hid,     FieldForm(form), TableUse(tables), attempt, function, rounds};
}

void clear_caches() {
  cpu::clear_caches();
  cuda::clear_caches();
}

// Each buffer as an address and a size.
auto held_buffers(int ordinal) {
  const cuda::Held held = cuda::held(ordinal);
  std::map<std::string, std::vector<std::pair<std::uintptr_t, std::size_t>>> buffers;
  for (const auto& [kind, spans] : {std::pair{"workspaces", &held.workspaces},
                                    {"pinned", &held.pinned},
                                    {"arrays", &held.arrays}}) {
    auto& list = buffers[kind];
    for (const auto span : *spans)
      list.emplace_back(reinterpret_cast<std::uintptr_t>(span.data()), span.size());
  }
  return buffers;
}

std::map<std::string, std::size_t> held_bytes(int ordinal) {
  const cuda::Held held = cuda::held(ordinal);
  const auto total = [](const auto& spans) {
    std::size_t bytes = 0;
    for (const auto span : spans) bytes += span.size();
    return bytes;
  };
  return {{"gpu", total(held.workspaces) + total(held.arrays) + held.table_bytes},
          {"pinned", total(held.pinned)},
          {"tables", held.table_bytes}};
}

}  // namespace

PYBIND11_MODULE(_native, module) {
  using py::literals::operator""_a;
  using NoGil = py::call_guard<WithoutGil>;

  cpu::choose_features();

  py::register_local_exception_translator([](std::exception_ptr thrown) {
    try {
      if (thrown) std::rethrow_exception(thrown);
    } catch (const DeviceError& error) {
      py::set_error(py::module_::import("ecbatch._errors").attr("DeviceError"), error.what());
    }
  });

  py::class_<Options>(module, "Options")
      .def(py::init(&make_options), py::kw_only(), "hash"_a, "vartime"_a, "affine"_a,
           "deterministic"_a, "low_s"_a, "der"_a, "prehash"_a, "initiator"_a, "hid"_a, "form"_a,
           "tables"_a, "attempt"_a, "function"_a, "rounds"_a);

  py::enum_<ciphertext::Layout>(module, "Layout")
      .value("c1c3c2", ciphertext::Layout::kC1C3C2)
      .value("c1c2c3", ciphertext::Layout::kC1C2C3)
      .value("der", ciphertext::Layout::kDer)
      .value("sm9_der", ciphertext::Layout::kSm9Der);

  module.attr("CUDA_BUILD") = ECBATCH_CUDA_BUILD;
  module.attr("COMPILER") = __VERSION__;
  module.def("run", run, "backend"_a, "ordinal"_a, "suite"_a, "operation"_a, "operands"_a, "out"_a,
             "status"_a.noconvert(), "options"_a, py::kw_only(), "domain"_a, "target"_a.noconvert(),
             "marked"_a, "good"_a, "secret"_a, "threads"_a, "chunk_rows"_a, "progress"_a);
  module.def("cpu_features", cpu::features_in_use);
  module.def("gpu_count", cuda::device_count, NoGil());
  module.def("open_gpu", cuda::open, NoGil());
  module.def("clear_caches", clear_caches, NoGil());
  module.def("held_bytes", held_bytes, NoGil());
  module.def("held_buffers", held_buffers, NoGil());
  module.def("cap_shared_memory", cuda::cap_shared_memory, NoGil());
  module.def("cpu_table_bytes", cpu::table_bytes);
  define_gpu_arrays(module);
  define_rows(module);
  module.def("split_ciphertexts", split_ciphertexts);
  module.def("join_ciphertexts", join_ciphertexts);
}

}  // namespace ecbatch::python
