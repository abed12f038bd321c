// Precomputed tables of public points, kept for each device.
#pragma once

#include <map>
#include <memory>
#include <mutex>
#include <string>

namespace ecbatch {

using TableMemory = std::shared_ptr<void>;

class TableCache {
 public:
  // No lock is held while a table is built. Two threads may both build it, and one copy is kept.
  template <class Build>
  TableMemory get(const std::string& key, Build build) {
    {
      const std::scoped_lock lock(mutex_);
      if (const auto found = tables_.find(key); found != tables_.end()) return found->second;
    }
    const TableMemory table = build();
    const std::scoped_lock lock(mutex_);
    return tables_.emplace(key, table).first->second;
  }

 private:
  std::mutex mutex_;
  std::map<std::string, TableMemory> tables_;
};

// The tables of one call. The pass with no rows fetches them all, so its threads only read here.
class CallTables {
 public:
  explicit CallTables(TableCache& cache) : cache_(cache) {}

  template <class Build>
  void* get(const std::string& key, Build build) {
    auto found = held_.find(key);
    if (found == held_.end()) found = held_.emplace(key, cache_.get(key, build)).first;
    return found->second.get();
  }

 private:
  TableCache& cache_;
  std::map<std::string, TableMemory> held_;
};

}  // namespace ecbatch
