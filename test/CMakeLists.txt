option(MIRRORED_TEST_ON_GPU "Compile the suite with nvcc, and run it on the GPU too" OFF)
set(MIRRORED_BRIEF_TEST_FLAGS "" CACHE STRING "C++ flags for tests that take longer to compile than to run")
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
    # Processes that share a GPU each take twenty times as long.
    if(spec MATCHES "^cuda" AND NOT name MATCHES "^fake")
      set_tests_properties(${name}.${spec} PROPERTIES RESOURCE_LOCK gpu)
    endif()
  endforeach()
endfunction()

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
  set_tests_properties(${name}.${spec} PROPERTIES TIMEOUT 900)
endfunction()

add_library(test_main OBJECT main.cpp)
target_include_directories(test_main PUBLIC .)
target_include_directories(test_main SYSTEM PUBLIC ${MIRRORED_BOOST_INCLUDE_DIR})
target_link_libraries(test_main PUBLIC mirrored::mirrored)
mirrored_warn(test_main)

# Adds tests, or their helpers, that several programs link.
function(add_test_objects name)
  add_library(${name} OBJECT ${ARGN})
  target_link_libraries(${name} PRIVATE test_main)
  mirrored_warn(${name})
  mirrored_join_sources(${name})
endfunction()

add_test_objects(test_support support.cpp)
mirrored_compile_for_gpu(support.cpp)
# Boost.Test itself is not under test, and is slow to optimise.
set_source_files_properties(main.cpp PROPERTIES COMPILE_OPTIONS "-O0;-fno-sanitize=all")
# Many tests spend their time in these kernels, and nvcc does not optimise host code unasked.
set_source_files_properties(support.cpp PROPERTIES COMPILE_OPTIONS $<$<COMPILE_LANGUAGE:CUDA>:-Xcompiler=-O2>)

# What tests learn of launch batches from the library's inside.
add_test_objects(test_batches batched.cpp)
target_include_directories(test_batches PRIVATE ../src)

function(add_test_program name)
  mirrored_add_program(${name} ${ARGN})
  target_link_libraries(${name} PRIVATE test_main test_support)
endfunction()

# The layers below the public interface.
add_test_program(units units/batcher_test.cpp units/calls_test.cpp units/coherence_test.cpp
  units/command_list_test.cpp units/devices_test.cpp units/edge_list_test.cpp units/lists_test.cpp
  units/plans_test.cpp)
target_include_directories(units PRIVATE ../samples ../src)
add_test(NAME units COMMAND units)

# The public interface, on every kind of device.
set(skeleton_tests absurd batch element_sizes element_types grid manual map memory numbers reduce
  reproducible sampler samples scan select stencil verify)
set(input_tests box bytes computed gather inputs_manual segments window)
set(algorithm_tests algorithm_bytes algorithms_large algorithms_manual by_index by_key
  element_algorithms memory_limit repeated_calls search sort whole_programs)
set(container_tests access allocator buffer distribution from_device reentry references shifting
  slice_view small_steps span texture transfers vector)
foreach(tests skeleton_tests input_tests algorithm_tests container_tests)
  list(TRANSFORM ${tests} REPLACE .+ suite/\\0_test.cpp)
endforeach()
set(specs ${host_specs})
if(MIRRORED_TEST_ON_GPU)
  mirrored_compile_for_gpu(${skeleton_tests} ${input_tests} ${algorithm_tests}
    suite/eigen_test.cpp model/model_test.cpp model/own_kernels.cpp)
  list(APPEND specs ${gpu_specs})
endif()
add_test_objects(container_tests ${container_tests})
add_test_objects(input_tests ${input_tests})
add_test_objects(algorithm_tests ${algorithm_tests})
add_test_program(suite ${skeleton_tests})
target_link_libraries(suite PRIVATE algorithm_tests container_tests input_tests test_batches)
foreach(target algorithm_tests input_tests suite)
  target_include_directories(${target} PRIVATE ../samples)
endforeach()
target_include_directories(suite PRIVATE ../src)
find_package(Eigen3 QUIET NO_MODULE)
if(TARGET Eigen3::Eigen AND Eigen3_VERSION VERSION_GREATER_EQUAL 3.4)
  add_test_objects(eigen_tests suite/eigen_test.cpp)
  target_link_libraries(eigen_tests PRIVATE Eigen3::Eigen)
  target_link_libraries(suite PRIVATE eigen_tests)
