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

  static Operation<R> find(std::string_view suite, std::string_view name) {
    const auto found = suites().find(suite);
    const Operation<R> operation = found == suites().end() ? nullptr : found->second(name);
    if (operation == nullptr) {
      throw std::invalid_argument("no operation " + std::string(name) + " in " +
                                  std::string(suite));
    }
    return operation;
  }

 private:
  static auto& suites() {
    static std::map<std::string_view, Operation<R> (*)(std::string_view)> all;
    return all;
  }
};

}  // namespace ecbatch
