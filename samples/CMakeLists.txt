foreach(sample quickstart checksum heat nbody conjugate_gradient resample)
  mirrored_compile_for_gpu(${sample}.cpp)
  mirrored_add_program(${sample} ${sample}.cpp)
endforeach()

add_subdirectory(interop)
