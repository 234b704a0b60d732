#include "device/error_codes.hpp"
#include "mirrored/runtime/team.hpp"
#include "runtime/jobs/scheduler.hpp"
#include "runtime/patterns/answers.hpp"
#include "runtime/patterns/integers.hpp"
#include "runtime/patterns/lender.hpp"

namespace mirrored::detail {
namespace {

constexpr const char* kSegments = "segments";
// From this mean length on, results are far cheaper to move than values.
constexpr std::size_t kLongSegment = 64;
// From this length on, a segment that may lie on several devices gets a job of its own.
constexpr std::size_t kSharedSegment = 256;

/// The offsets of segments: each reads its own and the next. `Segments` inspects them.
class Borders final : public Nesting {
 public:
  explicit Borders(std::span<const Operand> offsets) : Nesting(kSegments, offsets) {}

  [[nodiscard]] Range innerOf(Range segments) const override {
    return segments.empty() ? Range{} : Range{segments.begin, segments.end + 1};
  }

 private:
  [[nodiscard]] bool dependsOnData() const override { return false; }
  [[nodiscard]] Footprint spread() const override { return {1, 1}; }
};

/// The values of segments: some segments read those between their first and last offset.
class Segments final : public Nesting {
 public:
  Segments(std::span<const Operand> values, std::span<const Operand> offsets, OffsetSteps&& steps)
      : Nesting(kSegments, values), borders_(offsets), steps_(std::move(steps)) {}

  [[nodiscard]] std::size_t count() const {
    return std::max<std::size_t>(borders_.innerCount(), 1) - 1;
  }
  void addTo(OperandList& list) const {
    addBehindMarker(list, count());
    borders_.addBehindMarker(list, count());
  }
  /// The length of the longest segment that has been inspected.
  [[nodiscard]] std::size_t longest() const { return seen_.longest; }
  /// Has the next job sized by its own segments alone.
  void forget() { seen_ = {}; }

  [[nodiscard]] Range innerOf(Range segments) const override { return seen_.values.of(segments); }

  void inspect(Range segments, const Worker& worker) override {
    summarise(segments, worker);
    Nesting::inspect(segments, worker);
  }

  void prepare(Range segments, const Worker& worker) override {
    inspect(segments, worker);
    Nesting::prepare(segments, worker);
    borders_.prepare(segments, worker);
  }

  void localize(Range segments, Lender& lender) override {
    borders_.localize(segments, lender);
    if (!segments.empty()) summarise(segments, lender.worker());
    Nesting::localize(segments, lender);
  }

 private:
  struct Seen {
    Findings values;
    std::size_t longest = 0;
    std::size_t mean = 0;  ///< The greatest mean length of the segments of a part.
  };

  [[nodiscard]] bool dependsOnData() const override { return true; }
  [[nodiscard]] Footprint spread() const override {
    const std::size_t mean =
        std::max<std::size_t>(seen_.values.isEmpty() ? overallMean() : seen_.mean, 1);
    return {seen_.longest - std::min(seen_.longest, mean), mean};
  }
  // Work is split before the offsets are looked at, and so as if the segments were even.
  [[nodiscard]] bool letsInputLead() const override { return overallMean() >= kLongSegment; }
  [[nodiscard]] std::size_t outerAt(std::size_t value) const override {
    return static_cast<std::size_t>(__uint128_t{value} * count() / innerCount());
  }
  [[nodiscard]] std::size_t overallMean() const {
    return count() == 0 ? 0 : innerCount() / count();
  }

  void summarise(Range segments, const Worker& worker) {
    if (seen_.values.has(segments, worker)) return;
    borders_.inspect(segments, worker);
    const Integers offsets{kSegments, steps_.input, borders_.inner(), borders_.innerOf(segments),
                           worker};
    const OffsetSummary summary = offsets.checkedSummary(steps_, innerCount());
    seen_.values.add(segments, {summary.first, summary.last});
    seen_.longest = std::max(seen_.longest, summary.longest);
    seen_.mean = std::max(seen_.mean, ceilDiv(summary.last - summary.first, segments.size()));
  }

  Borders borders_;
  const OffsetSteps steps_;
  Seen seen_;
};

/// One call of `reduceSegments`. Where there is no room it halves the segments, until those that
/// are too long stand alone.
class SegmentReduction {
 public:
  SegmentReduction(const Job& job, const SegmentSteps& steps) : job_(job), steps_(steps) {}

  void run(std::span<const std::size_t> shares) {
    try {
      if (shares.empty()) reduce({0, segments_.count()});
      Range own;
      for (Memory device = 0; device < std::ssize(shares); ++device) {
        own = {own.end, own.end + shares[static_cast<std::size_t>(device)]};
        if (!own.empty()) reduceShare(own, device, shares.size() > 1);
      }
    } catch (const OutOfMemory& error) {
      if (!wroteOutput_) throw;
      throwPartlyWritten(job_.name, error);
    }
  }

 private:
  // The last segment may go on over other devices, which then reduce their own values.
  void reduceShare(Range own, Memory device, bool hasNeighbours) {
    job_.worker = {&runtimeOf(job_), device};
    const Range last{own.end - 1, own.end};
    if (hasNeighbours) segments_.inspect(last, job_.worker);
    if (hasNeighbours && segments_.innerOf(last).size() >= kSharedSegment) {
      reduceAlone(last);
      --own.end;
    }
    if (!own.empty()) reduce(own);
  }

  void reduce(Range items) {
    try {
      segments_.forget();
      job_.only = items;
      steps_.reduceMany(job_);
    } catch (const OutOfMemory&) {
      if (segments_.longest() < 2) throw;
      const std::size_t middle = items.begin + items.size() / 2;
      if (middle == items.begin) {
        reduceAlone(items);
      } else {
        reduce({items.begin, middle});
        reduce({middle, items.end});
      }
    }
    wroteOutput_ = true;
  }

  void reduceAlone(Range segment) {
    const Range values = segments_.innerOf(segment);
    const Excerpt excerpt(job_.name, segments_.inner(), values);
    std::vector<Operand> operands = excerpt.operands(values.size());
    const Operand& out = job_.operands.front();
    operands.push_back({.storage = out.storage,
                        .range = segment.shifted(out.range.begin),
                        .mode = Mode::combine,
                        .pattern = &kWholeOperand,
                        .numbers = out.numbers});
    steps_.reduceOne({job_.name, operands, job_.hasGpuCode});
  }

  Job job_;
  const SegmentSteps& steps_;
  Segments& segments_ = static_cast<Segments&>(*job_.operands[1].pattern->inspector());
  bool wroteOutput_ = false;
};

}  // namespace

void addSegments(OperandList& list, std::size_t firstValue, OffsetSteps steps) {
  const std::span<const Operand> offsets = list.from(steps.input.firstOperand);
  const auto values = list.from(firstValue).first(steps.input.firstOperand - firstValue);
  const Segments& segments = list.arena.make<Segments>(values, offsets, std::move(steps));
  list.dropFrom(firstValue);
  segments.addTo(list);
}

// Ranks must all make the same calls, so they cannot halve their segments.
void runSegmentReduction(const Job& job, const SegmentSteps& steps,
                         std::span<const std::size_t> shares) {
  if (teamOf(job) != nullptr) return steps.reduceMany(job);
  SegmentReduction(job, steps).run(shares);
}

}  // namespace mirrored::detail
