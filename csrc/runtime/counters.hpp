// What all calls have done so far of the work that changes no result. The tests read these.
#pragma once

#include <atomic>

#include "core/base.hpp"

namespace ecbatch {

inline std::atomic<u64> combs_built = 0;
inline std::atomic<u64> rows_settled_in_sets = 0;  // of batch verifications
inline std::atomic<u64> rows_on_host = 0;          // in calls on a GPU

}  // namespace ecbatch
