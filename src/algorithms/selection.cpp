#include "mirrored/algorithms/selection.hpp"

#include "algorithms/algorithm_call.hpp"
#include "mirrored/containers/concepts.hpp"
#include "mirrored/skeletons/numbers.hpp"
#include "runtime/jobs/checks.hpp"
#include "runtime/jobs/scheduler.hpp"
#include "runtime/jobs/sweep.hpp"
#include "runtime/patterns/nesting.hpp"
#include "runtime/patterns/packing.hpp"

namespace mirrored::detail {
namespace {

// Short slabs leave room for the next upload, and evict less that is useful.
constexpr std::size_t kSlabsPerDevice = 4;

// Growing from slab to slab copies what has been evicted, while spare room is only address space.
constexpr std::size_t kGrowthFactor = 16;

/// A selection's input in a pass: each item is a tile.
class InTiles final : public Nesting {
 public:
  InTiles(const char* name, std::span<const Operand> input, const Tiling& tiling)
      : Nesting(name, input), tiling_(tiling) {}

  [[nodiscard]] Range innerOf(Range tiles) const override { return tiling_.elementsOf(tiles); }

 private:
  [[nodiscard]] Footprint spread() const override {
    return {0, std::min(kTileLength, tiling_.elements().size())};
  }

  const Tiling& tiling_;
};

/// The pattern of a selection's output: each item writes what its tile keeps. It finds out where
/// from the scanned counts.
class KeptElements final : public AccessPattern, public Inspector {
 public:
  KeptElements(const char* name, const MirroredVector<std::size_t>& ends,
               const SelectionSteps& steps)
      : name_(name), ends_(ends), steps_(steps) {}

  /// Blocks until it knows how many elements the first `tiles` keep.
  std::size_t keptBy(std::size_t tiles) {
    if (!kept_.contains(tiles)) kept_.emplace(tiles, steps_.read(name_, ends_.slice(tiles - 1, 1)));
    return kept_.at(tiles);
  }

  void inspect(Range tiles, const Worker& /*worker*/) override {
    keptBy(tiles.begin);
    keptBy(tiles.end);
  }

  [[nodiscard]] Touched touchedBy(const Operand& operand, Range tiles) const override {
    const Range kept{kept_.at(tiles.begin), kept_.at(tiles.end)};
    return {kept, kept.shifted(operand.range.begin)};
  }
  [[nodiscard]] Footprint footprint(const Operand& operand) const override {
    return {0, std::min(kTileLength, operand.range.size())};
  }
  [[nodiscard]] Inspector* inspector() const override { return self_; }

 private:
  Inspector* self_ = this;
  const char* name_;
  const MirroredVector<std::size_t>& ends_;
  const SelectionSteps& steps_;
  std::map<std::size_t, std::size_t> kept_{{0, 0}};
};

/// `first`, followed by the operands of an input in a job of `count` items.
std::vector<Operand> followedBy(std::vector<Operand> first, const Nesting& input,
                                std::size_t count) {
  std::ranges::copy(input.operands(count), std::back_inserter(first));
  return first;
}

/// One call. It builds the result in a draft, which is how the output can also be an input, and can
/// stay as it was after a failure.
class Selection {
 public:
  Selection(const Job& call, std::size_t firstTested, Storage& out, const SelectionSteps& steps)
      : call_(call),
        copied_(call.operands.first(firstTested)),
        tested_(firstTested == call.operands.size() ? copied_ : call.operands.subspan(firstTested)),
        elementCount_(checkSizes(call)),
        out_(out),
        steps_(steps),
        context_(out.context()),
        parts_(split()) {}

  Selected run() {
    if (elementCount_ != 0) fillDraft();
    return {draft_, positions_, shares_};
  }

 private:
  void fillDraft() {
    const bool fits = fitsWithoutEvicting();
    const auto only = std::ranges::find(parts_, Range{0, elementCount_});
    if (fits && only == parts_.end()) {
      appendKept(kEverything);
    } else if (!fits || !tryOneKernel(static_cast<int>(only - parts_.begin()))) {
      const std::size_t length = slabLength();
      length == elementCount_ ? appendKept(kEverything) : appendInSlabs(length);
    }
  }

