#include "mirrored/algorithms/searching.hpp"
#include "algorithms/algorithm_call.hpp"
#include "mirrored/device/message.hpp"
#include "mirrored/runtime/indirect.hpp"
#include "runtime/jobs/checks.hpp"
#include "runtime/mirror/mirror.hpp"
#include "runtime/patterns/packing.hpp"

namespace mirrored::detail {
namespace {

// A copy of the sorted array serves later searches too, so it may cost this much more than moving
// the needles.
constexpr std::size_t kCopyPremium = 4;

/// The pattern of a slab of the sorted array, whose places count from the array's start.
class Slab final : public AccessPattern {
 public:
  explicit Slab(Range places) : places_(places) {}

  [[nodiscard]] Touched touchedBy(const Operand& operand, Range /*items*/) const override {
    return {places_, places_.shifted(operand.range.begin)};
  }
  [[nodiscard]] Footprint footprint(const Operand& /*operand*/) const override {
    return {places_.size(), 0};
  }

 private:
  Range places_;
};

/// One call of `lowerBound`.
class Search {
 public:
  Search(AlgorithmCall& call, const Job& job, const SearchSteps& steps)
      : call_(call), job_(job), steps_(steps) {}

  void run() {
    std::size_t lacking = 0;
    bool fits = true;
    for (const Part& part : call_.partsOf(job_.operands)) {
      const std::size_t lack = lackOf(*sorted_.storage, sorted_.range, part.device).elements;
      lacking += lack;
      fits = fits && (lack == 0 || sorted_.range.size() <= roomFor(part.device, sorted_.range));
    }
    const std::vector<Part> slabs = lacking == 0 ? std::vector<Part>() : cutIntoSlabs();
    if (steps_.indicesUpTo != nullptr && slabs.size() > 1) return searchWhereKeysAre(slabs);
    const std::size_t travelling =
        slabs.size() * out_.range.size() * (keyBytes_ + out_.storage->elementSize);
    if (!slabs.empty() && (!fits || lacking * keyBytes_ > kCopyPremium * travelling))
      return visit(slabs);
    call_.write([&] { steps_.search(job_); });
    if (steps_.indicesUpTo != nullptr) noteOffsets();
  }

 private:
  // If the keys are known to be sorted and below the last index, their places are offsets from 0 to
  // their number.
  void noteOffsets() const {
    const auto keys =
        Memo::known<IndexBounds>(*sorted_.storage, sorted_.range, Memo::Topic::sortedBounds);
    if (keys && keys->most < out_.range.size() - 1) {
      Memo::note(*out_.storage, out_.range, Memo::Topic::goodOffsets,
                 Range{0, sorted_.range.size()});
    }
  }

  [[nodiscard]] std::size_t roomFor(Memory device, Range keys) const {
    if (sorted_.storage->mirror().devices().home() == device) return keys.size();
    return call_.roomOn(device, 2 * keys.size() * keyBytes_) / 2 / keyBytes_;
  }

  [[nodiscard]] std::vector<Part> cutIntoSlabs() const {
    std::vector<Part> slabs;
    for (const Part& part : call_.partsOf({{Operand{sorted_.storage, sorted_.range}}}))
      appendSlabs(slabs, part, roomFor(part.device, part.items));
    return slabs;
  }

  /// Each slab answers for the indices up to its last key, and the last one for the rest.
  void searchWhereKeysAre(std::span<const Part> slabs) {
    const Range all{0, out_.range.size()};
    std::vector<std::size_t> ends;
    for (const Part& slab : slabs.first(slabs.size() - 1)) {
      const Range last = Range{slab.items.end - 1, slab.items.end}.shifted(sorted_.range.begin);
      copyDeviceToHost(*sorted_.storage, last);
      ends.push_back(steps_.indicesUpTo(sorted_.storage->host + last.begin * keyBytes_));
    }
    ends.push_back(all.end);
    std::vector operands(job_.operands.begin(), job_.operands.end());
    for (std::size_t k = 0, done = 0; k < slabs.size() && done < all.end; ++k) {
      if (ends[k] <= done) continue;
      const Slab pattern(slabs[k].items);
      operands[SearchOperands::kSorted].pattern = &pattern;
      Job job = call_.jobOver(operands, slabs[k].device);
      job.only = all.intersect({std::exchange(done, ends[k]), ends[k]});
      call_.write([&] { steps_.search(job); });
    }
  }

  /// The needles go to each slab in turn. A needle's place is the sum of its places in them.
  void visit(std::vector<Part> slabs) {
    const auto keysOf = [&](const Part& slab) { return slab.items.shifted(sorted_.range.begin); };
    // Slabs that are on their devices come first, before the others evict them.
    std::stable_partition(slabs.begin(), slabs.end(), [&](const Part& slab) {
      return lackOf(*sorted_.storage, keysOf(slab), slab.device).elements == 0;
    });
    const auto sums =
        makeWorkingArray(call_.runtime, "(places)", out_.storage->elementSize, out_.range.size());
    std::vector operands(job_.operands.begin(), job_.operands.end());
    operands[SearchOperands::kEarlier] = {sums.get(), {0, sums->size}};
    for (const Part& slab : slabs) {
      const bool isLast = &slab == &slabs.back();
      operands[SearchOperands::kSorted].range = keysOf(slab);
      operands[SearchOperands::kOutput] =
          isLast ? out_ : Operand{sums.get(), {0, sums->size}, {}, Mode::write};
      const auto search = [&] { steps_.search(call_.jobOver(operands, slab.device)); };
      isLast ? call_.write(search) : search();
    }
  }

  AlgorithmCall& call_;
  const Job& job_;
  const SearchSteps& steps_;
  const Operand& sorted_ = job_.operands[SearchOperands::kSorted];
  const Operand& out_ = job_.operands[SearchOperands::kOutput];
  const std::size_t keyBytes_ = sorted_.storage->elementSize;
};

}  // namespace

void runSearch(const Job& job, const SearchSteps& steps) {
  refuseShared(job);
  const std::size_t keys = job.operands[SearchOperands::kSorted].range.size();
  if (keys > steps.mostInOutput) {
    refuse(job.name, "the output's elements hold at most ", steps.mostInOutput, ", but there are ",
           keys, " sorted ones");
  }
  AlgorithmCall call(job, job.operands.subspan(SearchOperands::kOutput, 1));
  call.run([&] {
    checkOverlaps(job);
    if (checkSizes(job) != 0) Search(call, job, steps).run();
  });
}

}  // namespace mirrored::detail
