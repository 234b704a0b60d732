#include "runtime/jobs/launch_plan.hpp"

#include <algorithm>

namespace mirrored::detail {

// Chunks end at multiples of their length, and so fall into few subtrees of a reduction.
Parts LaunchPlan::nextRound() const {
  if (chunkLength == 0) return parts;
  Parts round(parts.begin(), inOrder ? parts.begin() + 1 : parts.end());
  for (Part& chunk : round) {
    const std::size_t border = (chunk.items.begin / chunkLength + 1) * chunkLength;
    chunk.items.end = std::min(chunk.items.end, border);
  }
  return round;
}

void LaunchPlan::advance(const Parts& round) {
  for (std::size_t k = 0; k < round.size(); ++k) parts[k].items.begin = round[k].items.end;
  parts.eraseIf([](const Part& part) { return part.items.empty(); });
  emptiesDevices = false;
}

}  // namespace mirrored::detail
