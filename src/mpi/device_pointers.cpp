#include "device_pointers.hpp"

#include "device/environment.hpp"
#include "link.hpp"

#ifdef OPEN_MPI
#include <mpi-ext.h>
#endif

namespace mirrored::detail {

#if defined(MPIX_CUDA_AWARE_SUPPORT) || defined(MPIX_GPU_SUPPORT_CUDA)
namespace {

// The query of Open MPI 4 tells only how it was built, and some builds ship with this switch off.
bool isCudaSwitchedOn() {
  int threadLevel = 0;
  MPI_Query_thread(&threadLevel);
  checkMpi(MPI_T_init_thread(threadLevel, &threadLevel), "MPI_T_init_thread");
  bool isOn = true;
  int index = 0;
  int count = 0;
  MPI_T_cvar_handle handle = MPI_T_CVAR_HANDLE_NULL;
  if (MPI_T_cvar_get_index("opal_cuda_support", &index) == MPI_SUCCESS &&
      MPI_T_cvar_handle_alloc(index, nullptr, &handle, &count) == MPI_SUCCESS) {
    int value = 0;  // has room for a bool or an int
    isOn = MPI_T_cvar_read(handle, &value) == MPI_SUCCESS && value != 0;
    MPI_T_cvar_handle_free(&handle);
  }
  MPI_T_finalize();
  return isOn;
}

}  // namespace

bool mpiTakesDevicePointers() {
  if (environment("MIRRORED_STAGE_HALOS", "0") != "0" || MPIX_Query_cuda_support() == 0)
    return false;
  static const bool isOn = isCudaSwitchedOn();
  return isOn;
}
#else
bool mpiTakesDevicePointers() { return false; }
#endif

}  // namespace mirrored::detail
