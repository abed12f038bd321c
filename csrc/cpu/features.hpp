// Choosing the processor's extensions at run time.
#pragma once

#include <string>
#include <vector>

namespace ecbatch::cpu {

// Sets cpu_features to what the processor reports, or to what ECBATCH_CPU_FEATURES lists: names
// with commas between them, or "none". That list is for tests, and is obeyed without asking the
// processor, because valgrind runs instructions that its cpuid denies. Throws std::invalid_argument
// for an unknown name.
void choose_features();

std::vector<std::string> features_in_use();

}  // namespace ecbatch::cpu
