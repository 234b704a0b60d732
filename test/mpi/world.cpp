// Starts MPI, and listens to it through its profiling interface.

#include "world.hpp"

#include <dlfcn.h>

#include <optional>

Wire& wire() {
  static Wire state;
  return state;
}

boost::test_tools::assertion_result withSeveralRanks(boost::unit_test::test_unit_id /*unit*/) {
  int ranks = 0;
  MPI_Comm_size(MPI_COMM_WORLD, &ranks);
  return ranks > 1;
}

namespace {

bool isOnRealGpu() {
#ifdef __CUDACC__
  return Context::global().isCuda();
#else
  return false;
#endif
}

struct Running {
  Running() {
    BOOST_CHECK_EXCEPTION(Communicator{MPI_COMM_WORLD}, mirrored::MpiError, says("MPI_Init"));
    MPI_Init(nullptr, nullptr);
    survivor.emplace(10, 1, MPI_COMM_WORLD);
  }
  Running(const Running&) = delete;
  Running& operator=(const Running&) = delete;
  ~Running() { MPI_Finalize(); }

  std::optional<DistributedVector<int>> survivor;  // goes after MPI_Finalize
};

}  // namespace

BOOST_TEST_GLOBAL_FIXTURE(Running);

// NOLINTBEGIN(readability-identifier-naming)
int MPI_Isend(const void* data, int count, MPI_Datatype type, int to, int tag, MPI_Comm comm,
              MPI_Request* request) {
  wire().beforeSend();
  ++wire().messages;
  wire().bytes += static_cast<std::size_t>(count);

  return PMPI_Isend(data, count, type, to, tag, comm, request);
}

int MPI_Waitall(int count, MPI_Request* requests, MPI_Status* statuses) {
  wire().beforeWait();
  return PMPI_Waitall(count, requests, statuses);
}

int MPI_Allreduce(const void* in, void* out, int count, MPI_Datatype type, MPI_Op op,
                  MPI_Comm comm) {
  ++wire().collectives;
  return PMPI_Allreduce(in, out, count, type, op, comm);
}

// An emulated device's memory is one that any MPI library can reach.
extern "C" int MPIX_Query_cuda_support() {
  if (!isOnRealGpu()) return wire().claimsDevicePointers ? 1 : 0;
  return reinterpret_cast<int (*)()>(dlsym(RTLD_NEXT, "MPIX_Query_cuda_support"))();
}

int MPI_T_cvar_read(MPI_T_cvar_handle handle, void* value) {
  if (isOnRealGpu()) return PMPI_T_cvar_read(handle, value);
  *static_cast<bool*>(value) = wire().isCudaSwitchedOn;
  return MPI_SUCCESS;
}
// NOLINTEND(readability-identifier-naming)
