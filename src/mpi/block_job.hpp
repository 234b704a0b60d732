#pragma once

#include <vector>

#include "mpi_team.hpp"

namespace mirrored::detail {

/// The first of a job's operands that ranks share.
const Operand& firstShared(const Job& whole);

Layout layoutOf(const Operand& whole);

/// The signature of a job whose ranks exchange partial results of that size.
Signature signatureOf(const Job& whole, std::size_t partialBytes = 0);

/// This rank's block of a job over distributed containers.
class BlockJob {
 public:
  /// Throws `std::invalid_argument` unless the operands agree, and are all split alike.
  explicit BlockJob(const Job& whole);

  /// As the whole job's, but with this rank's ranges.
  std::vector<Operand> operands;
  Range items;  ///< Among those of the whole job.
  std::size_t total;

  [[nodiscard]] bool isEverything() const { return items.size() == total; }
  /// The job within its frame. It refers to `operands`.
  [[nodiscard]] Job job() const;
  /// The job of a block that is everything.
  [[nodiscard]] Job alone() const;

 private:
  Job whole_;
};

}  // namespace mirrored::detail
