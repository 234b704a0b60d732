#include "device_pointers.hpp"

#include <mpi.h>

#ifdef OPEN_MPI
#include <mpi-ext.h>
#endif

namespace mirrored::detail {

#if defined(MPIX_CUDA_AWARE_SUPPORT) || defined(MPIX_GPU_SUPPORT_CUDA)
namespace {

bool isSet(int variable) {
  MPI_T_cvar_handle handle = MPI_T_CVAR_HANDLE_NULL;
  int count = 0;
  if (MPI_T_cvar_handle_alloc(variable, nullptr, &handle, &count) != MPI_SUCCESS) return false;
  int value = 0;  // has room for a bool or an int
  const bool isRead = MPI_T_cvar_read(handle, &value) == MPI_SUCCESS;
  MPI_T_cvar_handle_free(&handle);
  return isRead && value != 0;
}

// The query of Open MPI 4 tells only how it was built, and some builds ship with this switch off.
bool isCudaSwitchedOn() {
  int threadLevel = 0;
  MPI_Query_thread(&threadLevel);
  if (MPI_T_init_thread(threadLevel, &threadLevel) != MPI_SUCCESS) return false;
  int index = 0;
  const bool isOn =
      MPI_T_cvar_get_index("opal_cuda_support", &index) != MPI_SUCCESS || isSet(index);
  MPI_T_finalize();
  return isOn;
}

}  // namespace

bool mpiTakesDevicePointers() {
  if (MPIX_Query_cuda_support() == 0) return false;
  static const bool isOn = isCudaSwitchedOn();
  return isOn;
}
#else
bool mpiTakesDevicePointers() { return false; }
#endif

}  // namespace mirrored::detail
