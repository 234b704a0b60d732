#pragma once

#include "block_job.hpp"
#include "halo_plan.hpp"
#include "messages.hpp"

namespace mirrored::detail {

/// A stencil on a block that has neighbours. Its halos travel while the interior is worked on.
class HaloStep {
 public:
  /// Does all that may come before the agreement: it starts to pack the rows that others need,
  /// and adds those that will arrive to the operands of `block`.
  HaloStep(MpiTeam& ranks, BlockJob& block);

  /// Queues the kernels, and waits for the messages. Even if it fails, it does its part in those.
  void run(const KernelRef& kernel);

 private:
  Parcel& roomFor(std::optional<Parcel>& parcel, std::size_t rows) const;
  Parcel& pack();
  void post(Messages& messages, std::exception_ptr& failure);
  void runInteriorAndExchange(const KernelRef& kernel);
  void runRows(const KernelRef& kernel, Range rows, bool withGhosts) const;

  MpiTeam& ranks_;
  BlockJob& block_;
  const Operand input_;
  const std::size_t rowBytes_;
  const HaloPlan plan_;
  Parcel& inbox_;
  Parcel& outbox_;
};

}  // namespace mirrored::detail
