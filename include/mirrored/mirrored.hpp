#pragma once

/// @file
/// The whole library. Each part also has a header of its own.

#include "mirrored/containers/grid.hpp"
#include "mirrored/containers/vector.hpp"
#include "mirrored/skeletons/map.hpp"
#include "mirrored/skeletons/reduce.hpp"
#include "mirrored/skeletons/reduce_grid.hpp"
#include "mirrored/skeletons/scan.hpp"
#include "mirrored/skeletons/stencil.hpp"
