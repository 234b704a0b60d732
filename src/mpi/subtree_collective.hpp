#pragma once

#include <vector>

#include "agreement.hpp"

namespace mirrored::detail {

/// Bytes with the alignment of any element.
class AlignedBytes {
 public:
  explicit AlignedBytes(std::size_t bytes) : lines_(ceilDiv(bytes + 1, sizeof(Line))) {}
  [[nodiscard]] std::byte* data() { return lines_.front().bytes; }

 private:
  struct alignas(256) Line {
    std::byte bytes[256];
  };
  std::vector<Line> lines_;
};

/// Joins the subtrees of the ranks' parts, in one collective whose operation is the job's own
/// combining kernel. The tree depends on indices alone, so it does not matter how MPI groups them.
class SubtreeCollective {
 public:
  /// Reduces this rank's items, of `total` on all ranks. `job` is theirs, and has no output.
  SubtreeCollective(const Job& job, const TreeKernels& kernels, std::size_t total);

  /// The values of this rank's subtrees.
  [[nodiscard]] std::byte* own() { return own_.data(); }
  /// The value of the whole tree. Collective.
  std::byte* all(const OwnComm& comm);
  /// The values of the subtrees of the lower ranks. Collective.
  std::byte* before(const OwnComm& comm);

 private:
  /// What follows the values in a message.
  struct Trailer {
    Range items;
    std::size_t failures = 0;
  };

  static void joinForMpi(void* left, void* right, int* count, MPI_Datatype* type);
  void join(const std::byte* left, std::byte* right);
  [[nodiscard]] Trailer trailerOf(const std::byte* record) const;
  std::byte* checked(std::byte* record) const;
  std::byte* run(const OwnComm& comm, decltype(MPI_Allreduce) collective, const char* call);

  const Job job_;
  const TreeKernels& kernels_;
  const std::size_t total_;
  const std::size_t valuesBytes_;
  const std::size_t recordBytes_;
  AlignedBytes own_{recordBytes_};
  AlignedBytes joined_{recordBytes_};
  AlignedBytes stack_{recordBytes_};
  AlignedBytes pushed_{recordBytes_};
  std::exception_ptr failure_;
};

}  // namespace mirrored::detail
