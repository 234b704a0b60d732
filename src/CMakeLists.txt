mirrored_add_library(mirrored mirrored
  algorithms/algorithm_call.cpp
  algorithms/bin_pairs.cpp
  algorithms/bin_tables.cpp
  algorithms/binning.cpp
  algorithms/cuts.cpp
  algorithms/delivery.cpp
  algorithms/expansion.cpp
  algorithms/key_survey.cpp
  algorithms/records.cpp
  algorithms/runs.cpp
  algorithms/searching.cpp
  algorithms/selection.cpp
  algorithms/sorter.cpp
  algorithms/sorting.cpp
  algorithms/tiling.cpp
  coherence/directory.cpp
  coherence/planner.cpp
  device/backend.cpp
  device/batch/batcher.cpp
  device/batch/command_list.cpp
  device/batch/graph_cache.cpp
  device/batch/rhythm.cpp
  device/cpu_backend.cpp
  device/device_block.cpp
  device/devices.cpp
  device/environment.cpp
  device/link_probe.cpp
  device/emulated/emulated_backend.cpp
  device/emulated/emulated_graph.cpp
  device/emulated/emulated_heap.cpp
  device/emulated/emulated_stream.cpp
  device/host_memory.cpp
  device/linear_array.cpp
  device/parallel.cpp
  device/pending_uses.cpp
  device/software_sampler.cpp
  device/stale_memory.cpp
  device/stream.cpp
  runtime/arena.cpp
  runtime/arguments.cpp
  runtime/context.cpp
  runtime/device.cpp
  runtime/evictable.cpp
  runtime/distribution.cpp
  runtime/emulator.cpp
  runtime/jobs/awaited.cpp
  runtime/jobs/checks.cpp
  runtime/jobs/collector.cpp
  runtime/jobs/combiner.cpp
  runtime/jobs/executor.cpp
  runtime/jobs/host_fallback.cpp
  runtime/jobs/launch_plan.cpp
  runtime/jobs/recomputation.cpp
  runtime/jobs/round.cpp
  runtime/jobs/run_job.cpp
  runtime/jobs/scheduler.cpp
  runtime/jobs/sweep.cpp
  runtime/launch_batch.cpp
  runtime/mirror/allocation.cpp
  runtime/mirror/block_flags.cpp
  runtime/mirror/block_writes.cpp
  runtime/mirror/capacity.cpp
  runtime/mirror/device_access.cpp
  runtime/mirror/device_copies.cpp
  runtime/mirror/device_shift.cpp
  runtime/mirror/host_access.cpp
  runtime/mirror/host_copy.cpp
  runtime/mirror/memo.cpp
  runtime/mirror/mirror.cpp
  runtime/mirror/mirror_copies.cpp
  runtime/mirror/observer.cpp
  runtime/mirror/open_views.cpp
  runtime/mirror/open_write.cpp
  runtime/mirror/read_ahead.cpp
  runtime/mirror/reservation.cpp
  runtime/mirror/snapshot.cpp
  runtime/mirror/turns.cpp
  runtime/partition.cpp
  runtime/patterns/box.cpp
  runtime/patterns/gather.cpp
  runtime/patterns/ghosts.cpp
  runtime/patterns/integers.cpp
  runtime/patterns/nesting.cpp
  runtime/patterns/packing.cpp
  runtime/patterns/plain.cpp
  runtime/patterns/region.cpp
  runtime/patterns/segment_windows.cpp
  runtime/patterns/segments.cpp
  runtime/patterns/window_axis.cpp
  runtime/patterns/window_rows.cpp
  runtime/resident/device_memory.cpp
  runtime/resident/memory_manager.cpp
  runtime/resident/resident.cpp
  runtime/resident/texture.cpp
  runtime/resident/texture_uses.cpp
  runtime/runtime.cpp
  runtime/sample.cpp
  runtime/storage/copying.cpp
  runtime/storage/drafts.cpp
  runtime/storage/element_access.cpp
  runtime/storage/explicit_layer.cpp
  runtime/storage/resizing.cpp
  runtime/storage/shifting.cpp
  runtime/storage/storage.cpp
  runtime/storage/user_memory.cpp
  runtime/storage/views.cpp
  runtime/transfer.cpp
  runtime/verifier.cpp
  trace/activity.cpp
  trace/batch_summary.cpp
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
    device/cuda/cuda_context.cpp
    device/cuda/cuda_graph.cpp
    device/cuda/cuda_pool.cpp
    device/cuda/cuda_stamp.cpp
    device/cuda/cuda_stream.cpp
    device/cuda/driver.cpp
    device/cuda/kernel_launch.cpp
    device/cuda/profiler.cpp
    device/cuda/shift_kernel.cu)
  # The library's own kernels are tiny, and a driver older than the toolkit cannot compile them for
  # a GPU that they lack code for. So they get every major architecture, beside any that are listed.
  if(CMAKE_CUDA_ARCHITECTURES MATCHES "^[0-9]")
    target_compile_options(mirrored PRIVATE
      "$<$<COMPILE_LANGUAGE:CUDA>:-arch=all-major;-Wno-deprecated-gpu-targets>")
  endif()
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
