mirrored_add_program(bench
  main.cpp harness.cpp report.cpp cpu.cpp host.cpp processes.cpp
  gpu.cu buffers.cu calls.cu elements.cu growth.cu kernels.cu sweep.cu textures.cu transfers.cu)
target_include_directories(bench PRIVATE ../samples)
target_link_libraries(bench PRIVATE OpenMP::OpenMP_CXX)
target_compile_definitions(bench PRIVATE BENCH_SOURCE_DIR="${CMAKE_CURRENT_SOURCE_DIR}"
  BENCH_CXX="${CMAKE_CXX_COMPILER}" BENCH_NVCC="${CMAKE_CUDA_COMPILER}")

# The whole programs, which bench starts afresh for each run.
mirrored_add_program(cold cold/main.cpp cold/with_mirrored.cu cold/with_thrust.cu)
target_include_directories(cold PRIVATE ../samples)
add_dependencies(bench cold)

# g++ 12 takes an empty member in CUB's scan for an uninitialised one.
target_compile_options(bench PRIVATE $<$<COMPILE_LANGUAGE:CUDA>:-Xcompiler=-Wno-maybe-uninitialized>)

if(MIRRORED_ENABLE_MPI)
  mirrored_add_program(bench_mpi mpi/main.cu gpu.cu harness.cpp report.cpp)
  target_include_directories(bench_mpi PRIVATE . ../samples)
  target_link_libraries(bench_mpi PRIVATE mirrored::mpi)
endif()
