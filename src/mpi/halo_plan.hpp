#pragma once

#include <vector>

#include "mirrored/runtime/shares.hpp"

namespace mirrored::detail {

/// What decides which rows a stencil's ranks exchange.
struct HaloShape {
  std::size_t rows;
  std::size_t radius;
  bool wraps;
  int ranks;
};

/// Rows that travel to or from `peer`, and the row of a parcel at which they start.
struct HaloMessage {
  int peer;
  Range rows;
  std::size_t place;
};

/// One rank's part in the exchange. Its block is neither empty nor everything.
struct HaloPlan {
  HaloPlan(const HaloShape& shape, int rank);

  FarRows ghosts;  ///< The rows that it receives, as its parcel holds them.
  std::size_t received = 0;
  std::vector<HaloMessage> receives;

  std::vector<Range> packed;  ///< The rows that it sends, each once, as its parcel holds them.
  std::vector<HaloMessage> sends;

  Range interior;  ///< The rows that need no ghosts, counted from the start of the block.
};

}  // namespace mirrored::detail
