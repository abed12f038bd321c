#include "cuda/host_rows.hpp"

#include <algorithm>
#include <bit>

#include "cuda/device.hpp"
#include "runtime/counters.hpp"
#include "runtime/hashing_rates.hpp"

namespace ecbatch::cuda {
namespace {

u64 longest_cell(const Batch& batch, u64 row) {
  u64 longest = 0;
  for (const Column& column : batch.in) longest = std::max(longest, column[row].size);
  return longest;
}

// Ascending.
std::vector<u64> rows_beyond_short(const Batch& batch, RowRange range) {
  const u64 end = range.first + range.count;
  std::vector<u64> rows;
  for (const Column& column : batch.in) {
    if (column.offsets == nullptr && column.width <= kShortMessageBytes) continue;
    for (u64 row = range.first; row < end; ++row) {
      if (column[row].size > kShortMessageBytes) rows.push_back(row);
    }
  }
  std::ranges::sort(rows);
  rows.erase(std::unique(rows.begin(), rows.end()), rows.end());
  return rows;
}

}  // namespace

LongRows long_rows_of(const Job& job, RowRange range) {
  if (job.run_on_host == nullptr) return {};
  std::vector<u64> rows = rows_beyond_short(job.batch, range);
  if (rows.empty()) return {};

  // At index i, of the rows whose longest cell has at most 2^i bytes, and more than half as many.
  std::array<double, 64> core_seconds{};
  u64 longest = 0;
  for (const u64 row : rows) {
    const u64 size = longest_cell(job.batch, row);
    core_seconds.at(std::bit_width(size - 1)) += job.row_seconds + double(size) / kCoreBytesASecond;
    longest = std::max(longest, size);
  }

  // The engines each have a chunk that waits for its longest row.
  const auto gpu_seconds = [](u64 bytes) {
    return double(bytes) / kGpuThreadBytesASecond / (2 * kEngines);
  };
  LongRows best;
  double least = gpu_seconds(longest), on_host = 0;
  for (u64 most = std::bit_ceil(longest) / 2; most >= kShortMessageBytes; most /= 2) {
    on_host += core_seconds.at(std::bit_width(most));
    if (const double both = gpu_seconds(most) + on_host / job.threads; both < least) {
      least = both;
      best.most_on_gpu = most;
      best.core_seconds = on_host;
    }
  }
  std::erase_if(rows, [&](u64 row) { return longest_cell(job.batch, row) <= best.most_on_gpu; });
  best.rows = std::move(rows);
  return best;
}

void HostRows::take(const LongRows& rows) {
  constexpr double kMostSecondsAtOnce = 0.02;
  if (rows.rows.empty()) return;
  rows_on_host += rows.rows.size();
  if (rows.core_seconds <= kMostSecondsAtOnce) {
    for (const u64 row : rows.rows) run(row);
  } else {
    const std::scoped_lock lock(mutex_);
    rest_.insert(rest_.end(), rows.rows.begin(), rows.rows.end());
  }
}

// The longest go first, so that the threads end together.
void HostRows::run_rest() {
  if (rest_.empty()) return;
  std::ranges::sort(rest_, std::greater{}, [&](u64 row) { return longest_cell(job_.batch, row); });
  std::atomic<std::size_t> next = 0;
  team_.run(u32(std::min<std::size_t>(job_.threads, rest_.size())), [&] {
    for (std::size_t i = next++; i < rest_.size(); i = next++) run(rest_[i]);
  });
  rest_.clear();
}

void HostRows::run(u64 row) {
  team_.checkpoint();
  job_.run_on_host(job_, team_, row);
  if (job_.is_counted) team_.count(1);
}

}  // namespace ecbatch::cuda
