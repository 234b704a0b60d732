#include "subtree_collective.hpp"

#include <climits>
#include <cstring>

#include "mirrored/device/message.hpp"
#include "mirrored/runtime/subtrees.hpp"
#include "rank_subtrees.hpp"

namespace mirrored::detail {
namespace {

// A record is counted in words, so that it may exceed what an `int` counts in bytes.
using Word = std::uint64_t;

int ownerKey() {
  static const int key = [] {
    int made = 0;
    MPI_Type_create_keyval(MPI_TYPE_NULL_COPY_FN, MPI_TYPE_NULL_DELETE_FN, &made, nullptr);
    return made;
  }();
  return key;
}

/// The datatype of a record, which tells the operation whose it is, and that operation.
struct RecordType {
  RecordType(std::size_t bytes, void* owner, MPI_User_function* join) {
    checkMpi(MPI_Type_contiguous(static_cast<int>(bytes / sizeof(Word)), MPI_UINT64_T, &type),
             "MPI_Type_contiguous");
    checkMpi(MPI_Type_commit(&type), "MPI_Type_commit");
    checkMpi(MPI_Type_set_attr(type, ownerKey(), owner), "MPI_Type_set_attr");
    checkMpi(MPI_Op_create(join, 0, &op), "MPI_Op_create");
  }
  RecordType(const RecordType&) = delete;
  RecordType& operator=(const RecordType&) = delete;
  ~RecordType() {
    MPI_Op_free(&op);
    MPI_Type_free(&type);
  }

  MPI_Datatype type = MPI_DATATYPE_NULL;
  MPI_Op op = MPI_OP_NULL;
};

std::size_t roomForValues(const Job& job, std::size_t total, std::size_t valueBytes) {
  const std::size_t bytes = roundUp(mostSubtrees(total) * valueBytes, sizeof(Word));
  if (bytes / sizeof(Word) > INT_MAX / 2) {
    throw std::length_error(
        message(job.name, "partial results of ", valueBytes, " bytes are too large to exchange"));
  }
  return bytes;
}

}  // namespace

SubtreeCollective::SubtreeCollective(const Job& job, const TreeKernels& kernels, std::size_t total)
    : job_(job),
      kernels_(kernels),
      total_(total),
      valuesBytes_(roomForValues(job, total, kernels.valueBytes)),
      recordBytes_(valuesBytes_ + sizeof(Trailer)) {
  reduceToSubtrees(job, kernels, own());
  const Trailer trailer{job.only};
  std::memcpy(own() + valuesBytes_, &trailer, sizeof(trailer));
}

SubtreeCollective::Trailer SubtreeCollective::trailerOf(const std::byte* record) const {
  Trailer trailer;
  std::memcpy(&trailer, record + valuesBytes_, sizeof(trailer));
  return trailer;
}

// MPI's buffers may not be aligned for the values.
void SubtreeCollective::join(const std::byte* left, std::byte* right) {
  const Trailer first = trailerOf(left);
  const Trailer second = trailerOf(right);
  Trailer both{first.items.hull(second.items), first.failures + second.failures};
  if (second.items.empty()) {
    std::memcpy(right, left, valuesBytes_);
  } else if (!first.items.empty() && both.failures == 0) {
    std::memcpy(stack_.data(), left, valuesBytes_);
    std::memcpy(pushed_.data(), right, valuesBytes_);
    const Launch launch{.items = second.items,
                        .total = total_,
                        .subtrees = pushed_.data(),
                        .stack = stack_.data(),
                        .stackFrom = first.items.begin};
    if (const auto failure = failureOf([&] { combineNow(job_, kernels_, launch); })) {
      failure_ = failure;
      both.failures = 1;
    }
    std::memcpy(right, stack_.data(), valuesBytes_);
  }
  std::memcpy(right + valuesBytes_, &both, sizeof(both));
}

void SubtreeCollective::joinForMpi(void* left, void* right, int* /*count*/, MPI_Datatype* type) {
  SubtreeCollective* self = nullptr;
  int found = 0;
  MPI_Type_get_attr(*type, ownerKey(), static_cast<void*>(&self), &found);
  self->join(static_cast<const std::byte*>(left), static_cast<std::byte*>(right));
}

std::byte* SubtreeCollective::run(const OwnComm& comm, decltype(MPI_Allreduce) collective,
                                  const char* call) {
  const RecordType record(recordBytes_, this, joinForMpi);
  checkMpi(collective(own(), joined_.data(), 1, record.type, record.op, comm.handle), call);
  if (failure_) std::rethrow_exception(failure_);
  return joined_.data();
}

std::byte* SubtreeCollective::all(const OwnComm& comm) {
  return checked(run(comm, MPI_Allreduce, "MPI_Allreduce"));
}

// MPI leaves the first rank's undefined.
std::byte* SubtreeCollective::before(const OwnComm& comm) {
  std::byte* const record = run(comm, MPI_Exscan, "MPI_Exscan");
  return comm.rank == 0 ? record : checked(record);
}

std::byte* SubtreeCollective::checked(std::byte* record) const {
  if (trailerOf(record).failures == 0) return record;
  throw MpiError(message(job_.name, "another rank failed to combine partial results"));
}

}  // namespace mirrored::detail
