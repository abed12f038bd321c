// Running a job on the host.
#pragma once

#include "runtime/job.hpp"

namespace ecbatch::cpu {

void run(const Job& job);

// The same with the GPU's arithmetic, modelled on the host.
void run_model(const Job& job);

void clear_caches();
std::size_t table_bytes();

}  // namespace ecbatch::cpu
