set(sources containers_test.cpp errors_test.cpp halo_plan_test.cpp large_test.cpp
  skeletons_test.cpp stencils_test.cpp world.cpp)
if(MIRRORED_TEST_ON_GPU)
  mirrored_compile_for_gpu(${sources})
endif()
add_test_program(mpi_suite ${sources})
target_include_directories(mpi_suite PRIVATE ${PROJECT_SOURCE_DIR}/src)
target_compile_options(mpi_suite PRIVATE "$<$<COMPILE_LANGUAGE:CXX>:${MIRRORED_BRIEF_TEST_FLAGS}>")
target_link_libraries(mpi_suite PRIVATE mirrored::mpi ${CMAKE_DL_LIBS})

# Open MPI is told that ranks may outnumber the cores, and that root may start them.
# It keeps memory until exit, which would count as leaked.
set(mpi_environment OMP_NUM_THREADS=1 LSAN_OPTIONS=detect_leaks=0
  OMPI_ALLOW_RUN_AS_ROOT=1 OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1 OMPI_MCA_mpi_yield_when_idle=1
  OMPI_MCA_rmaps_base_oversubscribe=1 OMPI_MCA_hwloc_base_binding_policy=none
  PRTE_MCA_rmaps_default_mapping_policy=:oversubscribe)

# Adds the test NAME.SPEC. One that hangs fails.
function(add_mpi_test name spec)
  add_device_tests(${name} ${spec} ${ARGN})
  set_property(TEST ${name}.${spec} APPEND PROPERTY ENVIRONMENT ${mpi_environment})
  set_tests_properties(${name}.${spec} PROPERTIES TIMEOUT 300)
endfunction()

set(start ${MPIEXEC_EXECUTABLE} ${MPIEXEC_NUMPROC_FLAG})
set(runs 1/emulated:1 2/cpu 2/emulated:3 3/emulated:1)
set(large_spec cpu)
set(heat_spec emulated:1)
if(MIRRORED_TEST_ON_GPU)
  list(APPEND runs 1/cuda 2/cuda:0,0,0 4/cuda)
  set(large_spec cuda)
  set(heat_spec cuda)
endif()
foreach(run IN LISTS runs)
  cmake_path(GET run PARENT_PATH ranks)
  cmake_path(GET run FILENAME spec)
  add_mpi_test(mpi.${ranks} ${spec} ${start} ${ranks} $<TARGET_FILE:mpi_suite>)
endforeach()
include(CheckCXXSymbolExists)
set(CMAKE_REQUIRED_LIBRARIES MPI::MPI_CXX)
check_cxx_symbol_exists(OPEN_MPI mpi.h MIRRORED_HAS_OPEN_MPI)
if(MIRRORED_HAS_OPEN_MPI)
  add_mpi_test(mpi.switched_off emulated:1 ${start} 1 $<TARGET_FILE:mpi_suite>
    --run_test=*/anMpiWithCudaSwitchedOffGetsNoDevicePointers)
endif()
add_mpi_test(large.mpi.2 ${large_spec} ${start} 2 $<TARGET_FILE:mpi_suite> --run_test=pastTwoGiB)

if(MIRRORED_BUILD_SAMPLES)
  add_mpi_test(sample.heat_mpi ${heat_spec} ${CMAKE_COMMAND} -DMPIEXEC=${MPIEXEC_EXECUTABLE}
    -DPROGRAM=$<TARGET_FILE:heat_mpi> -P ${CMAKE_CURRENT_SOURCE_DIR}/same_total.cmake)
endif()
