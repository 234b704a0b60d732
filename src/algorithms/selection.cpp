#include "mirrored/algorithms/selection.hpp"

#include "device/error_codes.hpp"
#include "mirrored/containers/concepts.hpp"
#include "mirrored/runtime/open_write.hpp"
#include "mirrored/skeletons/numbers.hpp"
#include "runtime/jobs/checks.hpp"
#include "runtime/jobs/inspector.hpp"
#include "runtime/jobs/scheduler.hpp"

namespace mirrored::detail {
namespace {

// Short slabs leave room for the next upload, and evict less that is useful.
constexpr std::size_t kSlabsPerDevice = 4;
// One kernel needs room to keep everything. A result that is this much smaller moves out of it.
constexpr std::size_t kMostSpareFactor = 4;
// Growing from slab to slab copies what has been evicted, while spare room is only address space.
constexpr std::size_t kGrowthFactor = 16;

/// The pattern of a selection's input: each item is a tile.
class TileElements final : public AccessPattern {
 public:
  explicit TileElements(const Tiling& tiling) : tiling_(tiling), all_(tiling.elements()) {}

  /// What the tiles cover of an input, as an operand.
  [[nodiscard]] Operand of(const Operand& input) const {
    return {.storage = input.storage, .range = all_.shifted(input.range.begin), .pattern = this};
  }

  [[nodiscard]] Touched touchedBy(const Operand& operand, Range tiles,
                                  std::size_t /*total*/) const override {
    const Range elements = tiling_.elementsOf(tiles);
    return {elements, elements.shifted(operand.range.begin - all_.begin)};
  }
  [[nodiscard]] Footprint footprint(const Operand& operand, std::size_t /*total*/) const override {
    return {0, std::min(kTileLength, operand.range.size())};
  }

 private:
  const Tiling& tiling_;
  Range all_;
};

/// Finds from the scanned counts where the elements that some tiles keep go.
class KeptRanges final : public Inspector {
 public:
  KeptRanges(const char* name, const MirroredVector<std::size_t>& ends, const SelectionSteps& steps)
      : Inspector(*Internals::storage(ends)), name_(name), ends_(ends), steps_(steps) {}

  /// Blocks until it knows how many elements the first `tiles` keep.
  std::size_t keptBy(std::size_t tiles) {
    resolve({0, tiles});
    return answerFor({0, tiles}).size();
  }

 private:
  // Going through `keptBy` reads the border between two parts only once.
  Range inspect(Range tiles) override {
    if (tiles.begin != 0) return {keptBy(tiles.begin), keptBy(tiles.end)};
    return {0, tiles.empty() ? 0 : steps_.read(name_, ends_.slice(tiles.end - 1, 1))};
  }

  const char* name_;
  const MirroredVector<std::size_t>& ends_;
  const SelectionSteps& steps_;
};

/// The pattern of a selection's output: each item writes what its tile keeps.
class KeptElements final : public AccessPattern {
 public:
  explicit KeptElements(KeptRanges& ranges) : ranges_(ranges) {}

  [[nodiscard]] Touched touchedBy(const Operand& operand, Range tiles,
                                  std::size_t /*total*/) const override {
    const Range kept = ranges_.answerFor(tiles);
    return {kept, kept.shifted(operand.range.begin)};
  }
  [[nodiscard]] Footprint footprint(const Operand& operand, std::size_t /*total*/) const override {
    return {0, std::min(kTileLength, operand.range.size())};
  }
  [[nodiscard]] Inspector* inspector() const override { return &ranges_; }

 private:
  KeptRanges& ranges_;
};

/// One call. It builds the result in a draft, which is how the output can also be an input, and can
/// stay as it was after a failure.
class Selection {
 public:
  Selection(const Job& call, Storage& out, const SelectionSteps& steps)
      : call_(call), out_(out), steps_(steps), context_(out.context()), parts_(checkAndSplit()) {}

  void run() {
    if (elementCount() != 0) fillDraft();
    assignDraft(out_, *draft_, call_.name);
  }

 private:
  void fillDraft() {
    const bool fits = fitsWithoutEvicting();
    const auto only = std::ranges::find(parts_, Range{0, elementCount()});
    if (fits && only == parts_.end()) {
      appendKept(kEverything);
    } else if (!fits || !tryOneKernel(static_cast<int>(only - parts_.begin()))) {
      // Data that does not fit goes through both passes a slab at a time, so it is uploaded once.
      const std::size_t length = slabLength();
      for (std::size_t first = 0; first < elementCount(); first += length)
        appendKept({first, first + length});
    }
  }

