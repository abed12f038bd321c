// The operations that were compiled for a runner. CMakeLists.txt lists the suites.
#pragma once

#include <map>
#include <string_view>

#include "runtime/job.hpp"

namespace ecbatch {

template <class R>
class Registry {
 public:
  // Adds Suite::operations() to those that Suite::kName already has. It gives true, so that a
  // static initializer can call it.
  template <class Suite>
  static bool add() {
    OperationTable<R>& table = suites()[Suite::kName];
    for (const NamedOperation<R>& entry : Suite::operations()) table.push_back(entry);
    return true;
  }

  static const NamedOperation<R>& find(std::string_view suite, std::string_view name) {
    if (const auto found = suites().find(suite); found != suites().end()) {
      for (const NamedOperation<R>& entry : found->second) {
        if (entry.name == name) return entry;
      }
    }
    throw std::invalid_argument("no operation " + std::string(name) + " in " + std::string(suite));
  }

  static OperationNames names() {
    OperationNames all;
    for (const auto& [suite, table] : suites()) {
      for (const NamedOperation<R>& entry : table) all[suite].push_back(entry.name);
    }
    return all;
  }

 private:
  // Never destroyed: a daemon thread may still be in a call when the process exits.
  static auto& suites() {
    static auto& all = *new std::map<std::string_view, OperationTable<R>>;
    return all;
  }
};

}  // namespace ecbatch
