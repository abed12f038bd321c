# Makes the sources that compile each suite for each runner, under suites/ in the build folder. They
# are collected in lists, one for each kind of unit: a runner, with or without a prefix.

# Writes the source `file`, in which each of `types` adds its operations to the runner's registry.
function(add_unit kind file runner_header runner header types instance)
  cmake_path(GET file STEM stem)
  set(code "")
  if(instance)
    set(code "template struct ${instance};")
  endif()
  set(count 0)
  foreach(type IN LISTS types)
    string(APPEND code "\n[[maybe_unused]] static const bool has_${stem}_${count} =\n"
                       "    Registry<Runner>::add<${type}>();")
    math(EXPR count "${count} + 1")
  endforeach()
  configure_file(cmake/suite.in suites/${file} @ONLY)
  set_property(GLOBAL APPEND PROPERTY ${kind}_units ${PROJECT_BINARY_DIR}/suites/${file})
endfunction()

# Adds a unit for each runner. The model's are all of one kind.
function(add_units prefix stem header types instance)
  add_unit(${prefix}cpu ${stem}_cpu.cpp cpu/runner.hpp cpu::Runner ${header} "${types}"
           "${instance}")
  if(ECBATCH_CUDA_BUILD)
    add_unit(${prefix}cuda ${stem}.cu cuda/kernels.cuh cuda::Runner ${header} "${types}"
             "${instance}")
  endif()
  if(has_model)
    add_unit(model ${stem}_model.cpp testing/model.hpp cpu::ModelRunner ${header} "${types}"
             "${instance}")
  endif()
endfunction()

# add_suite(name [ALWAYS] [HEADER h [TYPES t...] [INSTANCE t]] [PROBES_HEADER h PROBES t])
#
# ECBATCH_SUITES may leave out a suite that is not ALWAYS. INSTANCE is a template that other
# suites share. PROBES adds the operations that only a test build has.
function(add_suite name)
  cmake_parse_arguments(PARSE_ARGV 1 suite ALWAYS "HEADER;INSTANCE;PROBES_HEADER;PROBES" TYPES)
  set_property(GLOBAL APPEND PROPERTY known_suites ${name})
  if(ECBATCH_SUITES AND NOT suite_ALWAYS AND NOT name IN_LIST ECBATCH_SUITES)
    return()
  endif()

  if(suite_HEADER)
    add_units("" ${name} ${suite_HEADER} "${suite_TYPES}" "${suite_INSTANCE}")
  endif()
  if(suite_PROBES AND ECBATCH_TEST_BUILD)
    add_units(probes_ ${name}_probes ${suite_PROBES_HEADER} "${suite_PROBES}" "")
  endif()
endfunction()

# Sets `out` to the sources of one kind. In a unity build they are bundled, `count` to a source,
# since reading the headers takes a sixth of a suite's time, or a third for the model.
function(get_units out kind count)
  get_property(rest GLOBAL PROPERTY ${kind}_units)
  if(count EQUAL 1 OR NOT CMAKE_UNITY_BUILD)
    set(${out} ${rest} PARENT_SCOPE)
    return()
  endif()
  set(bundles "")
  while(rest)
    list(SUBLIST rest 0 ${count} some)
    list(REMOVE_ITEM rest ${some})
    list(GET some 0 first)
    cmake_path(GET first FILENAME name)
    list(JOIN some "\"\n#include \"" includes)
    file(CONFIGURE OUTPUT bundles/${name} CONTENT "#include \"@includes@\"\n" @ONLY)
    list(APPEND bundles ${PROJECT_BINARY_DIR}/bundles/${name})
  endwhile()
  set(${out} ${bundles} PARENT_SCOPE)
endfunction()

function(check_chosen_suites)
  get_property(known GLOBAL PROPERTY known_suites)
  foreach(name IN LISTS ECBATCH_SUITES)
    if(NOT name IN_LIST known)
      list(JOIN known ", " known)
      message(FATAL_ERROR "ECBATCH_SUITES has ${name}, which is none of ${known}.")
    endif()
  endforeach()
endfunction()
