#include "algorithms/cuts.hpp"

#include <algorithm>
#include <numeric>
#include <utility>

namespace mirrored::detail {
namespace {

// A round narrows a cut by at least a third of the samples that it takes from each run. It costs a
// wait, and some time for each sample.
constexpr std::size_t kSamplesPerRound = 4096;
constexpr std::size_t kLeastSamplesPerRun = 12;
constexpr std::size_t kLeastElementsPerSample = 64;
// Walking past a sample costs this much less than fetching it alone.
constexpr std::size_t kWalksPerFetch = 4;

/// The multiples of `stride` in a range, by their numbers.
Range multiplesIn(Range range, std::size_t stride) {
  return {ceilDiv(range.begin, stride), ceilDiv(range.end, stride)};
}

/// What one cut does not know of one run: the elements that may lie on either side.
struct Window {
  Range elements;
  std::size_t firstSample = 0;  ///< Among those of a round.
};

/// The search for one cut through all the runs.
class Cut {
 public:
  /// `before` elements are to precede it.
  Cut(std::span<const Range> runs, std::size_t before) {
    for (const Range run : runs) windows.push_back({run});
    goal_ = before + sums().begin;
    closeIfDecided();
  }

  std::vector<Window> windows;  ///< Once it is found, it lies where each begins.

  [[nodiscard]] bool isFound() const { return sums().begin == goal_; }

  /// Walks through its samples in merged order. How much precedes one is known to within a stride
  /// in each other run, which for most of them tells on which side they are.
  void narrow(std::size_t stride, std::span<const std::uint32_t> places) {
    const std::vector<std::uint32_t> merged = runsInMergedOrder(stride, places);
    const std::vector<Window> old = windows;
    std::vector<Range> gaps;  // of each run: what lies between its last sample and its next
    Range preceding;          // their sums
    for (const auto& [elements, firstSample] : old) {
      gaps.push_back(elements.intersect({0, roundUp(elements.begin, stride)}));
      preceding = {preceding.begin + gaps.back().begin, preceding.end + gaps.back().end};
    }
    for (const std::uint32_t run : merged) {
      const Range gap = gaps[run];
      Range& open = windows[run].elements;
      if (preceding.end < goal_) open.begin = gap.end + 1;
      if (preceding.begin + gap.size() >= goal_) open.end = std::min(open.end, gap.end);
      gaps[run] = {gap.end + 1, std::min(gap.end + stride, old[run].elements.end)};
      preceding.begin += gaps[run].begin - gap.begin;
      preceding.end += gaps[run].end - gap.end;
    }
    closeIfDecided();
  }

 private:
  [[nodiscard]] Range sums() const {
    Range all;
    for (const Window& window : windows)
      all = {all.begin + window.elements.begin, all.end + window.elements.end};
    return all;
  }

  /// The run of each of its samples, by a counting sort. Only these numbers are used, so that a
  /// run's samples keep their order whatever their places.
  [[nodiscard]] std::vector<std::uint32_t> runsInMergedOrder(
      std::size_t stride, std::span<const std::uint32_t> places) const {
    const auto forEachSample = [&](const auto& visit) {
      for (std::uint32_t run = 0; const auto& [elements, firstSample] : windows) {
        for (const std::size_t place :
             places.subspan(firstSample, multiplesIn(elements, stride).size()))
          visit(run, place);
        ++run;
      }
    };
    Range used;
    forEachSample([&](std::uint32_t, std::size_t place) { used = used.hull({place, place + 1}); });
    std::vector<std::uint32_t> next(used.size() + 1);
    forEachSample([&](std::uint32_t, std::size_t place) { ++next[place - used.begin + 1]; });
    std::partial_sum(next.begin(), next.end(), next.begin());
    std::vector<std::uint32_t> runs(next.back());
    forEachSample(
        [&](std::uint32_t run, std::size_t place) { runs[next[place - used.begin]++] = run; });
    return runs;
  }

  void closeIfDecided() {
    if (sums().end != goal_) return;
    for (Window& window : windows) window.elements.begin = window.elements.end;
  }

  std::size_t goal_ = 0;  // the sum of its positions in all the runs
};

/// One round. Its samples are the multiples of one stride, which cuts share where they overlap.
void narrowAll(std::span<Cut* const> cuts, std::span<const Range> runs, const SampleOrder& order) {
  std::vector<Window*> windows;
  std::size_t walked = 0;
  for (Cut* const cut : cuts) {
    for (Window& window : cut->windows) {
      window.firstSample = 0;
      walked += window.elements.size();
      if (!window.elements.empty()) windows.push_back(&window);
    }
  }
  std::ranges::sort(windows, {}, [](const Window* window) { return window->elements.begin; });
  std::size_t covered = 0;
  for (std::size_t end = 0; const Window* const window : windows) {
    covered += window->elements.intersect({end, SIZE_MAX}).size();
    end = std::max(end, window->elements.end);
  }
  const std::size_t budget =
      std::max(kLeastSamplesPerRun * runs.size() * cuts.size(),
               std::min(kSamplesPerRound, runs.back().end / kLeastElementsPerSample));
  std::size_t stride = ceilDiv(walked, kWalksPerFetch * budget);
  if (stride > 1)
    stride = std::max(stride, ceilDiv(covered, budget));  // neighbours are fetched together

  std::vector<std::size_t> positions;
  for (std::size_t next = 0; Window* const window : windows) {
    const Range own = multiplesIn(window->elements, stride);
    next = std::max(next, own.begin);
    window->firstSample = positions.size() - (next - own.begin);
    for (; next < own.end; ++next) positions.push_back(next * stride);
  }
  std::vector<std::size_t> ends;
  for (const Range run : runs)
    ends.push_back(
        static_cast<std::size_t>(std::ranges::lower_bound(positions, run.end) - positions.begin()));
  const std::vector<std::uint32_t> places = order(positions, ends);
  for (Cut* const cut : cuts) cut->narrow(stride, places);
}

}  // namespace

std::vector<std::vector<Range>> findCuts(std::span<const Range> runs,
                                         std::span<const std::size_t> lengths,
                                         const SampleOrder& order) {
  std::vector<Cut> cuts;
  cuts.reserve(lengths.size());
  std::vector<Cut*> open;
  std::size_t before = 0;
  for (const std::size_t length : lengths)
    open.push_back(&cuts.emplace_back(runs, before += length));
  while (std::erase_if(open, std::mem_fn(&Cut::isFound)), !open.empty())
    narrowAll(open, runs, order);

  std::vector<std::vector<Range>> pieces(lengths.size());
  std::vector<Range> rest(runs.begin(), runs.end());
  for (std::size_t slab = 0; slab < lengths.size(); ++slab) {
    std::size_t wanted = lengths[slab];  // it limits a piece only if two cuts cross
    for (std::size_t run = 0; run < runs.size(); ++run) {
      const std::size_t first = rest[run].begin;
      rest[run].begin = std::clamp(cuts[slab].windows[run].elements.begin, first, first + wanted);
      wanted -= pieces[slab].emplace_back(Range{first, rest[run].begin}).size();
    }
  }
  return pieces;
}

}  // namespace mirrored::detail