  /// Throws if the call is wrong, and otherwise gives each device's elements. Work follows the
  /// first input that is a container, or else the output.
  std::vector<Range> checkAndSplit() {
    Runtime& runtime = context_.runtime();
    const Call lock(runtime, call_.name);
    const Operand output{.storage = &out_, .range = {0, out_.size}, .mode = Mode::write};
    const Operand unsized{.storage = &out_, .pattern = &kWholeOperand};
    const Operand operands[] = {call_.operands[0], call_.operands[1], unsized};
    for (const Operand& input : call_.operands) {
      if (input.storage == nullptr) continue;
      checkSameContext(call_.name, runtime, input.storage->mirror().runtime());
      checkUse(call_.name, input);
    }
    checkUse(call_.name, output);
    OpenWrite::checkNone(out_, output.range, call_.name);

    const Job job{call_.name, operands, call_.hasGpuCode};
    const Scheduler scheduler(job, runtime);
    std::vector<Range> parts(static_cast<std::size_t>(runtime.deviceCount()));
    for (const auto& [device, items] : scheduler.parts())
      parts[static_cast<std::size_t>(device)] = items;
    return parts;
  }

  [[nodiscard]] std::size_t elementCount() const { return call_.operands[0].range.size(); }

  /// The most bytes that each of some `elements` takes on `device`. An input that has room there
  /// already counts only with `countsPresent`.
  [[nodiscard]] std::size_t bytesEach(Memory device, Range elements, bool countsPresent) const {
    std::size_t bytes = out_.elementSize + 1;  // the picks and ends take less than one
    const Operand& copied = call_.operands.front();
    for (const Operand& input : call_.operands) {
      const bool repeats =
          &input != &copied && input.storage == copied.storage && input.range == copied.range;
      if (input.storage == nullptr || repeats) continue;
      if (countsPresent ||
          !input.storage->mirror().devices().find(device, elements.shifted(input.range.begin)))
        bytes += input.storage->elementSize;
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
    std::size_t length = elementCount();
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
    const Range all{0, elementCount()};
    const auto allOf = [](Storage* storage, Range range, Mode mode = Mode::read) {
      return Operand{.storage = storage, .range = range, .mode = mode, .pattern = &kWholeOperand};
    };
    std::shared_ptr<Storage> roomy = makeDraft(out_, all.size(), call_.name);
    const Operand operands[] = {allOf(roomy.get(), all, Mode::write),
                                allOf(call_.operands[0].storage, call_.operands[0].range),
                                allOf(call_.operands[1].storage, call_.operands[1].range),
                                {.range = {0, 1}}};  // the one item
    roomy->distribute(Distribution::single(device));
    setSize(*roomy, all.size(), call_.name);
    try {
      setSize(*roomy, steps_.selectAll({call_.name, operands, call_.hasGpuCode}), call_.name);
    } catch (const OutOfMemory&) {
      return false;
    }
    draft_ = std::move(roomy);
    if (draft_->size <= all.size() / kMostSpareFactor) trimDevices(*draft_, call_.name);
    return true;
  }

  /// Adds what is kept of a slab to the draft.
  void appendKept(Range slab) {
    std::vector<Range> parts = parts_;
    for (Range& part : parts) part = part.intersect(slab);
    const Tiling tiling(std::move(parts));
    const std::size_t tiles = tiling.tileCount();
    const TileElements inTiles(tiling);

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
    const Operand picking[] = {operandOf(ends, Mode::write), picksAs(Mode::write),
                               inTiles.of(call_.operands[1])};
    steps_.pick({call_.name, picking, call_.hasGpuCode}, tiling);
    steps_.scan(call_.name, ends);

    KeptRanges ranges(call_.name, ends, steps_);
    const KeptElements pattern(ranges);
    const Range added = Range{0, ranges.keptBy(tiles)}.shifted(draft_->size);
    if (added.empty()) return;
    if (added.end > draft_->capacity) {
      const std::size_t most = added.end + (elementCount() - tiling.elements().end);
      reserveCapacity(*draft_, std::min(most, kGrowthFactor * added.end));
    }
    setSize(*draft_, added.end, call_.name);
    const Operand copying[] = {
        operandOf(ends),
        picksAs(Mode::read),
        inTiles.of(call_.operands[0]),
        {.storage = draft_.get(), .range = added, .mode = Mode::write, .pattern = &pattern}};
    steps_.copy({call_.name, copying, call_.hasGpuCode}, tiling);
  }

  const Job& call_;
  Storage& out_;
  const SelectionSteps& steps_;
  const Context context_;
  const std::vector<Range> parts_;  // for each device
  std::shared_ptr<Storage> draft_ = makeDraft(out_, 0, call_.name);
};

}  // namespace

void runSelection(const Job& call, Storage& out, const SelectionSteps& steps) {
  const Cause cause(out.mirror().runtime().tracer(), call.name);
  try {
    Selection(call, out, steps).run();
  } catch (const DeviceError& error) {
    if (error.code() != static_cast<int>(ErrorCode::memoryAllocation)) throw;
    // What a job had partly written was the draft, so nothing has changed.
    throw OutOfMemory(message(call.name, "memory ran out before the result was complete"));
  }
}

}  // namespace mirrored::detail