  // Data that does not fit goes through both passes a slab at a time, so it is uploaded once.
  void appendInSlabs(std::size_t length) {
    Runtime& runtime = context_.runtime();
    Lock lock = runtime.lock();
    Sweep sweep(call_, runtime, partsWithin(kEverything));
    for (Range slab{0, length}; slab.begin < elementCount_; slab = slab.shifted(length)) {
      {
        const Unlocked unlocked(lock);
        appendKept(slab);
      }
      sweep.advance(partsWithin(slab));
    }
  }

  [[nodiscard]] Parts partsWithin(Range slab) const {
    Parts parts;
    for (Memory device = 0; device < std::ssize(parts_); ++device) {
      const Range own = parts_[static_cast<std::size_t>(device)].intersect(slab);
      if (!own.empty()) parts.push_back({device, own});
    }
    return parts;
  }

  /// Null unless positions are wanted.
  [[nodiscard]] std::shared_ptr<Storage> makePositions(std::size_t count) const {
    if (!steps_.copyPositions) return nullptr;
    return makeWorkingArray(context_.runtime(), "(positions)", sizeof(std::size_t), count);
  }

  /// Each device's elements. Work follows the first input that is a container, or else the output.
  std::vector<Range> split() {
    Runtime& runtime = context_.runtime();
    const Call lock(runtime, call_.name);
    std::vector operands(call_.operands.begin(), call_.operands.end());
    operands.push_back({.storage = &out_, .pattern = &kWholeOperand});
    const Job job{call_.name, operands, call_.hasGpuCode};
    const Scheduler scheduler(job, runtime);
    std::vector<Range> parts(static_cast<std::size_t>(runtime.deviceCount()));
    for (const auto& [device, items] : scheduler.parts())
      parts[static_cast<std::size_t>(device)] = items;
    return parts;
  }

  /// The most bytes that each of some `elements` takes on `device`. An input that has room there
  /// already counts only with `countsPresent`.
  [[nodiscard]] std::size_t bytesEach(Memory device, Range elements, bool countsPresent) const {
    std::size_t bytes = out_.elementSize + 1;  // the picks and ends take less than one
    if (positions_) bytes += positions_->elementSize;
    for (const Operand& input : call_.operands) {
      if (input.storage == nullptr || repeatsEarlier(call_, input)) continue;
      const Touched touched = input.touchedBy(elements);
      if (countsPresent || touched.elements.empty() ||
          !touched.storage->mirror().devices().find(device, touched.elements))
        bytes += input.pattern->footprint(input).perItem * input.storage->elementSize;
    }
    return bytes;
  }

  /// Whether each device has spare room for its part, even if all of that is kept.
  [[nodiscard]] bool fitsWithoutEvicting() const {
    Runtime& runtime = context_.runtime();
    const Lock lock = runtime.lock();
    for (Memory device = 0; device < runtime.deviceCount() && !runtime.sharesHost(); ++device) {
      const Device& home = runtime.device(device);
      const Range part = parts_[static_cast<std::size_t>(device)];
      const std::size_t spare = home.ceiling() - std::min(home.ceiling(), home.allocatedBytes());
      if (part.size() > spare / bytesEach(device, part, false)) return false;
    }
    return true;
  }

  /// All the elements, if each device can make room for its part.
  [[nodiscard]] std::size_t slabLength() const {
    Runtime& runtime = context_.runtime();
    const Lock lock = runtime.lock();
    std::size_t length = elementCount_;
    for (Memory device = 0; device < runtime.deviceCount() && !runtime.sharesHost(); ++device) {
      const Range part = parts_[static_cast<std::size_t>(device)];
      const std::size_t most =
          runtime.device(device).obtainableBytes() / bytesEach(device, part, true);
      if (part.size() > most)
        length = std::min(length, std::max<std::size_t>(most / kSlabsPerDevice, 1));
    }
    return length;
  }

