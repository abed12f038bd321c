// The extensions of x86-64 that host code may use. The build assumes none of them, so that one
// wheel runs on any such processor.
#pragma once

// nvcc's host pass gets portable code, like any other processor.
#if defined(__x86_64__) && !defined(__CUDACC__)
#define EC_X86_64 1
#endif

namespace ecbatch {

struct CpuFeatures {
  bool adx = false;  // and BMI2, for mulx
  bool sha = false;  // and SSSE3
  bool avx2 = false;
  bool ifma = false;  // and AVX-512 F, for the lanes
  // The lanes on their portable model, in a build that has it. Only tests and checks ask for it.
  bool ifma_model = false;
};

// Set once, before any job, by cpu::choose_features. Every back end gives the same words.
inline constinit CpuFeatures cpu_features;

}  // namespace ecbatch
