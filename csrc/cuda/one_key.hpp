// A column with the same public key in every row runs as a single value. It then need not be
// counted, looked up or sent to the GPU, and its table is kept for the next call.
#pragma once

#include <vector>

#include "cuda/device.hpp"

namespace ecbatch::cuda {

// The key that all rows of the first operand have, as adjacent bytes or limbs. Empty if two differ,
// or if it has over `longest` bytes.
std::vector<u8> only_key(Device& gpu, Team& team, const Job& job, u32 longest);

// With that key as its first operand. It must outlive the job.
Job with_only_key(Job job, std::vector<u8>& key);

}  // namespace ecbatch::cuda
