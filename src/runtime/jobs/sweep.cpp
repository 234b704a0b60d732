#include "runtime/jobs/sweep.hpp"

#include <algorithm>
#include <utility>

#include "runtime/mirror/mirror.hpp"

namespace mirrored::detail {
namespace {

/// Counts as a use of the allocations in `range`, from the last to the first.
void useBackwards(Mirror& mirror, Memory device, Range range) {
  std::vector<Allocation*> all;
  mirror.devices().forEach(device, range, [&](Range, Allocation& one) { all.push_back(&one); });
  for (auto next = all.rbegin(); next != all.rend(); ++next) (*next)->noteUse();
}

}  // namespace

Sweep::Sweep(const Job& job, Runtime& runtime, const Parts& parts, bool takesTurns)
    : runtime_(runtime), progress_(static_cast<std::size_t>(runtime.deviceCount())) {
  for (const Part& part : parts) {
    Device& device = runtime.device(part.device);
    const Moment start = device.now() + 1;
    Moment previous = 0;
    for (const Operand& operand : job.operands) {
      if (operand.storage == nullptr) continue;
      const Touched touched = operand.touchedBy(part.items);
      Mirror& mirror = touched.storage->mirror();
      useBackwards(mirror, part.device, touched.elements);
      const auto found = device.evicted.find(&mirror);
      if (found == device.evicted.end() || found->second.lastSweep == start) continue;
      previous = std::max(previous, std::exchange(found->second.lastSweep, start));
      ++found->second.sweeps;
    }
    Progress& progress = progress_[static_cast<std::size_t>(part.device)];
    progress.keptSince = previous == 0 || takesTurns ? start : previous;
    progress.borders.fill(device.now());
  }
}

void Sweep::advance(const Parts& round) {
  for (const Part& chunk : round) {
    Device& device = runtime_.device(chunk.device);
    auto& [keptSince, borders] = progress_[static_cast<std::size_t>(chunk.device)];
    device.evictSooner(borders[0], borders[1], keptSince);
    std::shift_left(borders.begin(), borders.end(), 1);
    borders.back() = device.now();
  }
}

}  // namespace mirrored::detail
