foreach(sample quickstart checksum heat nbody conjugate_gradient multigrid resample particles
    registration pagerank)
  mirrored_compile_for_gpu(${sample}.cpp)
  mirrored_add_program(${sample} ${sample}.cpp)
endforeach()

add_subdirectory(interop)

if(MIRRORED_ENABLE_MPI)
  mirrored_compile_for_gpu(heat_mpi.cpp)
  mirrored_add_program(heat_mpi heat_mpi.cpp)
  target_link_libraries(heat_mpi PRIVATE mirrored::mpi)
endif()
