# Turns on the warnings that the project's own code is free of.
function(mirrored_warn target)
  target_compile_options(${target} PRIVATE
    $<$<COMPILE_LANGUAGE:CXX>:-Wall -Wextra -Wconversion>
    $<$<COMPILE_LANGUAGE:CUDA>:-Xcompiler=-Wall,-Wextra>)
endfunction()

# Has nvcc compile these .cpp files, if CUDA is on, so that their skeletons can run on a GPU.
function(mirrored_compile_for_gpu)
  if(MIRRORED_ENABLE_CUDA)
    set_source_files_properties(${ARGN} PROPERTIES LANGUAGE CUDA)
  endif()
endfunction()

# Adds a program that uses the library.
function(mirrored_add_program target)
  add_executable(${target} ${ARGN})
  target_link_libraries(${target} PRIVATE mirrored::mirrored)
  mirrored_warn(${target})
endfunction()
