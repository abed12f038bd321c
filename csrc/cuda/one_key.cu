#include <algorithm>
#include <cstring>

#include "cuda/one_key.hpp"

namespace ecbatch::cuda {
namespace {

bool is_same_key_on_host(const Cell& one, const Cell& other) {
  if (one.step != 1 || one.limbs) return is_same_key(one, other);
  return one.size == other.size && std::memcmp(one.data, other.data, one.size) == 0;
}

EC_INLINE void copy_key(const Cell& key, u8* to) {
  EC_ROLLED for (i64 i = 0; i < i64(key.size); ++i) {
    to[i] = key.limbs ? key.data[i / 4 * key.step + i % 4] : key.byte(i);
  }
}

// Each thread stops at its first other key. The results are in pinned memory, so a block writes
// there at most once.
__global__ void compare_keys_kernel(Column keys, u64 rows, u8* differs, u8* first) {
  const u64 start = blockIdx.x * blockDim.x + threadIdx.x, stride = gridDim.x * blockDim.x;
  if (start == 0) copy_key(keys[0], first);
  u64 row = start;
  while (row < rows && is_same_key(keys[0], keys[row])) row += stride;
  if (__syncthreads_or(row < rows) != 0 && threadIdx.x == 0) *differs = 1;
}

std::vector<u8> only_key_on_gpu(Device& gpu, Team& team, const Job& job) {
  const Column& keys = job.batch.in[0];
  auto buffer = gpu.staging.lend(team);
  u8* const pinned = buffer->pinned.reserve(1 + keys.width);
  pinned[0] = 0;
  cudaStream_t stream = gpu.copies.get();
  compare_keys_kernel<<<8 * gpu.size.multiprocessors, kBlock, 0, stream>>>(keys, job.rows, pinned,
                                                                           pinned + 1);
  check(cudaGetLastError());
  check(cudaStreamSynchronize(stream));
  std::vector<u8> key(pinned + 1, pinned + 1 + (pinned[0] == 0 ? keys.width : 0));
  std::fill_n(pinned, 1 + keys.width, 0);  // so that a call with a secret leaves every buffer zero
  return key;
}

std::vector<u8> only_key_on_host(Team& team, const Job& job) {
  constexpr u64 kSampledRows = 64, kBlockRows = 1 << 15;
  const Column& keys = job.batch.in[0];
  const auto are_same = [&](u64 first, u64 end, u64 stride) {
    for (u64 row = first; row < end; row += stride) {
      if (!is_same_key_on_host(keys[0], keys[row])) return false;
    }
    return true;
  };
  if (!are_same(0, job.rows, job.rows / kSampledRows + 1)) return {};

  std::atomic<u64> next = 0;
  std::atomic<bool> differs = false;
  team.run(u32(std::min<u64>(job.threads, job.rows / kBlockRows + 1)), [&] {
    for (u64 first = 0; !differs && (first = next.fetch_add(kBlockRows)) < job.rows;) {
      team.checkpoint();
      if (!are_same(first, std::min(first + kBlockRows, job.rows), 1)) differs = true;
    }
  });
  if (differs) return {};
  const Cell first = keys[0];
  std::vector<u8> key(first.size);
  copy_key(first, key.data());
  return key;
}

}  // namespace

std::vector<u8> only_key(Device& gpu, Team& team, const Job& job, u32 longest) {
  const Column& keys = job.batch.in[0];
  if ((keys.on_gpu ? keys.width : keys[0].size) > longest) return {};
  return keys.on_gpu ? only_key_on_gpu(gpu, team, job) : only_key_on_host(team, job);
}

Job with_only_key(Job job, std::vector<u8>& key) {
  Column& keys = job.batch.in[0];
  keys = {.data = key.data(),
          .status = keys.status,
          .step = keys.limbs ? 4 : 1,
          .width = key.size(),
          .limbs = keys.limbs,
          .present = true,
          .single = true};
  job.batch.singles[0] = keys[0];
  return job;
}

}  // namespace ecbatch::cuda
