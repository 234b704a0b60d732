#pragma once

namespace mirrored::detail {

/// Whether the MPI library says that it takes device pointers, and the user has not forbidden them.
bool mpiTakesDevicePointers();

}  // namespace mirrored::detail
