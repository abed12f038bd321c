// ECBATCH_CPU_FEATURES against a regular expression. A byte from 0x80 on stands for a word.
#include "cpu/features.cpp"  // NOLINT(bugprone-suspicious-include): a target is one unit

#include <regex.h>

#include "../harness.hpp"

namespace ecbatch::fuzz {
namespace {

bool is_valid(const std::string& list) {
  static const regex_t pattern = [] {
#ifdef EC_X86_64
    const char* text = "^(none|(adx|sha|avx2|ifma(_model)?)(,(adx|sha|avx2|ifma(_model)?))*)?$";
#else
    const char* text = "^(none|ifma_model(,ifma_model)*)?$";
#endif
    regex_t compiled;
    REQUIRE(regcomp(&compiled, text, REG_EXTENDED | REG_NOSUB) == 0);
    return compiled;
  }();
  return regexec(&pattern, list.c_str(), 0, nullptr, 0) == 0;
}

// Unlike setenv, putenv keeps no copy of each value, which would fill the memory of a long run.
// NOLINTBEGIN(concurrency-mt-unsafe): one thread
bool choose(const std::string& list) {
  std::string entry = "ECBATCH_CPU_FEATURES=" + list;
  REQUIRE(putenv(entry.data()) == 0);
  bool accepted = true;
  try {
    cpu::choose_features();
  } catch (const std::invalid_argument&) {
    accepted = false;
  }
  unsetenv("ECBATCH_CPU_FEATURES");
  return accepted;
}
// NOLINTEND(concurrency-mt-unsafe)

}  // namespace

bool check(Input input) {
  constexpr const char* kWords[] = {"adx",   "sha", "avx2", "none",  ",adx",  ",sha",
                                    ",avx2", ",",   "ifma", ",ifma", "_model"};
  std::string list;
  for (const u8 byte : input) {
    if (byte == 0) break;
    list += byte < 0x80 ? std::string(1, char(byte)) : kWords[byte % std::size(kWords)];
  }
  const bool accepted = choose(list);
  REQUIRE(accepted == is_valid(list));
  if (!accepted) return false;

  const auto has = [&](const char* name) { return (list + ",").find(name) != std::string::npos; };
  const CpuFeatures expected = list.empty() ? cpu::detect()
                                            : CpuFeatures{has("adx"), has("sha"), has("avx2"),
                                                          has("ifma,"), has("ifma_model")};
  REQUIRE(cpu_features.adx == expected.adx && cpu_features.sha == expected.sha &&
          cpu_features.avx2 == expected.avx2 && cpu_features.ifma == expected.ifma &&
          cpu_features.ifma_model == expected.ifma_model);
  return true;
}

}  // namespace ecbatch::fuzz
