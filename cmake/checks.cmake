# The builds that checks/ runs on; docs/security.md describes them. None is for use with real keys.
function(add_planted_suite)
  add_units(planted_ planted ${PROJECT_SOURCE_DIR}/checks/native/planted_suite.hpp
            "PlantedSuite<Runner>" "")
  get_units(cpu planted_cpu 1)
  get_units(cuda planted_cuda 1)
  target_sources(_native PRIVATE ${cpu} ${cuda})
endfunction()

if(ECBATCH_CHECKS STREQUAL "taint")
  target_compile_definitions(_native PRIVATE ECBATCH_TAINT)
  target_compile_options(_native PRIVATE -gdwarf-4 -g1)  # which every valgrind can read
  target_sources(_native PRIVATE checks/native/memcheck.cpp)
  add_lane_units(probes_ planted ${PROJECT_SOURCE_DIR}/checks/native/planted_lanes.hpp
                 PlantedLoopsOn core/curve/parameters.hpp "Curve<P256Parameters, u64>")
  add_planted_suite()
elseif(ECBATCH_CHECKS STREQUAL "gpu")
  # This only adds units, so the kernels that it measures are those of an ordinary build.
  target_sources(_native PRIVATE checks/native/cycles.cu)
  add_planted_suite()
elseif(ECBATCH_CHECKS STREQUAL "ranges")
  set(sanitizers -fsanitize=address,undefined -fno-sanitize-recover=all)
  target_compile_definitions(_native PRIVATE ECBATCH_RANGES ECBATCH_FOR_TESTS _GLIBCXX_ASSERTIONS)
  target_compile_options(_native PRIVATE ${sanitizers} -O1 -g1)
  target_link_options(_native PRIVATE ${sanitizers})
else()
  message(FATAL_ERROR "ECBATCH_CHECKS must be taint, gpu or ranges, not ${ECBATCH_CHECKS}")
endif()
