#include "cpu/cpu.hpp"

#include "cpu/backend.hpp"

namespace ecbatch::cpu {

// Never destroyed, as the caches are not.
std::map<std::string_view, Backend>& backends() {
  static auto& all = *new std::map<std::string_view, Backend>;
  return all;
}

void clear_caches() {
  for (const auto& [name, backend] : backends()) backend.tables->clear();
}

[[maybe_unused]] static const bool has_cpu = add_backend<Runner>("cpu");

}  // namespace ecbatch::cpu
