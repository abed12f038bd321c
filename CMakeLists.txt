cmake_minimum_required(VERSION 3.25.2)
project(ecbatch LANGUAGES CXX)

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_CUDA_STANDARD 20)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_CXX_VISIBILITY_PRESET hidden)
set(CMAKE_CUDA_VISIBILITY_PRESET hidden)
set(CMAKE_CUDA_RUNTIME_LIBRARY Static)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
option(CMAKE_UNITY_BUILD "Compile several sources as one unit" ON)
option(ECBATCH_TEST_BUILD "Add what the tests and benchmarks need: see docs/install.md" OFF)
set(ECBATCH_SUITES "" CACHE STRING "The suites to build, between commas. Empty means all")
string(REPLACE "," ";" ECBATCH_SUITES "${ECBATCH_SUITES}")

find_package(Python 3.10 REQUIRED COMPONENTS Interpreter Development.Module)
find_package(pybind11 CONFIG REQUIRED)
find_package(Threads REQUIRED)
include(cmake/cuda.cmake)
include(cmake/suites.cmake)
include(cmake/lanes.cmake)

Python_add_library(_native MODULE WITH_SOABI)

# The taint check runs the GPU's host model, and no probe.
set(has_model OFF)
if(ECBATCH_TEST_BUILD OR ECBATCH_CHECKS STREQUAL "taint")
  set(has_model ON)
endif()

# After the name come the arguments of CurveSuite.
function(add_curve name)
  list(JOIN ARGN ", " arguments)
  add_suite(${name} HEADER core/op/weierstrass/suite.hpp TYPES "CurveSuite<Runner, ${arguments}>"
            PROBES_HEADER testing/weierstrass_probes.hpp PROBES "CurveProbes<Runner, ${arguments}>")
  add_lanes(${name} Weierstrass core/curve/parameters.hpp "Curve<${ARGV1}, u64>")
endfunction()

# An Edwards curve and its Montgomery curve are two suites in one unit.
function(add_edwards_curve name scheme)
  add_suite(${name} HEADER core/op/edwards/suite.hpp
            TYPES "edwards::XdhSuite<Runner, ${scheme}>" "edwards::EddsaSuite<Runner, ${scheme}>"
            PROBES_HEADER testing/xdh_probes.hpp PROBES "edwards::XdhProbes<Runner, ${scheme}>")
  string(REPLACE Ed Parameters parameters ${scheme})
  add_lanes(${name} Edwards core/curve/edwards_parameters.hpp
            "edwards::Curve<edwards::${parameters}, u64>")
endfunction()

# Neighbours in this list are compiled together, and the slowest come first.
add_curve(any522 AnyParameters<522> Ecdsa Mapping)  # Python's domains know these sizes.
add_curve(any384 AnyParameters<384> Ecdsa Mapping)
add_suite(sm9 HEADER core/op/sm9/suite.hpp TYPES "sm9::Suite<Runner>"
          PROBES_HEADER testing/sm9_probes.hpp PROBES "sm9::Probes<Runner>")
add_lanes(sm9 Weierstrass core/curve/sm9_parameters.hpp "sm9::G1<u64>")
add_curve(any192 AnyParameters<192> Ecdsa)
add_curve(sm2 Sm2Parameters Sm2 Mapping Encryption Exchange)
add_curve(p256 P256Parameters Ecdsa Mapping)
add_curve(secp256k1 Secp256k1Parameters Ecdsa Mapping Recovery Schnorr Wallets SilentPayments)
add_curve(any256 AnyParameters<256> Ecdsa)
add_edwards_curve(ed448 Ed448)
add_edwards_curve(ed25519 Ed25519)
add_suite(hash ALWAYS HEADER core/op/hash/suite.hpp TYPES "HashSuite<Runner>"
          INSTANCE "Hashing<Runner>")
add_suite(keys ALWAYS HEADER core/op/keys/suite.hpp INSTANCE "Census<Runner>")
add_suite(probe PROBES_HEADER testing/probe_suite.hpp PROBES "ProbeSuite<Runner>")
check_chosen_suites()

if(ECBATCH_CUDA_BUILD)
  set_property(GLOBAL APPEND PROPERTY cuda_units ${PROJECT_SOURCE_DIR}/csrc/cuda/runner.cu
                                                 ${PROJECT_SOURCE_DIR}/csrc/cuda/one_key.cu)
endif()
get_units(cpu_units cpu 1)
get_units(cuda_units cuda 2)
target_sources(_native PRIVATE ${cpu_units})

file(GLOB bindings CONFIGURE_DEPENDS src/*.cpp)
target_sources(_native PRIVATE ${bindings} csrc/cpu/cpu.cpp csrc/cpu/features.cpp
                               csrc/runtime/batch_verification.cpp csrc/runtime/comb_plan.cpp
                               csrc/runtime/key_sharing.cpp csrc/runtime/tables.cpp
                               csrc/runtime/team.cpp)
# pybind11's headers take longer to compile than any of these files, so they share one unit.
set_source_files_properties(${bindings} PROPERTIES UNITY_GROUP bindings)
set_target_properties(_native PROPERTIES UNITY_BUILD_MODE GROUP)
if(ECBATCH_CUDA_BUILD)
  target_sources(_native PRIVATE csrc/cuda/array_pool.cpp csrc/cuda/arrays.cpp
                                 csrc/cuda/chunk_in_flight.cpp csrc/cuda/device.cpp
                                 csrc/cuda/host_rows.cpp csrc/cuda/pipeline.cpp
                                 csrc/cuda/resources.cpp csrc/cuda/staging.cpp)
  target_include_directories(_native SYSTEM PRIVATE ${CMAKE_CUDA_TOOLKIT_INCLUDE_DIRECTORIES})
  target_compile_options(_native PRIVATE "$<$<COMPILE_LANGUAGE:CUDA>:${ECBATCH_CUDA_OPTIONS}>")
  # Another library in the process may bring its own CUDA runtime.
  target_link_options(_native PRIVATE LINKER:--exclude-libs,ALL)
else()
  target_sources(_native PRIVATE csrc/cuda/absent.cpp)
endif()

target_include_directories(_native PRIVATE csrc)
target_include_directories(_native SYSTEM PRIVATE third_party)
target_link_libraries(_native PRIVATE pybind11::headers Threads::Threads ${CMAKE_DL_LIBS})
# Vectorized copies of words that were just stored one by one stall the CPU.
target_compile_options(_native PRIVATE
                       "$<$<COMPILE_LANGUAGE:CXX>:-O2;-fno-tree-slp-vectorize;-Wall;-Wextra>")
string(REPLACE "," "$<COMMA>" targets_text "${ECBATCH_CUDA_BUILD}")
target_compile_definitions(_native PRIVATE
                           "$<$<COMPILE_LANGUAGE:CXX>:ECBATCH_CUDA_BUILD=\"${targets_text}\">")

if(CMAKE_UNITY_BUILD)
  target_precompile_headers(_native PRIVATE
                            "$<$<COMPILE_LANGUAGE:CXX>:${PROJECT_SOURCE_DIR}/cmake/standard.hpp>")
endif()

# The linker keeps the first copy of a function that units share. So the GPU's units come after the
# CPU's, which are optimized most and checked for constant time, and those for tests come last.
target_sources(_native PRIVATE ${cuda_units})
if(ECBATCH_CHECKS)
  include(cmake/checks.cmake)
endif()
include(cmake/testing.cmake)
link_lanes()

install(TARGETS _native DESTINATION ecbatch)
