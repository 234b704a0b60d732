#pragma once

#include <deque>
#include <vector>

#include "mpi_team.hpp"

namespace mirrored::detail {

/// The first of a job's operands that ranks share.
const Operand& firstShared(const Job& whole);

/// The elements in each of the rows by which a shared operand is split among ranks.
std::size_t elementsPerRow(const Operand& whole);

/// The signature of a job whose ranks pass on partial results of `partialBytes`.
Signature signatureOf(const Job& whole, std::size_t partialBytes);

/// Throws `AccessConflict` if an open view or a kept pointer stands in the way of a local operand.
void checkAccess(const char* operation, const Operand& local);

/// The pattern of a shared operand on one rank: what its own pattern touches of the rank's part.
/// Items keep their numbers in the whole job, and elements are those of the rank's container.
class RankPattern final : public AccessPattern {
 public:
  RankPattern(const Operand& whole, Range own) : whole_(whole), own_(own) {}

  [[nodiscard]] Touched touchedBy(const Operand& local, Range items,
                                  std::size_t total) const override;
  [[nodiscard]] Footprint footprint(const Operand& local, std::size_t /*total*/) const override {
    return whole_.pattern->footprint(local, own_.size());
  }
  [[nodiscard]] std::optional<Length> length(const Operand& /*local*/) const override {
    return whole_.length();
  }
  [[nodiscard]] bool isItemForItem() const override { return whole_.pattern->isItemForItem(); }
  [[nodiscard]] std::size_t itemAt(const Operand& local, std::size_t element) const override {
    return own_.begin + whole_.pattern->itemAt(local, element);
  }
  [[nodiscard]] std::optional<Halo> farHalo() const override { return whole_.pattern->farHalo(); }

 private:
  Operand whole_;
  Range own_;
};

/// This rank's part of a job over distributed containers, as an ordinary job.
class RankJob {
 public:
  /// Throws `std::invalid_argument` unless the operands agree, and are all split alike.
  explicit RankJob(const Job& whole);
  RankJob(const RankJob&) = delete;
  RankJob& operator=(const RankJob&) = delete;

  /// The job of this rank's items. It refers to this object.
  [[nodiscard]] const Job& job() const { return job_; }
  /// The same job over other operands, which it refers to.
  [[nodiscard]] Job jobOver(std::span<const Operand> operands) const {
    return {job_.name, operands, job_.hasGpuCode, job_.only};
  }
  [[nodiscard]] Range items() const { return job_.only; }
  /// The number of items on all ranks.
  [[nodiscard]] std::size_t total() const { return total_; }

 private:
  std::size_t total_;
  std::deque<RankPattern> patterns_;
  std::vector<Operand> operands_;
  Job job_;
};

}  // namespace mirrored::detail
