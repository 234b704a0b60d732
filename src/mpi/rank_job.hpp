#pragma once

#include <map>
#include <vector>

#include "mpi_team.hpp"
#include "runtime/patterns/lender.hpp"

namespace mirrored::detail {

/// The first of a job's operands that ranks share.
const Operand& firstShared(const Job& whole);

/// The elements in each of the rows by which a shared operand is split among ranks.
std::size_t elementsPerRow(const Operand& whole);
/// The elements of a shared operand that this rank has.
Range ownBlockOf(const Operand& whole);

/// Mixes numbers into `Signature::inputs`.
void addToHash(std::size_t& hash, std::initializer_list<std::size_t> numbers);

/// The signature of a job whose ranks pass on partial results of `partialBytes`.
Signature signatureOf(const Job& whole, std::size_t partialBytes);

/// Throws `AccessConflict` if an open view or a kept pointer stands in the way of a local operand.
void checkAccess(const char* operation, const Operand& local);

/// Throws `std::invalid_argument` for an ordinary container that ranks would have to split.
void checkNotMixed(const char* operation, const Operand& operand);

/// Turns a shared operand into one of this rank's block, with a pattern that it refers to.
void makeLocal(Operand& operand, const AccessPattern& pattern);

/// The pattern of a shared operand on one rank: what its own pattern touches of the rank's block.
/// Items keep their numbers in the whole job, and elements are those of the rank's container.
class RankPattern final : public AccessPattern {
 public:
  explicit RankPattern(const Operand& whole) : whole_(whole), own_(ownBlockOf(whole)) {}

  /// Also touches what the pattern of a window's far rows does.
  void absorb(const RankPattern& far) { far_ = &far.whole_; }

  [[nodiscard]] Touched touchedBy(const Operand& local, Range items) const override;
  [[nodiscard]] Footprint footprint(const Operand& /*local*/) const override {
    const Footprint whole = whole_.pattern->footprint(whole_);
    return {std::min(whole.fixed, own_.size()), whole.perItem};
  }
  [[nodiscard]] std::optional<Length> length(const Operand& /*local*/) const override {
    return whole_.length();
  }
  [[nodiscard]] bool isItemForItem() const override { return whole_.pattern->isItemForItem(); }
  [[nodiscard]] bool canLead() const override { return whole_.pattern->canLead(); }
  [[nodiscard]] std::size_t itemAt(const Operand& /*local*/, std::size_t element) const override {
    return whole_.pattern->itemAt(whole_, own_.begin + element);
  }
  [[nodiscard]] std::optional<Halo> farHalo() const override { return whole_.pattern->farHalo(); }

 private:
  Operand whole_;
  const Operand* far_ = nullptr;
  Range own_;
};

/// This rank's part of a job over distributed containers, as an ordinary job.
class RankJob {
 public:
  /// Throws `std::invalid_argument` unless the operands agree, and those that go item for item are
  /// split alike. It refers to the operands of `whole`.
  explicit RankJob(const Job& whole);
  RankJob(const RankJob&) = delete;
  RankJob& operator=(const RankJob&) = delete;

  /// Has the inputs that depend on data borrow what they read. Collective.
  void localize(Lender& lender) const;
  /// Replaces the operand with this number, which has the far rows of a window, by those that
  /// arrive from other ranks.
  void replaceFarRows(std::size_t number, const Operand& ghosts);

  /// The job of this rank's items. It refers to this object.
  [[nodiscard]] const Job& job() const { return job_; }
  /// The same job over other operands, which it refers to.
  [[nodiscard]] Job jobOver(std::span<const Operand> operands) const {
    return {job_.name, operands, job_.hasGpuCode, job_.only};
  }
  [[nodiscard]] Range items() const { return job_.only; }
  /// Any rank's items.
  [[nodiscard]] Range itemsOf(int rank) const;
  /// The number of items on all ranks.
  [[nodiscard]] std::size_t total() const { return total_; }

 private:
  void checkShared(const Operand& operand) const;

  std::size_t total_;
  const Operand& lead_;  // whose blocks the ranks' items follow, if it can lead
  std::map<std::size_t, RankPattern> patterns_;  // by the number of their operand
  std::vector<Operand> operands_;
  Job job_;
};

}  // namespace mirrored::detail