else()
  message(STATUS "Eigen 3.4 was not found, so its vectors are not tested as elements")
endif()
add_test_objects(model_tests model/model_test.cpp)
target_sources(model_tests INTERFACE $<TARGET_OBJECTS:test_batches>)
add_test_program(model model/own_kernels.cpp)
target_link_libraries(model PRIVATE model_tests)
add_test_program(threads threads/batch_threads_test.cpp threads/threads_test.cpp)
target_link_libraries(threads PRIVATE test_batches)
foreach(program suite model threads)
  add_device_tests(${program} "${specs}" ${program})
endforeach()
# Right programs raise no alarm.
set(verified_specs emulated:3)
if(MIRRORED_TEST_ON_GPU)
  list(APPEND verified_specs cuda:0,0,0)
endif()
add_device_tests(verified "${verified_specs}" ${CMAKE_COMMAND} -E env MIRRORED_VERIFY=1
  $<TARGET_FILE:suite> --run_test=!verifying)

list(FILTER specs EXCLUDE REGEX emulated)
add_device_tests(large "${specs}" suite
  --run_test=reductions/sizesAre64Bit:selections/countsAre64Bit:buffers/aBufferCanExceed4GiB:past31Bits)

add_test_program(faults faults/batch_faults_test.cpp faults/captures_test.cpp faults/emulator_test.cpp
  faults/faults_test.cpp)
target_link_libraries(faults PRIVATE test_batches)
add_test(NAME faults COMMAND faults)

add_test_program(diagnostics diagnostics/batch_trace_test.cpp diagnostics/stale_test.cpp
  diagnostics/summary_test.cpp diagnostics/timeline_test.cpp)
target_link_libraries(diagnostics PRIVATE test_batches)
add_device_tests(diagnostics emulated:1 diagnostics)

foreach(target container_tests diagnostics model_tests threads units)
  target_compile_options(${target} PRIVATE "$<$<COMPILE_LANGUAGE:CXX>:${MIRRORED_BRIEF_TEST_FLAGS}>")
endforeach()

if(MIRRORED_ENABLE_CUDA)
  add_library(nvtx_listener MODULE diagnostics/nvtx_listener.cpp)
  target_include_directories(nvtx_listener SYSTEM PRIVATE ${CUDAToolkit_INCLUDE_DIRS})
  mirrored_warn(nvtx_listener)
  add_dependencies(diagnostics nvtx_listener)
  target_compile_definitions(diagnostics PRIVATE NVTX_LISTENER="$<TARGET_FILE:nvtx_listener>")
  add_device_tests(diagnostics cuda diagnostics)

  add_test_program(native
    gpu/batch_test.cu gpu/faults_test.cu gpu/from_device_test.cu gpu/manual_test.cu gpu/memory_test.cu
    gpu/process_test.cu gpu/streams_test.cu gpu/texture_test.cu)
  target_include_directories(native PRIVATE ../src)
  if(MIRRORED_ENABLE_MPI)
    target_compile_definitions(native PRIVATE WITH_MPI)
    target_link_libraries(native PRIVATE mirrored::mpi)
  endif()
  if(BUILD_SHARED_LIBS)
    # --wrap does not reach into a shared library. There the wrappers take CUDA's own names.
    target_compile_definitions(native PRIVATE SHARED_CUDART)
  else()
    target_link_options(native PRIVATE LINKER:--wrap=cudaHostAlloc,--wrap=cudaHostRegister)
  endif()
  add_device_tests(native "${gpu_specs}" native)
  add_device_tests(full cuda native --run_test=realFaults/aFullGpuEvictsStreamsAndRecovers)
  set_tests_properties(full.cuda PROPERTIES RUN_SERIAL ON)
endif()

if(MIRRORED_ENABLE_MPI)
  add_subdirectory(mpi)
endif()
# The fake takes the place of a static library's runtime, and cannot run what nvcc has compiled.
if(MIRRORED_ENABLE_CUDA AND NOT MIRRORED_TEST_ON_GPU AND NOT BUILD_SHARED_LIBS)
  add_subdirectory(fake_cuda)
endif()
add_subdirectory(misuse)
add_subdirectory(programs)
