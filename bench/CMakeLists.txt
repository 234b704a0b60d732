option(MIRRORED_ONLY_CHECK_BENCHMARKS "Compile the benchmarks for their diagnostics, and make no program" OFF)
if(NOT TARGET CUDA::cusparse)
  message(WARNING "The CUDA Toolkit lacks cuSPARSE, so the benchmarks are not built")
  return()
endif()

set(bench_sources harness.cpp report.cpp cpu.cpp everyday.cpp footprint.cpp host.cpp processes.cpp
  gpu.cu batches.cu buffers.cu calls.cu elements.cu growth.cu indexed.cu kernels.cu keyed.cu
  samples.cu selection.cu solver.cu sorting.cu sparse.cu streams.cu structs.cu sweep.cu
  textures.cu transfers.cu windows.cu)
# The whole programs, which bench starts afresh for each run.
set(cold_sources cold/with_mirrored.cu cold/with_thrust.cu)
include_directories(. ../samples)

if(MIRRORED_ONLY_CHECK_BENCHMARKS)
  if(MIRRORED_ENABLE_MPI)
    list(APPEND bench_sources mpi/main.cu)
  endif()
  add_library(bench OBJECT main.cpp ${bench_sources} ${cold_sources})
  target_link_libraries(bench PRIVATE mirrored::mirrored $<TARGET_NAME_IF_EXISTS:mirrored::mpi>)
  target_compile_options(bench PRIVATE $<$<COMPILE_LANGUAGE:CUDA>:-Xcompiler=>-fsyntax-only)
  mirrored_warn(bench)
  mirrored_join_sources(bench)
  target_sources(bench PRIVATE cold/main.cpp)
else()
  mirrored_add_program(bench main.cpp ${bench_sources})
  mirrored_add_program(cold cold/main.cpp ${cold_sources})
  target_link_libraries(bench PRIVATE CUDA::cusparse)
  add_dependencies(bench cold)
  if(MIRRORED_ENABLE_MPI)
    mirrored_add_program(bench_mpi mpi/main.cu gpu.cu harness.cpp report.cpp)
    target_link_libraries(bench_mpi PRIVATE mirrored::mpi)
  endif()
endif()

target_link_libraries(bench PRIVATE OpenMP::OpenMP_CXX)
target_compile_definitions(bench PRIVATE BENCH_SOURCE_DIR="${CMAKE_CURRENT_SOURCE_DIR}"
  BENCH_CXX="${CMAKE_CXX_COMPILER}" BENCH_NVCC="${CMAKE_CUDA_COMPILER}")
# g++ 12 takes an empty member in CUB's scan for an uninitialised one.
target_compile_options(bench PRIVATE $<$<COMPILE_LANGUAGE:CUDA>:-Xcompiler=-Wno-maybe-uninitialized>)
