#pragma once

namespace mirrored::detail {

/// Whether the MPI library says that it takes device pointers.
bool mpiTakesDevicePointers();

}  // namespace mirrored::detail
