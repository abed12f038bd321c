// Running a job on the host.
#pragma once

#include "runtime/job.hpp"
#include "runtime/tables.hpp"

namespace ecbatch::cpu {

// A runner on the host, with the operations that were compiled for it.
struct Backend {
  void (*run)(const Job&);
  void (*run_row)(const Job&, Team&, u64 row);  // for Job::run_on_host
  OperationNames (*operations)();
  TableCache* tables;
};

// By name. An ordinary build has only "cpu". It changes only while the library is loaded.
std::map<std::string_view, Backend>& backends();

void clear_caches();

}  // namespace ecbatch::cpu
