# Finds nvcc, chooses the architectures and enables CUDA. Sets ECBATCH_CUDA_BUILD to a description
# of what is built, or leaves it empty for a build without CUDA.
set(ECBATCH_CUDA_BUILD "")
string(TOLOWER "$ENV{ECBATCH_CUDA}" wanted)
if(wanted MATCHES "^(off|0|false|no)$" OR NOT CMAKE_SYSTEM_NAME STREQUAL "Linux")
  return()
endif()

execute_process(COMMAND "${Python_EXECUTABLE}" "${CMAKE_CURRENT_LIST_DIR}/toolkit.py"
                        ${CMAKE_CUDA_COMPILER}
                OUTPUT_VARIABLE nvcc COMMAND_ERROR_IS_FATAL ANY)
# CMake reads $CUDACXX itself, and so keeps the flags that follow the path.
if(NOT CMAKE_CUDA_COMPILER AND "$ENV{CUDACXX}" STREQUAL "")
  set(CMAKE_CUDA_COMPILER "${nvcc}" CACHE FILEPATH "The CUDA compiler")
endif()

# The toolkit from PyPI has its libraries in lib, and its nvcc looks for them in lib64. Others
# find theirs under targets, and conda's lib has a libstdc++ that must not replace the compiler's.
cmake_path(GET nvcc PARENT_PATH nvcc_folder)
if(EXISTS "${nvcc_folder}/../lib/libcudart_static.a" AND NOT EXISTS "${nvcc_folder}/../targets")
  string(APPEND CMAKE_CUDA_FLAGS " -L\"${nvcc_folder}/../lib\"")
endif()

if(NOT "$ENV{CUDAARCHS}" STREQUAL "")
  set(CMAKE_CUDA_ARCHITECTURES "$ENV{CUDAARCHS}")
elseif(ECBATCH_CARDS)  # those of a release wheel, in place of this machine's
  set(cards ${ECBATCH_CARDS})
  set(CMAKE_CUDA_ARCHITECTURES 75-virtual)
else()
  execute_process(COMMAND nvidia-smi --query-gpu=compute_cap --format=csv,noheader
                  OUTPUT_VARIABLE cards RESULT_VARIABLE failed ERROR_QUIET)
  string(REGEX MATCHALL "[0-9]+\\.[0-9]" cards "${cards}")
  list(TRANSFORM cards REPLACE "\\." "")
  list(REMOVE_DUPLICATES cards)
  list(FILTER cards INCLUDE REGEX "^(75|[89][0-9]|[0-9][0-9][0-9])$")
  if(failed OR NOT cards)
    set(cards 80 90)  # The first also runs on sm_86 and sm_89.
  endif()
  set(CMAKE_CUDA_ARCHITECTURES 75-virtual)
endif()

enable_language(CUDA)

set(ECBATCH_CUDA_OPTIONS --extended-lambda --expt-relaxed-constexpr)
# This is for the host's side of a unit, which does little but queue kernels.
set(CMAKE_CUDA_FLAGS_RELEASE "-O1 -DNDEBUG")
if(DEFINED cards)
  # Machine code is assembled from the PTX for sm_75, so the slow compiler stage runs once. A card
  # that is newer than this nvcc has the driver compile that PTX.
  execute_process(COMMAND "${nvcc}" --list-gpu-code OUTPUT_VARIABLE known)
  set(targets "")
  foreach(card IN LISTS cards)
    if(known MATCHES "sm_${card}\n")
      list(APPEND targets "sm_${card}")
    elseif(ECBATCH_CARDS)
      message(FATAL_ERROR "ECBATCH_CARDS has ${card}, and nvcc ${CMAKE_CUDA_COMPILER_VERSION} does "
                          "not know sm_${card}.")
    endif()
  endforeach()
  list(APPEND targets compute_75)
  list(JOIN targets "," targets)
  set(CMAKE_CUDA_ARCHITECTURES OFF)
  list(APPEND ECBATCH_CUDA_OPTIONS "--generate-code=arch=compute_75,code=[${targets}]")
else()
  list(JOIN CMAKE_CUDA_ARCHITECTURES "," targets)
endif()
set(ECBATCH_CUDA_BUILD "CUDA ${CMAKE_CUDA_COMPILER_VERSION} for ${targets}")
