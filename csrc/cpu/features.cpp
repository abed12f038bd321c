#include "cpu/features.hpp"

#include <algorithm>
#include <array>
#include <cstdlib>
#include <stdexcept>
#include <string_view>

#include "core/features.hpp"

#ifdef EC_X86_64
#include <cpuid.h>
#endif

namespace ecbatch::cpu {
namespace {

struct Feature {
  std::string_view name;
  bool CpuFeatures::* flag;
};

#ifdef EC_X86_64

constexpr std::array kFeatures{Feature{"adx", &CpuFeatures::adx}, Feature{"sha", &CpuFeatures::sha},
                               Feature{"avx2", &CpuFeatures::avx2},
                               Feature{"ifma", &CpuFeatures::ifma},
                               Feature{"ifma_model", &CpuFeatures::ifma_model}};

CpuFeatures detect() {
  unsigned eax = 0, ebx = 0, ecx = 0, edx = 0;
  if (__get_cpuid_count(7, 0, &eax, &ebx, &ecx, &edx) == 0) return {};
  // The built-in also asks whether the operating system saves the wide registers, but not every
  // compiler's knows ADX and SHA.
  return {.adx = (ebx & bit_ADX) != 0 && (ebx & bit_BMI2) != 0,
          .sha = (ebx & bit_SHA) != 0 && __builtin_cpu_supports("ssse3") != 0,
          .avx2 = __builtin_cpu_supports("avx2") != 0,
          .ifma = (ebx & bit_AVX512IFMA) != 0 && __builtin_cpu_supports("avx512f") != 0};
}

#else

constexpr std::array kFeatures{Feature{"ifma_model", &CpuFeatures::ifma_model}};

CpuFeatures detect() { return {}; }

#endif

const Feature& named(std::string_view name) {
  std::string known;
  for (const Feature& feature : kFeatures) {
    if (feature.name == name) return feature;
    known.append(feature.name).append(", ");
  }
  throw std::invalid_argument("ECBATCH_CPU_FEATURES: unknown feature '" + std::string(name) +
                              "'; the choices are " + known + "or none by itself");
}

CpuFeatures parse(std::string_view list) {
  CpuFeatures features;
  if (list == "none") return features;
  for (std::size_t start = 0; start <= list.size();) {
    const std::size_t end = std::min(list.find(',', start), list.size());
    features.*named(list.substr(start, end - start)).flag = true;
    start = end + 1;
  }
  return features;
}

}  // namespace

void choose_features() {
  // NOLINTNEXTLINE(concurrency-mt-unsafe): Python changes the environment only under the GIL.
  const char* list = std::getenv("ECBATCH_CPU_FEATURES");
  cpu_features = list != nullptr && *list != 0 ? parse(list) : detect();
}

std::vector<std::string> features_in_use() {
  std::vector<std::string> names;
  for (const Feature& feature : kFeatures) {
    if (cpu_features.*feature.flag) names.emplace_back(feature.name);
  }
  return names;
}

}  // namespace ecbatch::cpu
