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

mirrored_compile_for_gpu(fork.cpp)
mirrored_add_program(fork_test fork.cpp)
set(fork_specs cpu emulated:3)
if(MIRRORED_ENABLE_CUDA)
  list(APPEND fork_specs cuda)
endif()
add_device_tests(fork "${fork_specs}" ${CMAKE_COMMAND} -E env OMP_NUM_THREADS=4 $<TARGET_FILE:fork_test>)

# Regrouping is what fast math adds, and only an optimiser does it. Sanitizers get in its way.
if(NOT CMAKE_EXE_LINKER_FLAGS MATCHES sanitize)
  add_test_program(fast_math ../suite/reproducible_test.cpp)
  target_compile_options(fast_math PRIVATE -O3 -ffast-math)
  add_device_tests(fast_math emulated:1 fast_math --run_test=*/anySplitGivesTheSameBits)
endif()

# Adds a test that runs PROGRAM on emulated devices, and expects its exit code and its output.
function(add_output_test name status output program)
  add_test(NAME ${name} COMMAND ${CMAKE_COMMAND} -DSTATUS=${status} "-DOUTPUT=${output}"
    "-DCOMMAND=$<TARGET_FILE:${program}>;${ARGN}" -P ${CMAKE_CURRENT_SOURCE_DIR}/expect_output.cmake)
  set_tests_properties(${name} PROPERTIES ENVIRONMENT MIRRORED_DEVICES=emulated:2)
endfunction()

if(NOT BUILD_SHARED_LIBS)
  add_library(plugin_code OBJECT plugin.cpp)
  set_target_properties(plugin_code PROPERTIES POSITION_INDEPENDENT_CODE ON)
  target_link_libraries(plugin_code PUBLIC mirrored::mirrored)
  mirrored_warn(plugin_code)
  foreach(plugin first_plugin second_plugin)
    add_library(${plugin} MODULE)
    target_link_libraries(${plugin} PRIVATE plugin_code)
  endforeach()
  add_executable(plugin_host plugin_host.cpp)
  target_link_libraries(plugin_host PRIVATE ${CMAKE_DL_LIBS})
  mirrored_warn(plugin_host)
  add_output_test(plugins 1 "different contexts.*two copies of the library.*BUILD_SHARED_LIBS=ON"
    plugin_host $<TARGET_FILE:first_plugin> $<TARGET_FILE:second_plugin>)
endif()

if(MIRRORED_BUILD_SAMPLES)
  file(WRITE ${CMAKE_CURRENT_BINARY_DIR}/word.txt Wikipedia)
  add_output_test(sample.quickstart 0 "read y.7. +6 +4096 " quickstart)
  add_output_test(sample.checksum 0 "^11e60398\n" checksum word.txt)
  add_output_test(sample.checksum_missing 1 "cannot read missing: No such file" checksum missing)
  add_output_test(sample.checksum_folder 1 "cannot read .: Is a directory" checksum .)
  add_output_test(sample.heat 0 "total heat [0-9].*wrote heat.ppm" heat 64 20)
  add_output_test(sample.heat_bad_size 1 "expected a positive whole number" heat -3)
  add_output_test(sample.nbody 0 "kinetic energy [0-9]" nbody 200 5)
  add_output_test(sample.conjugate_gradient 0 "(^|\n)converged" conjugate_gradient 30)
  add_output_test(sample.multigrid 0 "relative residual [0-9.]+e-0[5-9] after 8" multigrid 63 8)
  add_output_test(sample.multigrid_bad_side 1 "the side must be" multigrid 64)
  add_output_test(sample.resample 0 " 3072 to the host.*wrote resample.ppm" resample 32 -22.5)
  add_output_test(sample.resample_bad_angle 1 "expected a number" resample 32 north)
  add_output_test(sample.particles 0 "^1540 particles; mass on the grid 1[0-9][0-9][0-9]\\." particles 8 4)
  add_output_test(sample.particles_bad_side 1 "the side must be" particles 3)
  add_output_test(sample.registration 0 "found: turns 0.1.*wrote registration_after.ppm" registration 16)
  file(WRITE ${CMAKE_CURRENT_BINARY_DIR}/links.csv "from,to\n7,90000000000\n5,90000000000\n")
  file(WRITE ${CMAKE_CURRENT_BINARY_DIR}/bad_links.csv "1,2\n3\n")
  add_output_test(sample.pagerank 0 "top 90000000000 0.5744680851\ntop 5 0.2127659574\ntop 7 "
    pagerank links.csv)
  add_output_test(sample.pagerank_bad_line 1 "cannot read bad_links.csv: line 2" pagerank bad_links.csv)
  add_output_test(sample.pagerank_folder 1 "cannot read .: Is a directory" pagerank .)
endif()

# glibc 2.28 lacks a name for an advice that the library gives.
add_test(NAME old_glibc COMMAND ${CMAKE_CXX_COMPILER} -std=c++20 -fsyntax-only
  -include ${CMAKE_CURRENT_SOURCE_DIR}/old_glibc.hpp -I${PROJECT_SOURCE_DIR}/include
  -I${PROJECT_SOURCE_DIR}/src ${PROJECT_SOURCE_DIR}/src/device/host_memory.cpp)

if(MIRRORED_ENABLE_CUDA AND CMAKE_CUDA_ARCHITECTURES MATCHES "^[0-9]" AND NOT CMAKE_CUDA_FLAGS_RELEASE MATCHES syntax-only)
  # The library's own kernels need no compiling by the driver, on these GPUs among others.
  add_test(NAME architectures COMMAND ${CMAKE_COMMAND} -DLIBRARY=$<TARGET_FILE:mirrored>
    -P ${CMAKE_CURRENT_SOURCE_DIR}/architectures.cmake)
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
