mirrored_add_library(mirrored mirrored
  coherence/planner.cpp
  device/backend.cpp
  device/cpu_backend.cpp
  device/device_block.cpp
  device/device_spec.cpp
  device/emulated/emulated_backend.cpp
  device/emulated/emulated_heap.cpp
  device/emulated/emulated_stream.cpp
  device/host_memory.cpp
  device/linear_array.cpp
  device/parallel.cpp
  device/pending_uses.cpp
  device/software_sampler.cpp
  device/stale_memory.cpp
  device/stream.cpp
  runtime/allocation.cpp
  runtime/arguments.cpp
  runtime/block_flags.cpp
  runtime/block_writes.cpp
  runtime/borrowing.cpp
  runtime/context.cpp
  runtime/copying.cpp
  runtime/device.cpp
  runtime/device_memory.cpp
  runtime/distribution.cpp
  runtime/emulator.cpp
  runtime/explicit_layer.cpp
  runtime/host_access.cpp
  runtime/jobs/checks.cpp
  runtime/jobs/chunks.cpp
  runtime/jobs/combining.cpp
  runtime/jobs/execution.cpp
  runtime/jobs/rounds.cpp
  runtime/jobs/schedule.cpp
  runtime/kept_pointers.cpp
  runtime/memory_manager.cpp
  runtime/mirror.cpp
  runtime/open_views.cpp
  runtime/placement.cpp
  runtime/read_ahead.cpp
  runtime/resident.cpp
  runtime/resizing.cpp
  runtime/runtime.cpp
  runtime/snapshot.cpp
  runtime/storage.cpp
  runtime/texture.cpp
  runtime/texture_uses.cpp
  runtime/transfer.cpp
  runtime/views.cpp
  trace/activity.cpp
  trace/summary.cpp
  trace/text.cpp
  trace/timeline.cpp
  trace/tracer.cpp
  trace/waste_finder.cpp
)
target_link_libraries(mirrored PRIVATE OpenMP::OpenMP_CXX)

# CMake 3.25 has no cuda_std_20. -Wformat catches an element proxy passed to printf.
target_compile_features(mirrored PUBLIC cxx_std_20)
target_compile_options(mirrored PUBLIC
  "$<$<COMPILE_LANGUAGE:CXX>:-fopenmp-simd;-Wformat>"
  "$<$<COMPILE_LANGUAGE:CUDA>:-std=c++20;--extended-lambda;--expt-relaxed-constexpr>"
  "$<$<COMPILE_LANGUAGE:CUDA>:-Xcompiler=-fopenmp-simd,-Wformat>")

if(MIRRORED_ENABLE_CUDA)
  target_sources(mirrored PRIVATE
    device/cuda/batch_copier.cpp
    device/cuda/calls.cpp
    device/cuda/copy_kernel.cu
    device/cuda/cuda_array.cpp
    device/cuda/cuda_backend.cpp
    device/cuda/cuda_pool.cpp
    device/cuda/cuda_stamp.cpp
    device/cuda/cuda_stream.cpp
    device/cuda/profiler.cpp)
  # A process must have one CUDA runtime: each copy has its own last error and its own kernels.
  if(BUILD_SHARED_LIBS)
    target_link_libraries(mirrored PUBLIC CUDA::cudart)
  else()
    target_link_libraries(mirrored PUBLIC CUDA::cudart_static)
  endif()
else()
  target_sources(mirrored PRIVATE device/no_cuda.cpp)
endif()
mirrored_join_sources(mirrored)
