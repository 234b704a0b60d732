#pragma once

/// @file
/// The library, without algorithms.hpp and mpi.hpp. Each part also has a header of its own.

#include "mirrored/containers/device_buffer.hpp"
#include "mirrored/containers/grid.hpp"
#include "mirrored/containers/mirrored_span.hpp"
#include "mirrored/containers/texture_array.hpp"
#include "mirrored/containers/vector.hpp"
#include "mirrored/runtime/emulator.hpp"
#include "mirrored/runtime/launch_batch.hpp"
#include "mirrored/runtime/memory_manager.hpp"
#include "mirrored/skeletons/inputs/gathered.hpp"
#include "mirrored/skeletons/inputs/mapped.hpp"
#include "mirrored/skeletons/inputs/randoms.hpp"
#include "mirrored/skeletons/inputs/segments.hpp"
#include "mirrored/skeletons/inputs/window.hpp"
#include "mirrored/skeletons/map.hpp"
#include "mirrored/skeletons/reduce.hpp"
#include "mirrored/skeletons/reduce_grid.hpp"
#include "mirrored/skeletons/reduce_segments.hpp"
#include "mirrored/skeletons/scan.hpp"
#include "mirrored/skeletons/stencil.hpp"
#include "mirrored/version.hpp"
