#include "own_comm.hpp"

#include <atomic>

#include "mirrored/device/message.hpp"

namespace mirrored {

namespace detail {
namespace {

std::atomic<int> knownRankOnNode = -1;

bool mpiRuns() {
  int initialized = 0;
  int finalized = 0;
  MPI_Initialized(&initialized);
  MPI_Finalized(&finalized);
  return initialized != 0 && finalized == 0;
}

void checkUsable(const char* operation, MPI_Comm comm) {
  checkMpiRuns(operation);
  if (comm == MPI_COMM_NULL) refuse(operation, "the communicator is MPI_COMM_NULL");
  int isInter = 0;
  checkMpi(MPI_Comm_test_inter(comm, &isInter), "MPI_Comm_test_inter");
  if (isInter != 0) refuse(operation, "an inter-communicator cannot share a container");
}

int ownCommKey() {
  const auto forget = [](MPI_Comm, int, void* comm, void*) {
    delete static_cast<std::shared_ptr<OwnComm>*>(comm);
    return MPI_SUCCESS;
  };
  int key = 0;
  checkMpi(MPI_Comm_create_keyval(MPI_COMM_NULL_COPY_FN, forget, &key, nullptr),
           "MPI_Comm_create_keyval");
  return key;
}

}  // namespace

void checkMpi(int code, const char* call) {
  if (code == MPI_SUCCESS) return;
  char text[MPI_MAX_ERROR_STRING] = {};
  int length = 0;
  MPI_Error_string(code, text, &length);
  throw MpiError(message(call, text));
}

void checkMpiRuns(const char* operation) {
  if (!mpiRuns())
    throw MpiError(message(operation, "it must come between MPI_Init and MPI_Finalize"));
}

std::shared_ptr<OwnComm> OwnComm::of(MPI_Comm user) {
  checkUsable("Communicator", user);
  static const int key = ownCommKey();
  std::shared_ptr<OwnComm>* kept = nullptr;
  int found = 0;
  checkMpi(MPI_Comm_get_attr(user, key, static_cast<void*>(&kept), &found), "MPI_Comm_get_attr");
  if (found != 0) return *kept;
  auto made = std::make_unique<std::shared_ptr<OwnComm>>(std::make_shared<OwnComm>(user));
  checkMpi(MPI_Comm_set_attr(user, key, made.get()), "MPI_Comm_set_attr");
  return *made.release();
}

OwnComm::OwnComm(MPI_Comm user) {
  checkMpi(MPI_Comm_dup(user, &handle), "MPI_Comm_dup");
  MPI_Comm_set_errhandler(handle, MPI_ERRORS_RETURN);
  MPI_Comm_rank(handle, &rank);
  MPI_Comm_size(handle, &size);
  int unknown = -1;
  knownRankOnNode.compare_exchange_strong(unknown, rankOnNode(handle));
}

OwnComm::~OwnComm() {
  if (mpiRuns()) MPI_Comm_free(&handle);
}

int firstRankOnNode() { return knownRankOnNode; }

}  // namespace detail

int rankOnNode(MPI_Comm comm) {
  detail::checkUsable("rankOnNode", comm);
  MPI_Comm node = MPI_COMM_NULL;
  detail::checkMpi(MPI_Comm_split_type(comm, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &node),
                   "MPI_Comm_split_type");
  int rank = 0;
  MPI_Comm_rank(node, &rank);
  MPI_Comm_free(&node);
  return rank;
}

}  // namespace mirrored
