// ecbatch._native: buffers in, one call, buffers out. python/ecbatch/_native.pyi has the
// signatures.
#include <pybind11/stl.h>

#include <algorithm>
#include <cstring>
#include <variant>

#include "ciphertexts.hpp"
#include "columns.hpp"
#include "core/curve/domain.hpp"
#include "core/secrecy.hpp"
#include "cpu/cpu.hpp"
#include "cpu/features.hpp"
#include "cuda/cuda.hpp"
#include "enums.hpp"
#include "formats.hpp"
#include "gil.hpp"
#include "gpu_arrays.hpp"
#include "rows.hpp"
#include "runtime/entropy.hpp"
#include "runtime/hashing_rates.hpp"
#include "runtime/memory.hpp"
#include "runtime/partial_sums.hpp"
#include "structures.hpp"
#include "test_build.hpp"

namespace ecbatch::python {
namespace {

// The seed never passes through Python.
SecretBytes draw_seed(Job& job) {
  SecretBytes seed(32);
  draw_entropy(seed.data(), seed.size());
  classify(seed.data(), seed.size());
  job.batch.in[Batch::kSeed] = {
      .data = seed.data(), .width = seed.size(), .present = true, .position = Batch::kSeed};
  return seed;
}

using Operand = std::optional<std::variant<GpuRows, Storage>>;
using Result = std::optional<std::variant<GpuRows, py::array>>;

void set_operands(Job& job, const std::vector<Operand>& operands) {
  if (operands.size() > Batch::kMostOperands) throw py::value_error("too many operands");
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
  if (column.offsets == nullptr || column.offset_step != 1 ||
      target->size() < column.offsets[job.rows]) {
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

const cpu::Backend& host_backend(const std::string& name) {
  const auto found = cpu::backends().find(name);
  if (found == cpu::backends().end()) throw std::invalid_argument("no back end " + name);
  return found->second;
}

py::tuple host_backend_names() {
  py::list names;
  for (const auto& [name, backend] : cpu::backends()) names.append(name);
  return names;
}

OperationNames operations(const std::string& backend) {
  return backend == "cuda" ? cuda::operations() : host_backend(backend).operations();
}

// Returns whether any row is bad; only then is `status` sure to have been written.
bool run(const std::string& backend, int ordinal, const std::string& suite,
         const std::string& operation, const std::vector<Operand>& operands, const Result& out,
         py::array_t<u8, py::array::c_style>& status, const Options& options,
         const std::string& packed_domain, Target target, PartialSums* partials,
         bool statuses_preset, std::uintptr_t good, bool secret, u32 threads, u32 chunk_rows,
         double row_seconds, bool host_may_help, const py::object& progress) {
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
  job.partials = partials;
  job.batch.sums = partials == nullptr ? 0 : partials->rows();
  job.statuses_preset = statuses_preset;
  job.good = at_address(good);
  job.secret = secret;
  job.threads = std::max(threads, 1U);
  job.chunk_rows = chunk_rows;
  job.row_seconds = row_seconds;
  const SecretBytes seed = draw_seed(job);

  WithoutGil no_gil;
  job.poll = no_gil.poll(progress);
  const bool uses_gpu_memory = job.batch.out.on_gpu || job.good != nullptr ||
                               std::ranges::any_of(job.batch.in, &Column::on_gpu);
  if (backend == "cuda") {
    if (host_may_help && !uses_gpu_memory) job.run_on_host = host_backend("cpu").run_row;
    return cuda::run(ordinal, job);
  }
  const cpu::Backend& host = host_backend(backend);
  if (uses_gpu_memory) throw std::invalid_argument("the CPU cannot read the memory of a GPU");
  if (!statuses_preset) std::fill_n(job.batch.out.status, job.rows, 0);
  host.run(job);
  return std::any_of(job.batch.out.status, job.batch.out.status + job.rows, std::identity{});
}

Options make_options(u8 hash, bool vartime, bool affine, bool deterministic, bool low_s, bool der,
                     bool prehash, bool initiator, u8 hid, u8 form, u8 tables, u32 attempt,
                     u32 set_rows) {
  if (hash > u8(HashName::kKeccak256)) throw py::value_error("no such hash");
  if (form > u8(FieldForm::kDoubles)) throw py::value_error("no such form");
  if (tables > u8(TableUse::kNever)) throw py::value_error("no such use of tables");
  return {HashName(hash), vartime, affine,          deterministic,    low_s,   der,     prehash,
          initiator,      hid,     FieldForm(form), TableUse(tables), attempt, set_rows};
}

py::array_t<u8> joined(const PartialSums& partials) {
  py::array_t<u8> all({std::size_t{partials.rows()}, partials.joined_width()});
  partials.join(all.mutable_data());
  return all;
}

void clear_caches() {
  cpu::clear_caches();
  cuda::clear_caches();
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
      py::set_error(py::module_::import("ecbatch").attr("DeviceError"), error.what());
    }
  });

  py::class_<Options>(module, "Options")
      .def(py::init(&make_options), py::kw_only(), "hash"_a, "vartime"_a, "affine"_a,
           "deterministic"_a, "low_s"_a, "der"_a, "prehash"_a, "initiator"_a, "hid"_a, "form"_a,
           "tables"_a, "attempt"_a, "set_rows"_a);

  py::class_<PartialSums>(module, "PartialSums").def(py::init<u32, u32>()).def("joined", joined);

  py::enum_<ciphertext::Layout>(module, "Layout")
      .value("c1c3c2", ciphertext::Layout::kC1C3C2)
      .value("c1c2c3", ciphertext::Layout::kC1C2C3)
      .value("der", ciphertext::Layout::kDer)
      .value("sm9_der", ciphertext::Layout::kSm9Der);

  module.attr("CUDA_BUILD") = ECBATCH_CUDA_BUILD;
  module.attr("COMPILER") = __VERSION__;
  module.attr("BACKENDS") = host_backend_names();
  module.attr("TEST_BUILD") = define_test_hooks != nullptr;
  module.attr("MOST_OPERANDS") = Batch::kMostOperands;
  module.attr("CAUSE_BITS") = kCauseBits;
  module.attr("CORE_BYTES_A_SECOND") = kCoreBytesASecond;
  module.attr("GPU_THREAD_BYTES_A_SECOND") = kGpuThreadBytesASecond;
  module.attr("SHORT_MESSAGE_BYTES") = kShortMessageBytes;
  module.def("operations", operations);
  module.def("run", run, "backend"_a, "ordinal"_a, "suite"_a, "operation"_a, "operands"_a, "out"_a,
             "status"_a.noconvert(), "options"_a, py::kw_only(), "domain"_a, "target"_a.noconvert(),
             "partials"_a = nullptr, "marked"_a, "good"_a, "secret"_a, "threads"_a, "chunk_rows"_a,
             "row_seconds"_a, "host_may_help"_a, "progress"_a);
  module.def("cpu_features", cpu::features_in_use);
  module.def("gpu_count", cuda::device_count, NoGil());
  module.def("gpu_capability", cuda::capability, NoGil());
  module.def("open_gpu", cuda::open, NoGil());
  module.def("clear_caches", clear_caches, NoGil());
  define_enums(module);
  define_formats(module);
  define_gpu_arrays(module);
  define_rows(module);
  module.def("split_ciphertexts", split_ciphertexts);
  module.def("join_ciphertexts", join_ciphertexts);
  module.def("extract_keys", extract_keys);
  module.def("identify_keys", identify_keys);
  module.def("mend_signatures", mend_signatures);
  if (define_test_hooks != nullptr) define_test_hooks(module);
}

}  // namespace ecbatch::python
