option(MIRRORED_TEST_ON_GPU "Compile the suite with nvcc, and run it on the GPU too" OFF)
find_path(MIRRORED_BOOST_INCLUDE_DIR boost/test/included/unit_test.hpp)
if(NOT MIRRORED_BOOST_INCLUDE_DIR)
  message(FATAL_ERROR "The tests need Boost's headers: install libboost-dev, or pass -DMIRRORED_BUILD_TESTS=OFF")
endif()

set(host_specs cpu emulated:1 emulated:3 emulated:4)
set(gpu_specs cuda cuda:0,0,0 cuda:0,0,0,0)

# Adds the test NAME.SPEC for each spec. Without a GPU, those that need one show as skipped.
function(add_device_tests name specs)
  foreach(spec IN LISTS specs)
    add_test(NAME ${name}.${spec} COMMAND ${ARGN})
    set_tests_properties(${name}.${spec} PROPERTIES SKIP_RETURN_CODE 77
      ENVIRONMENT "MIRRORED_DEVICES=${spec};OMP_WAIT_POLICY=passive") # tests share the cores
  endforeach()
endfunction()

add_library(test_support OBJECT main.cpp support.cpp)
target_include_directories(test_support PUBLIC .)
target_include_directories(test_support SYSTEM PUBLIC ${MIRRORED_BOOST_INCLUDE_DIR})
target_link_libraries(test_support PUBLIC mirrored::mirrored)
mirrored_warn(test_support)

# The layers below the public interface.
mirrored_add_program(units units/calls_test.cpp units/coherence_test.cpp units/devices_test.cpp)
target_include_directories(units PRIVATE ../src)
target_link_libraries(units PRIVATE test_support)
add_test(NAME units COMMAND units)

# The public interface, on every kind of device.
set(skeleton_tests element_sizes grid map memory programs reduce reproducible sampler samples scan
  stencil)
set(container_tests access allocator buffer distribution slice_view span texture threads
  transfers vector)
foreach(tests skeleton_tests container_tests)
  list(TRANSFORM ${tests} REPLACE .+ suite/\\0_test.cpp)
endforeach()
mirrored_add_program(suite ${skeleton_tests} ${container_tests})
target_include_directories(suite PRIVATE ../samples)
target_link_libraries(suite PRIVATE test_support)
add_device_tests(suite "${host_specs}" suite)
set(large --run_test=reductions/sizesAre64Bit:buffers/aBufferCanExceed4GiB)
add_device_tests(large cpu suite ${large})
if(MIRRORED_TEST_ON_GPU)
  mirrored_compile_for_gpu(${skeleton_tests})
  add_device_tests(suite "${gpu_specs}" suite)
  add_device_tests(large "${gpu_specs}" suite ${large})
endif()

if(MIRRORED_ENABLE_CUDA)
  mirrored_compile_for_gpu(support.cpp)
  mirrored_add_program(native gpu/streams_test.cu gpu/memory_test.cu gpu/texture_test.cu)
  target_link_libraries(native PRIVATE test_support)
  add_device_tests(native "${gpu_specs}" native)
endif()

add_subdirectory(misuse)
add_subdirectory(programs)
