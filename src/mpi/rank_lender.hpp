#pragma once

#include <deque>

#include "rank_job.hpp"

namespace mirrored::detail {

/// Gives one job's inspectors what other ranks have. It owns the patterns that it puts in their
/// operands.
class RankLender final : public Lender {
 public:
  RankLender(MpiTeam& team, Agreement& agreement) : team_(team), agreement_(agreement) {}

  [[nodiscard]] Worker worker() const override;
  [[nodiscard]] Range ownBlock(const Operand& shared) const override { return ownBlockOf(shared); }
  void localize(std::span<Operand> operands, Range positions) override;
  std::shared_ptr<Storage> borrow(const Operand& shared, std::span<const Range> runs) override;

 private:
  /// The pattern of a shared operand whose runs go beyond the rank's block. It touches a copy of
  /// them, which has the rank's own elements too.
  class BorrowedRuns final : public AccessPattern {
   public:
    BorrowedRuns(const Operand& whole, std::vector<Range> runs, std::shared_ptr<Storage> values)
        : whole_(whole), runs_(std::move(runs)), values_(std::move(values)) {}

    [[nodiscard]] Touched touchedBy(const Operand& local, Range items) const override;
    [[nodiscard]] Footprint footprint(const Operand& /*local*/) const override {
      return whole_.pattern->footprint(whole_);
    }
    [[nodiscard]] std::optional<Length> length(const Operand& /*local*/) const override {
      return whole_.length();
    }

   private:
    Operand whole_;
    std::vector<Range> runs_;
    std::shared_ptr<Storage> values_;
  };

  void localizeTogether(std::span<Operand> ofOneArray, Range positions);

  MpiTeam& team_;
  Agreement& agreement_;
  std::deque<RankPattern> inBlock_;
  std::deque<BorrowedRuns> borrowed_;
};

}  // namespace mirrored::detail
