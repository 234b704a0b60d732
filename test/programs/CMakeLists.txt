# Whole programs: how they link, how they end, and what the samples print.
include_directories(..)

mirrored_compile_for_gpu(exit.cpp)
mirrored_add_program(exit_test exit.cpp)
set(exit_specs ${host_specs})

if(MIRRORED_ENABLE_CUDA)
  list(APPEND exit_specs ${gpu_specs})
  foreach(part mixed_host.cpp mixed_device.cu)
    get_filename_component(name ${part} NAME_WE)
    add_library(${name} OBJECT ${part})
    target_link_libraries(${name} PRIVATE mirrored::mirrored)
    target_compile_options(${name} PRIVATE # so that the linker gets to choose
      $<$<COMPILE_LANGUAGE:CUDA>:-Xcompiler=>-fno-inline)
    mirrored_warn(${name})
  endforeach()
  mirrored_add_program(host_first $<TARGET_OBJECTS:mixed_host> $<TARGET_OBJECTS:mixed_device>)
  mirrored_add_program(device_first $<TARGET_OBJECTS:mixed_device> $<TARGET_OBJECTS:mixed_host>)
  set(mixed_specs emulated:1 emulated:3 emulated:4 ${gpu_specs})
  add_device_tests(mixed.host_first "${mixed_specs}" host_first)
  add_device_tests(mixed.device_first "${mixed_specs}" device_first)
endif()

add_device_tests(exit "${exit_specs}" exit_test)
list(TRANSFORM exit_specs PREPEND exit.)
set_tests_properties(${exit_specs} PROPERTIES FAIL_REGULAR_EXPRESSION ".") # any output

# Adds a test that runs a sample on emulated devices and expects OUTPUT to match.
function(add_sample_test name output)
  add_test(NAME sample.${name} COMMAND ${ARGN})
  set_tests_properties(sample.${name} PROPERTIES
    ENVIRONMENT MIRRORED_DEVICES=emulated:2 PASS_REGULAR_EXPRESSION "${output}")
endfunction()

if(MIRRORED_BUILD_SAMPLES)
  file(WRITE ${CMAKE_CURRENT_BINARY_DIR}/word.txt Wikipedia)
  add_sample_test(quickstart "read y.7. +6 +4096 " quickstart)
  add_sample_test(checksum "^11e60398\n" checksum word.txt)
  add_sample_test(checksum_missing "cannot read missing: No such file" checksum missing)
  add_sample_test(checksum_folder "cannot read .: Is a directory" checksum .)
  add_sample_test(heat "total heat [0-9].*wrote heat.ppm" heat 64 20)
  add_sample_test(heat_bad_size "expected a positive whole number" heat -3)
  add_sample_test(nbody "kinetic energy [0-9]" nbody 200 5)
  add_sample_test(conjugate_gradient "^converged" conjugate_gradient 30)
  add_sample_test(resample " 3072 to the host.*wrote resample.ppm" resample 32 -22.5)
  add_sample_test(resample_bad_angle "expected a number" resample 32 north)
endif()

# A project outside this one finds the installed package.
if(MIRRORED_INSTALL)
  set(options -DCMAKE_CXX_COMPILER=${CMAKE_CXX_COMPILER} -DMIRRORED_ENABLE_MPI=${MIRRORED_ENABLE_MPI}
    "-DCMAKE_EXE_LINKER_FLAGS=${CMAKE_EXE_LINKER_FLAGS}")
  if(MIRRORED_ENABLE_CUDA)
    list(APPEND options -DCMAKE_CUDA_COMPILER=${CMAKE_CUDA_COMPILER})
  endif()
  add_test(NAME package COMMAND ${PROJECT_SOURCE_DIR}/scripts/consume install ${PROJECT_BINARY_DIR} ${options})
endif()
