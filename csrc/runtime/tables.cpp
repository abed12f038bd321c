#include "runtime/tables.hpp"

#include <algorithm>

namespace ecbatch {

// No lock is held while a table is built or freed. Two threads may both build it, and one is kept.
TableMemory TableCache::get(const TableRequest& request, u64 rows, const BuildTable& build) {
  {
    const std::scoped_lock lock(mutex_);
    if (TableMemory known = find(request.key)) return known;
    if (!tally(request, rows)) return nullptr;
  }
  TableMemory built = build();
  std::list<Table> dropped;
  const std::scoped_lock lock(mutex_);
  if (TableMemory known = find(request.key)) return known;
  tables_.push_front({request.key, request.bytes, built});
  bytes_ += request.bytes;
  while (bytes_ > most_bytes_ || tables_.size() > kMostTables) {
    bytes_ -= tables_.back().bytes;
    dropped.splice(dropped.end(), tables_, std::prev(tables_.end()));
  }
  return built;
}

TableMemory TableCache::find(const std::string& key) {
  const auto found = std::ranges::find(tables_, key, &Table::key);
  if (found == tables_.end()) return nullptr;
  tables_.splice(tables_.begin(), tables_, found);
  return found->memory;
}

// A table is built once doing without it has cost as much as building it does. Its tally then
// starts again, so keys that keep pushing each other out cost about twice what no tables would.
bool TableCache::tally(const TableRequest& request, u64 rows) {
  constexpr std::size_t kMostTallies = 1024;
  if (tallies_.size() >= kMostTallies) tallies_.clear();
  u64& total = tallies_[request.key];
  total += rows;
  if (total < request.worth_rows) return false;
  tallies_.erase(request.key);
  return true;
}

void TableCache::clear() {
  std::list<Table> dropped;
  const std::scoped_lock lock(mutex_);
  dropped.swap(tables_);
  bytes_ = 0;
  tallies_.clear();
}

std::size_t TableCache::bytes() {
  const std::scoped_lock lock(mutex_);
  return bytes_;
}

void* CallTables::get(const TableRequest& request, const BuildTable& build) {
  auto found = held_.find(request.key);
  if (found == held_.end()) {
    found = held_.emplace(request.key, cache_.get(request, rows_, build)).first;
  }
  return found->second.get();
}

}  // namespace ecbatch
