#pragma once

#include <deque>

#include "halo_exchange.hpp"
#include "messages.hpp"
#include "rank_job.hpp"

namespace mirrored::detail {

/// The halos of a job's windows on shared arrays. In a map, they travel while the interior is
/// worked on.
class HaloStep {
 public:
  /// Whether a job has such windows. All ranks give the same answer.
  static bool isNeededFor(const Job& whole);

  /// Does all that may come before the agreement, and starts to pack the rows that others need. It
  /// makes the far operands of `local` stand for the rows that arrive.
  HaloStep(MpiTeam& team, const Job& whole, RankJob& local);
  HaloStep(const HaloStep&) = delete;
  HaloStep& operator=(const HaloStep&) = delete;

  /// Blocks for the messages. Even if it fails, it does its part in those.
  void exchange() {
    exchangeBeside([] {});
  }
  /// The same, and queues the kernels of a map.
  void runMap(const Kernels& kernels);

 private:
  /// The halo of one window input. As a pattern it stands in for the far rows, and gives a launch
  /// all the ghosts or none, so that they go up in one copy.
  class Ghosts final : public AccessPattern {
   public:
    /// `near` and `far` are the window's operands in the whole job.
    Ghosts(const Operand& near, const Operand& far, const RankJob& local, int rank);

    /// Whether some items read only rows that this rank has.
    [[nodiscard]] bool areNoneFor(Range items) const;

    [[nodiscard]] Touched touchedBy(const Operand& operand, Range items) const override;
    [[nodiscard]] Footprint footprint(const Operand& operand) const override {
      return {operand.range.size(), 0};
    }
    [[nodiscard]] std::optional<Halo> farHalo() const override { return far.pattern->farHalo(); }

    const Operand& near;
    const Operand& far;
    const std::size_t rowLength;
    const std::size_t rowBytes;
    const Range own;  ///< This rank's elements.
    const HaloExchange plan;
    std::size_t inInbox = 0;  ///< Where its bytes begin there.
    std::size_t inOutbox = 0;
  };

  Parcel& roomFor(std::optional<Parcel>& parcel, std::size_t bytes) const;
  [[nodiscard]] Range interior() const;
  void post(Messages& messages, std::exception_ptr& failure);
  void exchangeBeside(const std::function<void()>& work);

  MpiTeam& team_;
  const RankJob& local_;
  std::deque<Ghosts> windows_;
  Parcel* inbox_ = nullptr;
  Parcel* outbox_ = nullptr;
};

}  // namespace mirrored::detail
