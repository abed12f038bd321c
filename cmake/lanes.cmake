# Makes the sources that compile the loops of each curve and hash for the lanes: for AVX-512 IFMA on
# x86-64, and for its portable model in a build that has the models.

function(add_lane_units prefix name header loops curve_header curve)
  set(kinds "")
  if(CMAKE_SYSTEM_PROCESSOR MATCHES "^(x86_64|AMD64)$")
    list(APPEND kinds ifma)
  endif()
  if(has_model)
    list(APPEND kinds ifma_model)
  endif()
  foreach(kind IN LISTS kinds)
    set(vector Avx512)
    set(vector_header core/lanes/x86/avx512.hpp)
    if(kind STREQUAL ifma_model)
      set(vector Model)
      set(vector_header testing/lanes_model.hpp)
    endif()
    set(stem ${name}_${prefix}${kind})
    configure_file(cmake/lanes.in suites/${stem}.cpp @ONLY)
    set_property(GLOBAL APPEND PROPERTY ${prefix}${kind}_units
                 ${PROJECT_BINARY_DIR}/suites/${stem}.cpp)
  endforeach()
endfunction()

# For the suite of that name. `family` is Weierstrass or Edwards.
function(add_lanes name family curve_header curve)
  if(ECBATCH_SUITES AND NOT name IN_LIST ECBATCH_SUITES)
    return()
  endif()
  string(TOLOWER ${family} file)
  add_lane_units("" ${name} core/lanes/${file}.hpp ${family}LoopsOn ${curve_header} "${curve}")
  # SM9 has the field of any256.
  if(ECBATCH_TEST_BUILD AND NOT name STREQUAL sm9)
    add_lane_units(probes_ ${name} testing/lanes_probe.hpp FieldProbeOn ${curve_header} "${curve}")
  endif()
endfunction()

# Call it last. The linker keeps the first copy of a function that units share, so none that was
# compiled for AVX-512 can then take the place of a portable one.
function(link_lanes)
  add_lane_units("" sha256 core/lanes/hashes.hpp HashLoopsOn core/hash/sha2.hpp "Sha2<u32>")
  add_lane_units("" sha512 core/lanes/hashes.hpp HashLoopsOn core/hash/sha2.hpp "Sha2<u64>")
  add_lane_units("" sm3 core/lanes/hashes.hpp HashLoopsOn core/hash/sm3.hpp Sm3)
  add_lane_units("" keccak core/lanes/hashes.hpp HashLoopsOn core/hash/keccak.hpp Keccak256)

  get_units(models ifma_model 5)
  get_units(model_probes probes_ifma_model 9)
  set_source_files_properties(${models} ${model_probes} PROPERTIES
                              COMPILE_DEFINITIONS ECBATCH_FOR_TESTS COMPILE_OPTIONS -O1)

  get_units(loops ifma 2)
  get_units(probes probes_ifma 9)
  set(options -mavx512f -mavx512ifma -fno-tree-vectorize)
  if(CMAKE_CXX_COMPILER_ID STREQUAL GNU)
    # It would keep so large a thing as a point in memory.
    list(APPEND options --param=sra-max-scalarization-size-Ospeed=4096)
    # A core looks ahead by less than two products, so the compiler has to interleave them.
    list(APPEND options -fschedule-insns -fsched-pressure --param=sched-pressure-algorithm=2)
  endif()
  # The assertions and the sanitizers see the same source on the model.
  if(ECBATCH_CHECKS STREQUAL "ranges")
    list(APPEND options -O2 -fno-sanitize=all -UECBATCH_RANGES -UECBATCH_FOR_TESTS)
  endif()
  set_source_files_properties(${loops} ${probes} PROPERTIES
                              COMPILE_OPTIONS "${options}" SKIP_PRECOMPILE_HEADERS ON)
  target_sources(_native PRIVATE ${models} ${model_probes} ${loops} ${probes})
endfunction()
