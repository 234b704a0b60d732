// Global containers are destroyed after main, perhaps after CUDA has begun to shut down.

#include <mirrored/skeletons/map.hpp>

#include "skip.hpp"

namespace {

// Constructed before the global context and CUDA are, and so destroyed after them.
std::unique_ptr<mirrored::MirroredVector<int>> late;

}  // namespace

int main() try {
  if (lacksGpu()) return kSkipped;
  static mirrored::MirroredVector<int> early(10'000'000, 1);
  late = std::make_unique<mirrored::MirroredVector<int>>(early.size());
  mirrored::map(*late, std::negate<>{}, early);
  const bool right = late->get(5) == -1;
  mirrored::map(early, std::negate<>{}, *late);
  return right ? 0 : 1;
} catch (...) {
  return 1;
}
