# The units that a test build adds. It changes no other, so the kernels and the CPU's code that the
# tests run are those of an ordinary build.
if(ECBATCH_TEST_BUILD)
  get_units(probes_cpu probes_cpu 6)
  get_units(probes_cuda probes_cuda 6)
  target_sources(_native PRIVATE ${probes_cpu} ${probes_cuda} src/testing/hooks.cpp)
  if(ECBATCH_CUDA_BUILD)
    target_sources(_native PRIVATE csrc/testing/gpu_hooks.cpp)
  else()
    target_sources(_native PRIVATE csrc/testing/gpu_hooks_absent.cpp)
  endif()
endif()

if(has_model)
  get_units(model_units model 8)
  list(APPEND model_units csrc/testing/model.cpp)
  target_sources(_native PRIVATE ${model_units})
  # Without forced inlining, it builds in half the time. At -O1 it would run half as fast.
  set_source_files_properties(${model_units} PROPERTIES COMPILE_DEFINITIONS ECBATCH_FOR_TESTS)
endif()
