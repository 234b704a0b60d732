#pragma once

/// @file
/// The whole library, with the containers over MPI. It needs the target `mirrored::mpi`.

#include "mirrored/mirrored.hpp"
#include "mirrored/mpi/grid.hpp"
#include "mirrored/mpi/vector.hpp"
