#include "mirrored/device/message.hpp"
#include "runtime/patterns/answers.hpp"
#include "runtime/patterns/integers.hpp"
#include "runtime/patterns/packing.hpp"

namespace mirrored::detail {
namespace {

constexpr const char* kAround = "around";

/// The patterns of windows of segments. Some positions read the offsets from a radius below their
/// least centre to a radius above their greatest, and the values between those.
class SegmentWindows final : public Nesting {
 public:
  SegmentWindows(std::span<const Operand> centres, const Operand& values, const Operand& offsets,
                 std::size_t radius, SegmentWindowSteps&& steps)
      : Nesting(kAround, centres),
        radius_(std::min(radius, offsets.range.size())),
        steps_(std::move(steps)),
        offsets_(*this, offsets),
        values_(*this, values) {}

  void addTo(OperandList& list) const {
    addBehindMarker(list, innerCount(), innerShape());
    for (const Run* const run : {&offsets_, &values_}) list.add(run->array).pattern = run;
  }

  [[nodiscard]] Range innerOf(Range positions) const override { return positions; }

  void inspect(Range positions, const Worker& worker) override {
    if (offsets_.found.has(positions, worker)) return;
    Nesting::inspect(positions, worker);
    const Integers centres{kAround, steps_.centres, inner(), positions, worker};
    const Range hull = centres.checkedHull(steps_.bound, segmentCount(), "segments");
    if (const auto values = valuesOfAll(positions, worker)) {
      offsets_.found.add(positions, {0, segmentCount() + 1});
      return values_.found.add(positions, *values);
    }
    const Range reach{hull.begin - std::min(hull.begin, radius_),
                      std::min(hull.end + radius_, segmentCount()) + 1};
    const Integers offsets{kAround, steps_.offsets.input, {&offsets_.array, 1}, reach, worker};
    const OffsetSummary summary =
        offsets.checkedSummary(steps_.offsets, values_.array.range.size());
    offsets_.found.add(positions, reach);
    values_.found.add(positions, {summary.first, summary.last});
    values_.longest = std::max(values_.longest, summary.longest);
  }

  void prepare(Range positions, const Worker& worker) override {
    inspect(positions, worker);
    Nesting::prepare(positions, worker);
  }

 private:
  /// The pattern of the offsets or of the values.
  class Run final : public AccessPattern {
   public:
    Run(const SegmentWindows& windows, const Operand& array) : array(array), windows_(windows) {
      if (array.team != nullptr)
        refuse(kAround, "the values or the offsets are distributed; pass their local()");
    }

    [[nodiscard]] Touched touchedBy(const Operand& operand, Range items) const override {
      const Range run = found.of(operand.positionsOf(items));
      return {run, run.shifted(array.range.begin)};
    }

    // As if the centres rose evenly, and a window had one segment at most that is above the mean.
    [[nodiscard]] Footprint footprint(const Operand& operand) const override {
      const std::size_t size = found.all().size();
      const std::size_t segments =
          std::max<std::size_t>(windows_.offsets_.found.all().size(), 2) - 1;
      const std::size_t each = ceilDiv(size, segments);
      const std::size_t window = std::min(size, longest + 2 * windows_.radius_ * each);
      const std::size_t step = ceilDiv(size, std::max<std::size_t>(windows_.innerCount(), 1));
      return {window, std::min(step, each) * operand.itemLength};
    }
    [[nodiscard]] bool isIndirect() const override { return true; }

    const Operand array;
    Findings found;
    std::size_t longest = 1;  ///< The most elements that one inspected segment has.

   private:
    const SegmentWindows& windows_;
  };

  /// The values of all the segments, if a look at the offsets would gain nothing: they are known to
  /// be good, `worker` has them and the values already, and any window leaves it room.
  [[nodiscard]] std::optional<Range> valuesOfAll(Range positions, const Worker& worker) const {
    const Operand& offsets = offsets_.array;
    const Operand& values = values_.array;
    const auto isThere = [&](const Operand& array) {
      return array.range.size() * array.storage->elementSize <= roomOn(worker) / 4 &&
             lackOf(*array.storage, array.range, worker.memory).elements == 0;
    };
    if (!isDevice(worker.memory) || positions.size() < std::max<std::size_t>(innerCount(), 2))
      return {};
    const auto all = Memo::known<Range>(*offsets.storage, offsets.range, Memo::Topic::goodOffsets);
    if (!all || all->end > values.range.size() || !isThere(offsets) || !isThere(values)) return {};
    return *all;
  }

  [[nodiscard]] bool dependsOnData() const override { return true; }
  [[nodiscard]] bool keepsPositions() const override { return true; }
  [[nodiscard]] std::size_t segmentCount() const {
    return std::max<std::size_t>(offsets_.array.range.size(), 1) - 1;
  }

  const std::size_t radius_;
  const SegmentWindowSteps steps_;
  Run offsets_;
  Run values_;
};

}  // namespace

std::size_t checkedReach(std::ptrdiff_t radius) {
  if (radius < 0) refuse(kAround, "the radius ", radius, " is negative");
  return static_cast<std::size_t>(radius);
}

void addSegmentWindows(OperandList& list, const Operand& values, const Operand& offsets,
                       std::size_t radius, SegmentWindowSteps steps) {
  const std::size_t first = steps.centres.firstOperand;
  const SegmentWindows& windows =
      list.arena.make<SegmentWindows>(list.from(first), values, offsets, radius, std::move(steps));
  list.dropFrom(first);
  windows.addTo(list);
}

}  // namespace mirrored::detail
