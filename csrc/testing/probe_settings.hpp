// A probe is an operation that only tests and benchmarks run. Those that have settings take them as
// their first operand, which benchmarks/probes.py makes.
#pragma once

#include <stdexcept>

#include "core/op/runner/batch.hpp"

namespace ecbatch {

struct ProbeSettings {
  u32 function;  // which of several the probe computes
  u32 rounds;    // of a chain that measures arithmetic
  bool mixed;    // whether some warps of a chain compute on integers, and the others on doubles

  // Reads a single value of three big-endian words.
  static ProbeSettings of(const Batch& batch) {
    const Cell cell = batch.singles[0];
    if (cell.size != 12) throw std::invalid_argument("a probe's first operand is its settings");
    return {cell.word(0), cell.word(4), cell.word(8) != 0};
  }
};

}  // namespace ecbatch
