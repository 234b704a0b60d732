#include "mirrored/algorithms/searching.hpp"
#include "algorithms/algorithm_call.hpp"
#include "mirrored/device/message.hpp"
#include "runtime/jobs/checks.hpp"
#include "runtime/patterns/packing.hpp"

namespace mirrored::detail {
namespace {

// A copy of the sorted array serves later searches too, so it may cost this much more than moving
// the needles.
constexpr std::size_t kCopyPremium = 4;

/// The slabs of the sorted array to which the needles should go in turn. There are none if it is
/// cheaper to bring all of it to each device that has needles.
std::vector<Part> slabsToVisit(const AlgorithmCall& call, const Job& job) {
  const Operand& sorted = job.operands[SearchOperands::kSorted];
  const Operand& out = job.operands[SearchOperands::kOutput];
  const std::size_t size = sorted.storage->elementSize;
  const auto roomFor = [&](Memory device, Range range) {
    return call.roomOn(device, 2 * range.size() * size) / 2 / size;
  };
  std::size_t lacking = 0;
  bool fits = true;
  for (const Part& part : call.partsOf(job.operands)) {
    const std::size_t lack = lackOf(*sorted.storage, sorted.range, part.device).elements;
    lacking += lack;
    fits = fits && (lack == 0 || sorted.range.size() <= roomFor(part.device, sorted.range));
  }
  std::vector<Part> slabs;
  if (lacking == 0) return slabs;
  for (const Part& part : call.partsOf({{Operand{sorted.storage, sorted.range}}}))
    appendSlabs(slabs, part, roomFor(part.device, part.items));
  const std::size_t travelling =
      slabs.size() * out.range.size() * (size + out.storage->elementSize);
  if (fits && lacking * size <= kCopyPremium * travelling) slabs.clear();
  // Slabs that are on their devices come first, before the others evict them.
  std::ranges::stable_partition(slabs, [&](const Part& slab) {
    return lackOf(*sorted.storage, slab.items.shifted(sorted.range.begin), slab.device).elements ==
           0;
  });
  return slabs;
}

}  // namespace

// A needle's place is the sum of its places in the slabs.
void runSearch(const Job& job, std::size_t mostInOutput, const Step<>& search) {
  refuseShared(job);
  const Operand& out = job.operands[SearchOperands::kOutput];
  const Range sorted = job.operands[SearchOperands::kSorted].range;
  if (sorted.size() > mostInOutput) {
    refuse(job.name, "the output's elements hold at most ", mostInOutput, ", but there are ",
           sorted.size(), " sorted ones");
  }
  AlgorithmCall call(job, {&out, 1});
  call.run([&] {
    checkOverlaps(job);
    if (checkSizes(job) == 0) return;
    const std::vector<Part> slabs = slabsToVisit(call, job);
    if (slabs.empty()) return call.write([&] { search(job); });
    const auto sums =
        makeWorkingArray(call.runtime, "(places)", out.storage->elementSize, out.range.size());
    std::vector operands(job.operands.begin(), job.operands.end());
    operands[SearchOperands::kEarlier] = {sums.get(), {0, sums->size}};
    for (const Part& slab : slabs) {
      const bool isLast = &slab == &slabs.back();
      operands[SearchOperands::kSorted].range = slab.items.shifted(sorted.begin);
      operands[SearchOperands::kOutput] =
          isLast ? out : Operand{sums.get(), {0, sums->size}, {}, Mode::write};
      const auto visit = [&] { search(call.jobOver(operands, slab.device)); };
      isLast ? call.write(visit) : visit();
    }
  });
}

}  // namespace mirrored::detail
