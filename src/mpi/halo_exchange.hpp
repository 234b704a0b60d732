#pragma once

#include "coherence/planner.hpp"
#include "mirrored/runtime/access_pattern.hpp"
#include "mirrored/runtime/partition.hpp"

// Plans what ranks send each other, from the partition that says who has each row. Ranges of ghost
// rows are on a ring: one that ends beyond the total goes on from row 0.

namespace mirrored::detail {

/// The transfers that bring the `wanted` rows to the rank `to`, one from each owner in turn. This
/// is `planFetch` for ranks. It includes a transfer from `to` to itself for rows that it owns.
Exchange planFetch(const Partition& rows, Range wanted, int to);

/// One rank's side of the halo exchange for a stencil. Its part is neither empty nor everything.
struct HaloExchange {
  /// Rows at an end of the part, and the ghosts that they read. The inbox holds each border's
  /// ghosts in turn.
  struct Border {
    Range rows;
    Range ghosts;
    std::size_t inboxRow = 0;  ///< Where the ghosts start in the inbox.
    Exchange receives{};
  };

  HaloExchange(const Partition& rows, Halo halo, int rank);

  /// Where in the inbox one of a border's ghosts is.
  [[nodiscard]] std::size_t inboxRowOf(const Border& border, std::size_t row) const {
    return border.inboxRow + (row + total - border.ghosts.begin) % total;
  }
  /// Where in the outbox one of the `packed` rows is.
  [[nodiscard]] std::size_t outboxRowOf(std::size_t row) const;

  std::size_t total;
  Range interior;  ///< The rows that read no ghosts.
  std::vector<Border> borders;
  std::size_t inboxRows = 0;

  Exchange sends;
  std::vector<Range> packed;  ///< The rows that are sent, each once, as the outbox holds them.
};

}  // namespace mirrored::detail
