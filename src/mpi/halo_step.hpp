#pragma once

#include "halo_exchange.hpp"
#include "messages.hpp"
#include "rank_job.hpp"

namespace mirrored::detail {

/// A stencil on a part that has neighbours. Its halos travel while the interior is worked on.
class HaloStep {
 public:
  /// Does all that may come before the agreement, and starts to pack the rows that others need.
  /// `far` is the operand of `local` whose pattern has `halo`.
  HaloStep(MpiTeam& team, const RankJob& local, const Operand& far, Halo halo);

  /// Calls `use` with a job that needs all the memory that the step's jobs do.
  void withWholeJob(const std::function<void(const Job&)>& use) const;

  /// Queues the kernels, and blocks for the messages. Even if it fails, it does its part in those.
  void run(const Kernels& kernels);

 private:
  Parcel& roomFor(std::optional<Parcel>& parcel, std::size_t rows) const;
  Parcel& pack();
  void post(Messages& messages, std::exception_ptr& failure);
  void runInteriorAndExchange(const Kernels& kernels);
  void withGhosts(Range rows, std::size_t firstGhost,
                  const std::function<void(const Job&)>& use) const;

  MpiTeam& team_;
  const RankJob& local_;
  const Operand& far_;
  const Halo halo_;
  const std::size_t rowBytes_;
  const HaloExchange exchange_;
  Parcel& inbox_;
  Parcel& outbox_;
};

}  // namespace mirrored::detail
