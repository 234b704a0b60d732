# The real CUDA back end on a fake runtime with two cards. The fake's objects define CUDA's calls,
# so the linker takes nothing from the real runtime. If it reports them as defined twice, the back
# end makes a call that the fake lacks.
add_library(fake_cuda OBJECT arrays.cpp clock.cpp contexts.cpp copy_kernels.cpp graphs.cpp
  kernels.cpp memory.cpp skeletons.cpp streams.cpp)
target_include_directories(fake_cuda PUBLIC . PRIVATE ${PROJECT_SOURCE_DIR}/src)
target_link_libraries(fake_cuda PUBLIC mirrored::mirrored)
mirrored_warn(fake_cuda)
mirrored_join_sources(fake_cuda)

# skeletons.cpp stands in front of the library's entry points for jobs and algorithms, and
# clock.cpp in front of the steady clock.
file(STRINGS entry_points.hpp entry_points REGEX "^#define")
list(TRANSFORM entry_points REPLACE ".*\"(.*)\"" "LINKER:--wrap=\\1")
target_link_options(fake_cuda INTERFACE ${entry_points})

# Adds a test program that runs on the fake. In this folder, support.cpp is not compiled by nvcc.
add_test_objects(fake_support ../support.cpp)
function(add_fake_program name)
  mirrored_add_program(${name} ${ARGN})
  target_link_libraries(${name} PRIVATE fake_cuda fake_support test_main)
  target_compile_options(${name} PRIVATE ${MIRRORED_BRIEF_TEST_FLAGS})
endfunction()

add_fake_program(fake_rules batch_test.cpp rounding_test.cpp rules_test.cpp)
target_include_directories(fake_rules PRIVATE ${PROJECT_SOURCE_DIR}/src)
add_device_tests(fake.rules cuda:0,1 fake_rules)
add_device_tests(fake.newer_driver cuda:0,1 ${CMAKE_COMMAND} -E env FAKE_CUDA_DRIVER=12030
  $<TARGET_FILE:fake_rules> --run_test=batchRules)

# The case that is left out counts the transfers of a skeleton that runs on the host.
add_fake_program(fake_suite own_kernels.cpp)
target_link_libraries(fake_suite PRIVATE container_tests model_tests)
add_device_tests(fake.suite "cuda:1;cuda:0,1,0" fake_suite --run_test=!textures/theHostCanSample*)

foreach(program exit fork)
  mirrored_add_program(fake_${program} ../programs/${program}.cpp)
  target_include_directories(fake_${program} PRIVATE ..)
  target_link_libraries(fake_${program} PRIVATE fake_cuda)
  add_device_tests(fake.${program} cuda:0,1 fake_${program})
  set_tests_properties(fake.${program}.cuda:0,1 PROPERTIES FAIL_REGULAR_EXPRESSION ".") # any output
endforeach()

if(MIRRORED_ENABLE_MPI)
  add_fake_program(fake_mpi mpi_test.cpp ../mpi/world.cpp)
  target_link_libraries(fake_mpi PRIVATE mirrored::mpi ${CMAKE_DL_LIBS})
  add_mpi_test(fake.mpi.2 auto ${MPIEXEC_EXECUTABLE} ${MPIEXEC_NUMPROC_FLAG} 2 $<TARGET_FILE:fake_mpi>)
endif()
