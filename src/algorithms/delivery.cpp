#include "algorithms/bin_call.hpp"
#include "mirrored/algorithms/searching.hpp"
#include "runtime/mirror/mirror.hpp"
#include "runtime/patterns/packing.hpp"

namespace mirrored::detail {
namespace {

// Short windows leave room for the next upload, and evict less that is useful.
constexpr std::size_t kWindowsPerDevice = 4;
// More keys than this are downloaded only if their two ends show that they are sparse.
constexpr std::size_t kFewKeys = std::size_t{1} << 14;
// What it costs to copy a row alone, beside its bytes.
constexpr std::size_t kBytesPerCopy = 64;

/// The pattern of an output of which one kernel changes only some runs, if any are set.
class SomeRuns final : public AccessPattern {
 public:
  std::vector<Range> runs;
  bool needsOldValues = true;

  [[nodiscard]] Touched touchedBy(const Operand& operand, Range items) const override {
    return kWholeOperand.touchedBy(operand, items);
  }
  [[nodiscard]] Footprint footprint(const Operand& operand) const override {
    return kWholeOperand.footprint(operand);
  }
  [[nodiscard]] Scattered scattered() const override { return {runs, needsOldValues}; }
};

/// How many elements of `range` have holders that pass `test`.
template <std::predicate<Holders> Test>
std::size_t countWhere(Storage& array, Range range, const Test& test) {
  Mirror& mirror = array.mirror();
  const Lock lock = mirror.runtime().lock();
  mirror.collectHostWrites(range);
  return sizeOf(rangesWhere(mirror.validity(), range, test));
}

/// The output is done in windows of bins, each of which one device owns and has room for. Bins are
/// counted from the first that this process has.
class Delivery {
 public:
  Delivery(const BinCall& bins, const KeySteps& steps, const Records& results)
      : bins_(bins), steps_(steps), results_(results) {}

  void run() {
    results_.keys().array->mirror().countAsPartialResults();  // from here on, a list of bins
    const std::vector<Part> windows = cutIntoWindows();
    std::vector<std::size_t> borders;
    for (std::size_t k = 1; k < windows.size(); ++k)
      borders.push_back(firstBin_ + windows[k].items.begin);
    std::vector<std::size_t> ends = placesAmong(call_, steps_, results_, borders);
    ends.push_back(results_.count);
    for (std::size_t k = 0; k < windows.size(); ++k)
      deliverTo(windows[k].device, windows[k].items, {k == 0 ? 0 : ends[k - 1], ends[k]});
  }

 private:
  [[nodiscard]] std::vector<Part> cutIntoWindows() const {
    std::vector<Part> windows;
    for (const Part& part : bins_.owners()) {
      const std::size_t length = part.items.size();
      const std::size_t wanted =
          length * out_.bytesEach() + std::min(length, results_.count) * results_.bytesEach();
      const std::size_t room = call_.roomOn(part.device, wanted);
      appendSlabs(windows, part,
                  wanted <= room
                      ? length
                      : room / kWindowsPerDevice / (out_.bytesEach() + results_.bytesEach()));
    }
    return windows;
  }

  /// The bin of a result whose key the host has.
  [[nodiscard]] std::size_t binOf(std::size_t result) const {
    return AnyKeys{results_.keys().array->host, hasWideKeys_}[result] - firstBin_;
  }

  /// Whether the host has `hull` of the output, and `device` would have to evict to make room for
  /// it.
  [[nodiscard]] bool staysOnHost(Memory device, Range hull) const {
    Mirror& mirror = out_.array->mirror();
    const Lock lock = call_.runtime.lock();
    const Device& owner = call_.runtime.device(device);
    return bins_.binning.combinesAlikeOnHost && isKnownToHost(mirror.validity(), hull) &&
           !mirror.devices().find(device, hull) &&
           owner.allocatedBytes() + mirror.bytesOf(hull).size() > owner.ceiling();
  }

