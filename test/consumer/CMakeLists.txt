# A user's project. scripts/consume copies it out of the checkout, then builds and runs it.
cmake_minimum_required(VERSION 3.25)
project(app LANGUAGES CXX)

if(url)
  # [fetch]
  include(FetchContent)
  FetchContent_Declare(mirrored GIT_REPOSITORY ${url} GIT_TAG main)
  FetchContent_MakeAvailable(mirrored)
  # [fetch]
  include(no_leaks.cmake)
else()
  # [find]
  find_package(mirrored 0.1 REQUIRED)
  # [find]
endif()

# [link]
if(mirrored_HAS_CUDA)
  enable_language(CUDA)
else()
  set_source_files_properties(device.cu PROPERTIES LANGUAGE CXX)
endif()
add_executable(app main.cpp device.cu)
target_link_libraries(app PRIVATE mirrored::mirrored)
# Without this, nvcc only warns of a function that lacks MIRRORED_FN, and drops the call.
target_compile_options(app PRIVATE $<$<COMPILE_LANGUAGE:CUDA>:--Werror=cross-execution-space-call>)
# [link]

if(MIRRORED_ENABLE_MPI)
  # [mpi]
  add_executable(cluster cluster.cpp)
  target_link_libraries(cluster PRIVATE mirrored::mpi)
  # [mpi]
endif()