  /// Returns false if `device` has no room after all, as when another program is using it.
  bool tryOneKernel(int device) {
    const Range all{0, elementCount_};
    std::shared_ptr<Storage> roomy = makeSizedDraft(out_, all.size(), call_.name);
    const InOneItem copied(call_.name, copied_);
    const InOneItem tested(call_.name, tested_);
    std::shared_ptr<Storage> positions = makePositions(all.size());
    roomy->distribute(Distribution::single(device));
    std::size_t kept = 0;
    const std::vector<Operand> operands = followedBy(
        followedBy({allOf(roomy.get(), Mode::write), allOf(positions.get(), Mode::write)}, copied,
                   1),
        tested, 1);
    try {
      kept = steps_.selectAll({call_.name, operands, call_.hasGpuCode});
    } catch (const OutOfMemory&) {
      return false;
    }
    draft_ = std::move(roomy);
    positions_ = std::move(positions);
    if (positions_) setSize(*positions_, kept, call_.name);
    shares_[static_cast<std::size_t>(device)] = kept;
    shortenDraft(*draft_, kept, call_.name);
    return true;
  }

  /// Adds what is kept of a slab to the draft.
  void appendKept(Range slab) {
    std::vector<Range> parts = parts_;
    for (Range& part : parts) part = part.intersect(slab);
    const Tiling tiling(std::move(parts));
    const std::size_t tiles = tiling.tileCount();

    MirroredVector<std::size_t> ends(tiles, uninitialized, context_);
    ends.setName("(ends)");
    ends.distribute(Distribution::weighted(tiling.tilesOfParts()));
    MirroredVector<PickWord> picks(tiles * kTileColumns, uninitialized, context_);
    picks.setName("(picks)");
    const auto picksAs = [&](Mode mode) {
      Operand operand = operandOf(picks, mode);
      operand.itemLength = kTileColumns;
      operand.numbers = mode == Mode::write ? numberFormatOf<PickWord>() : nullptr;
      return operand;
    };
    const InTiles tested(call_.name, tested_, tiling);
    const std::vector<Operand> picking =
        followedBy({operandOf(ends, Mode::write), picksAs(Mode::write)}, tested, tiles);
    steps_.pick({call_.name, picking, call_.hasGpuCode}, tiling);
    steps_.scan(call_.name, ends);

    KeptElements pattern(call_.name, ends, steps_);
    const Range added = Range{0, pattern.keptBy(tiles)}.shifted(draft_->size);
    if (added.empty()) return;
    const auto append = [&](Storage& to, std::span<const Operand> input, const auto& copy) {
      if (added.end > to.capacity) {
        const std::size_t most = added.end + (elementCount_ - tiling.elements().end);
        reserveCapacity(to, std::min(most, kGrowthFactor * added.end));
      }
      setSize(to, added.end, call_.name);
      const InTiles copied(call_.name, input, tiling);
      std::vector<Operand> copying =
          followedBy({operandOf(ends), picksAs(Mode::read)}, copied, tiles);
      copying.push_back({.storage = &to, .range = added, .mode = Mode::write, .pattern = &pattern});
      copy({call_.name, copying, call_.hasGpuCode}, tiling);
    };
    append(*draft_, copied_, steps_.copy);
    if (!positions_) return;
    append(*positions_, {{Operand{.range = {0, elementCount_}}}}, steps_.copyPositions);
    Range own;
    for (std::size_t device = 0; const double count : tiling.tilesOfParts()) {
      own = {own.end, own.end + static_cast<std::size_t>(count)};
      shares_[device++] += pattern.keptBy(own.end) - pattern.keptBy(own.begin);
    }
  }

  const Job& call_;
  const std::span<const Operand> copied_;
  const std::span<const Operand> tested_;
  const std::size_t elementCount_;
  Storage& out_;
  const SelectionSteps& steps_;
  const Context context_;
  const std::vector<Range> parts_;  // for each device
  std::shared_ptr<Storage> draft_ = makeDraft(out_, 0, call_.name);
  std::shared_ptr<Storage> positions_ = makePositions(0);
  std::vector<std::size_t> shares_ = std::vector<std::size_t>(parts_.size());
};

}  // namespace

Selected runSelection(const Job& call, std::size_t firstTested, Storage& out,
                      const SelectionSteps& steps) {
  refuseShared(call);
  Selected selected;
  AlgorithmCall(call, {{allOf(&out, Mode::write)}}).run([&] {
    selected = Selection(call, firstTested, out, steps).run();
  });
  return selected;
}

}  // namespace mirrored::detail