  /// Narrows `window` to the bins of some results, and gives the elements to count as changed. None
  /// means all of that window. It may hand the work from `device` to the host.
  SomeRuns runsToChange(Memory& device, Range& window, Range results) const {
    const auto isElsewhere = [=](Holders all) { return all != Holders::only(device); };
    if (!isDevice(device) || countWhere(*out_.array, out_.elementsOf(window), isElsewhere) == 0)
      return {};
    Storage& keys = *results_.keys().array;
    if (results.size() <= kFewKeys) copyDeviceToHost(keys, results);
    for (const std::size_t end : {results.begin, results.end - 1})
      copyDeviceToHost(keys, {end, end + 1});
    window = {binOf(results.begin), binOf(results.end - 1) + 1};
    SomeRuns some;
    some.needsOldValues = bins_.binning.readsOutput;
    if (results.size() == window.size()) some.runs = {out_.elementsOf(window)};
    if (2 * results.size() > window.size()) return some;

    // Whole blocks keep the directory short, but only a device that has them can take them over.
    const Range hull = out_.elementsOf(window);
    const std::size_t lacking = countWhere(
        *out_.array, hull, [=](Holders all) { return !all.has(device) && !all.has(kZeros); });
    const bool takesBlocks =
        lacking * out_.array->elementSize <= results.size() * (out_.bytesEach() + kBytesPerCopy);
    if (staysOnHost(device, hull)) device = kHost;
    if (takesBlocks) startBringing(call_, {{{out_.array, hull.begin}}, hull.size()}, device);
    const std::size_t unit =
        takesBlocks ? std::size_t{1} << blockShift(out_.array->elementSize) : 1;
    copyDeviceToHost(keys, results);
    some.needsOldValues = some.needsOldValues || takesBlocks;
    for (std::size_t k = results.begin, done = hull.begin; k < results.end; ++k) {
      const Range row = out_.elementsOf({binOf(k), binOf(k) + 1});
      if (row.end <= done) continue;
      appendRange(some.runs, row.inUnitsOf(unit).scaled(unit).intersect({done, hull.end}));
      done = some.runs.back().end;
    }
    return some;
  }

  void deliverTo(Memory device, Range window, Range results) {
    const bool replacesAll = bins_.binning.replacesAll;
    if (results.empty() && !replacesAll) return;
    const SomeRuns pattern = replacesAll ? SomeRuns() : runsToChange(device, window, results);
    const Operand out{out_.array,
                      out_.elementsOf(window),
                      {},
                      replacesAll ? Mode::write : Mode::update,
                      &pattern};
    Storage& keys = *results_.keys().array;
    call_.write([&] {
      call_.runOn(device,
                  {out, allOf(keys, results), allOf(*results_.columns.back().array, results)},
                  [&](const Job& job) {
                    bins_.binning.pairs.deliver(job, firstBin_ + window.begin, hasWideKeys_);
                  });
    });
  }

  const BinCall& bins_;
  const KeySteps& steps_;
  const Records& results_;
  AlgorithmCall& call_ = bins_.call;
  const bool hasWideKeys_ = results_.keys().bytesEach() > sizeof(std::uint32_t);
  const Column out_ = bins_.output();
  const std::size_t firstBin_ = bins_.heldBins().begin;
};

}  // namespace

std::vector<std::size_t> placesAmong(const AlgorithmCall& call, const KeySteps& steps,
                                     const Records& sorted, std::span<const std::size_t> needles) {
  const Range all{0, needles.size()};
  if (all.empty() || sorted.count == 0) return std::vector<std::size_t>(all.size());
  const auto sought = makeWorkingArray(call.runtime, "(places)", needles);
  const auto places = makeWorkingArray(call.runtime, "(places)", sizeof(std::size_t), all.size());
  const Operand operands[] = {
      {places.get(), all, {}, Mode::write},
      allOf(nullptr),
      allOf(*sorted.keys().array, sorted.keys().elementsOf({0, sorted.count})),
      {sought.get(), all}};
  runSearch(call.jobOver(operands), {steps.search});
  const auto found = download<std::size_t>(*places, all);
  return {found.begin(), found.end()};
}

void deliver(const BinCall& bins, const KeySteps& steps, const Records& results) {
  Delivery(bins, steps, results).run();
}

}  // namespace mirrored::detail
