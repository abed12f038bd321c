// The operations that were compiled for a runner. CMakeLists.txt lists the suites.
#pragma once

#include <map>
#include <string_view>

#include "runtime/job.hpp"

namespace ecbatch {

template <class R>
class Registry {
 public:
  template <class Suite>
  static bool add() {
    return suites().emplace(Suite::kName, Suite::find).second;
  }

  static Operation<R> find(const Job& job) {
    const auto suite = suites().find(job.suite);
    const Operation<R> operation = suite == suites().end() ? nullptr : suite->second(job.operation);
    if (operation == nullptr) {
      throw std::invalid_argument("no operation " + job.operation + " in " + job.suite);
    }
    return operation;
  }

 private:
  static auto& suites() {
    static std::map<std::string, Operation<R> (*)(std::string_view)> all;
    return all;
  }
};

}  // namespace ecbatch
