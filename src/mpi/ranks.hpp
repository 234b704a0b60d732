#pragma once

#include <optional>

#include "agreement.hpp"
#include "mirrored/runtime/parcel.hpp"

namespace mirrored::detail {

/// What a `Communicator` is a handle on: the team whose processes are the ranks of a link.
class Ranks final : public Team {
 public:
  Ranks(std::shared_ptr<Link> link, const Context& context);

  const std::shared_ptr<Link> link;
  const Context context;
  const bool passesDevicePointers;

  void map(const Job& whole, const KernelRef& kernel) override;
  void reduce(const Job& whole, const TreeKernels& kernels, void* result) override;
  void scan(const Job& whole, const TreeKernels& kernels, const KernelRef& scan) override;

  /// Room for halos, which is kept from step to step.
  std::optional<Parcel> outbox;
  std::optional<Parcel> inbox;
};

inline Ranks& ranksOf(const Communicator& communicator) {
  return static_cast<Ranks&>(*communicator.team());
}
inline Ranks& ranksOf(const Operand& operand) { return static_cast<Ranks&>(*operand.team); }

}  // namespace mirrored::detail
