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

find_package(Python 3.10 REQUIRED COMPONENTS Interpreter Development.Module)
find_package(pybind11 CONFIG REQUIRED)
find_package(Threads REQUIRED)
include(cmake/cuda.cmake)

Python_add_library(_native MODULE WITH_SOABI)

# Each suite is a source of its own for each runner, so that they compile side by side.
# `instances` is code that instantiates what other suites share.
function(add_suite name suite_header suite instances)
  macro(add_unit file runner_header_ runner_)
    set(runner_header ${runner_header_})
    set(runner ${runner_})
    configure_file(cmake/suite.in suites/${file} @ONLY)
  endmacro()
  set(unit ${CMAKE_CURRENT_BINARY_DIR}/suites/${name})
  add_unit(${name}_cpu.cpp cpu/runner.hpp cpu::Runner)
  target_sources(_native PRIVATE ${unit}_cpu.cpp)
  if(ECBATCH_CUDA_BUILD)
    add_unit(${name}.cu cuda/kernels.cuh cuda::Runner)
    set_property(GLOBAL APPEND PROPERTY cuda_units ${unit}.cu)
  endif()
  add_unit(${name}_model.cpp cpu/runner.hpp cpu::ModelRunner)
  set_property(GLOBAL APPEND PROPERTY model_units ${unit}_model.cpp)
endfunction()

# After the name come the arguments of CurveSuite.
function(add_curve name)
  list(JOIN ARGN ", " arguments)
  add_suite(${name} core/op/weierstrass/suite.hpp "CurveSuite<Runner, ${arguments}>" "")
endfunction()

# An Edwards curve and its Montgomery curve are two suites in one unit.
function(add_edwards_curve name scheme)
  add_suite(${name} core/op/edwards/suite.hpp "edwards::EddsaSuite<Runner, ${scheme}>"
            "[[maybe_unused]] static const bool has_twin_of_${name} =
    Registry<Runner>::add<edwards::XdhSuite<Runner, ${scheme}>>();")
endfunction()

# Neighbours in this list are compiled together, and the slowest come first.
add_curve(any522 AnyParameters<522> Ecdsa Mapping)  # The sizes are those of _domain.py.
add_curve(any384 AnyParameters<384> Ecdsa Mapping)
add_suite(sm9 core/op/sm9/suite.hpp "sm9::Suite<Runner>" "")
add_curve(any192 AnyParameters<192> Ecdsa)
add_curve(sm2 Sm2Parameters Sm2 Mapping Encryption)
add_curve(p256 P256Parameters Ecdsa Mapping)
add_curve(secp256k1 Secp256k1Parameters Ecdsa Mapping Recovery Schnorr)
add_curve(any256 AnyParameters<256> Ecdsa)
add_edwards_curve(ed448 Ed448)
add_edwards_curve(ed25519 Ed25519)
add_suite(hash core/op/hash/suite.hpp "HashSuite<Runner>" "template struct Hashing<Runner>;")
add_suite(probe testing/probe_suite.hpp "ProbeSuite<Runner>" "")

file(GLOB bindings CONFIGURE_DEPENDS src/*.cpp)
target_sources(_native PRIVATE ${bindings} csrc/cpu/cpu.cpp csrc/cpu/features.cpp
                               csrc/runtime/tables.cpp csrc/runtime/team.cpp)
# pybind11's headers take longer to compile than any of these files, so they share one unit.
set_source_files_properties(${bindings} PROPERTIES UNITY_GROUP bindings)
set_target_properties(_native PROPERTIES UNITY_BUILD_MODE GROUP)
if(ECBATCH_CUDA_BUILD)
  target_sources(_native PRIVATE csrc/cuda/array_pool.cpp csrc/cuda/arrays.cpp csrc/cuda/device.cpp
                                 csrc/cuda/pipeline.cpp csrc/cuda/resources.cpp csrc/cuda/runner.cu
                                 csrc/cuda/staging.cpp csrc/cuda/chunk_in_flight.cpp)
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

if(ECBATCH_CHECKS)
  include(cmake/checks.cmake)
endif()

# Reading the headers takes a sixth of a suite's time, or a third for the model. So this replaces
# the sources in the list `units` by fewer, each of which includes `count` of them.
function(bundle units count)
  set(bundles "")
  set(rest ${${units}})
  while(rest)
    list(SUBLIST rest 0 ${count} some)
    list(REMOVE_ITEM rest ${some})
    list(GET some 0 first)
    cmake_path(GET first FILENAME name)
    list(JOIN some "\"\n#include \"" includes)
    file(CONFIGURE OUTPUT bundles/${name} CONTENT "#include \"@includes@\"\n" @ONLY)
    list(APPEND bundles ${CMAKE_CURRENT_BINARY_DIR}/bundles/${name})
  endwhile()
  set(${units} ${bundles} PARENT_SCOPE)
endfunction()

get_property(cuda_units GLOBAL PROPERTY cuda_units)
get_property(model_units GLOBAL PROPERTY model_units)
if(CMAKE_UNITY_BUILD)
  bundle(cuda_units 2)
  bundle(model_units 4)
  target_precompile_headers(_native PRIVATE
                            "$<$<COMPILE_LANGUAGE:CXX>:${PROJECT_SOURCE_DIR}/cmake/standard.hpp>")
endif()
# The linker keeps the first copy of a function that units share. So these come after the CPU's
# units, which are optimized most and checked for constant time.
target_sources(_native PRIVATE ${cuda_units} ${model_units})
# The model is for tests, where a short build counts for more than speed.
set_source_files_properties(${model_units} PROPERTIES COMPILE_OPTIONS -O1
                                                      COMPILE_DEFINITIONS ECBATCH_FOR_TESTS)

install(TARGETS _native DESTINATION ecbatch)
