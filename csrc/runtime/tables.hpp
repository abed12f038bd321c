// Precomputed tables, kept for each device. A few are of secrets, so all are wiped when freed.
#pragma once

#include <functional>
#include <list>
#include <map>
#include <memory>
#include <mutex>

#include "core/op/runner/batch.hpp"

namespace ecbatch {

using TableMemory = std::shared_ptr<void>;
using BuildTable = std::function<TableMemory()>;

// Drops the least recently used table to stay within a number of bytes, and of tables. A call that
// is using that one keeps it until it ends.
class TableCache {
 public:
  explicit TableCache(std::size_t most_bytes) : most_bytes_(most_bytes) {}

  // Counts the call's rows towards the table, and gives null until they are worth it.
  TableMemory get(const TableRequest& request, u64 rows, const BuildTable& build);

  void clear();
  std::size_t bytes();

  // For holding across a fork.
  std::mutex& mutex() { return mutex_; }

 private:
  static constexpr std::size_t kMostTables = 256;  // They are searched one by one.

  struct Table {
    std::string key;
    std::size_t bytes;
    TableMemory memory;
  };

  TableMemory find(const std::string& key);
  bool tally(const TableRequest& request, u64 rows);

  std::size_t most_bytes_;
  std::mutex mutex_;
  std::list<Table> tables_;  // the most recent first
  std::size_t bytes_ = 0;
  std::map<std::string, u64> tallies_;  // of the keys that have no table
};

// The tables of one call. The pass with no rows fetches them all, so its threads only read here.
class CallTables {
 public:
  CallTables(TableCache& cache, u64 rows) : cache_(cache), rows_(rows) {}

  void* get(const TableRequest& request, const BuildTable& build);

 private:
  TableCache& cache_;
  u64 rows_;
  std::map<std::string, TableMemory> held_;
};

}  // namespace ecbatch
