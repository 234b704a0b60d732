#include "algorithms/cuts.hpp"

#include <algorithm>
#include <numeric>

namespace mirrored::detail {
namespace {

// A round narrows a cut by at least a third of the samples that it takes from each run. It costs a
// wait, and some time for each sample.
constexpr std::size_t kSamplesPerRound = 2048;
constexpr std::size_t kLeastSamplesPerRun = 12;

/// The search for one cut through all the runs.
class Cut {
 public:
  /// `before` elements are to precede it.
  Cut(std::span<const Range> runs, std::size_t before)
      : windows_(runs.begin(), runs.end()), goal_(before + sumOf(&Range::begin)) {
    closeIfDecided();
  }

  [[nodiscard]] bool isFound() const { return sumOf(&Range::begin) == goal_; }
  /// Where it lies in a run, once it is found.
  [[nodiscard]] std::size_t in(std::size_t run) const { return windows_[run].begin; }

  /// Appends the positions that the next round needs, about `count` for each run.
  void sample(std::size_t count, std::vector<std::size_t>& positions) {
    stride_ = ceilDiv(sumOf(&Range::end) - sumOf(&Range::begin), count * windows_.size());
    forEachSample([&](std::size_t, std::size_t position) { positions.push_back(position); });
  }

  /// Walks through its samples in merged order. How much precedes one is known to within a stride
  /// in each other run, which for most of them tells on which side they are.
  void narrow(std::span<const std::size_t> positions, std::span<const std::uint32_t> places) {
    std::vector<std::pair<std::uint32_t, std::size_t>> merged;
    forEachSample([&](std::size_t run, std::size_t position) {
      const auto found = std::ranges::lower_bound(positions, position) - positions.begin();
      merged.emplace_back(places[static_cast<std::size_t>(found)], run);
    });
    std::ranges::sort(merged);
    const std::vector<Range> old = windows_;
    const auto gapFrom = [&](std::size_t run, std::size_t first) {
      return Range{first, std::min(first + stride_ - 1, old[run].end)};
    };
    std::vector<Range> gaps;  // of each run: what lies between its last sample and its next
    Range preceding;          // their sums
    for (std::size_t run = 0; run < old.size(); ++run) {
      gaps.push_back(gapFrom(run, old[run].begin));
      preceding = {preceding.begin + gaps[run].begin, preceding.end + gaps[run].end};
    }
    for (const auto& [place, run] : merged) {
      const Range gap = std::exchange(gaps[run], gapFrom(run, gaps[run].end + 1));
      if (preceding.end < goal_) windows_[run].begin = gap.end + 1;
      if (preceding.begin + gap.size() >= goal_)
        windows_[run].end = std::min(windows_[run].end, gap.end);
      preceding.begin += gaps[run].begin - gap.begin;
      preceding.end += gaps[run].end - gap.end;
    }
    closeIfDecided();
  }

 private:
  [[nodiscard]] std::size_t sumOf(std::size_t Range::* side) const {
    std::size_t sum = 0;
    for (const Range window : windows_) sum += window.*side;
    return sum;
  }

  template <std::invocable<std::size_t, std::size_t> Visit>
  void forEachSample(const Visit& visit) const {
    for (std::size_t run = 0; run < windows_.size(); ++run) {
      for (std::size_t i = windows_[run].begin + stride_ - 1; i < windows_[run].end; i += stride_)
        visit(run, i);
    }
  }

  void closeIfDecided() {
    if (sumOf(&Range::end) != goal_) return;
    for (Range& window : windows_) window.begin = window.end;
  }

  std::vector<Range> windows_;  // of each run: the elements whose side is not known
  std::size_t goal_;            // the sum of its positions in all the runs
  std::size_t stride_ = 1;
};

void narrowAll(std::span<Cut* const> cuts, std::span<const Range> runs, const SampleOrder& order) {
  const std::size_t each =
      std::max(kLeastSamplesPerRun, kSamplesPerRound / (runs.size() * cuts.size()));
  std::vector<std::size_t> positions;
  for (Cut* const cut : cuts) cut->sample(each, positions);
  std::ranges::sort(positions);
  positions.erase(std::unique(positions.begin(), positions.end()), positions.end());
  std::vector<std::size_t> ends;
  for (const Range run : runs) {
    const auto end = std::ranges::lower_bound(positions, run.end) - positions.begin();
    ends.push_back(static_cast<std::size_t>(end));
  }
  const std::vector<std::uint32_t> places = order(positions, ends);
  for (Cut* const cut : cuts) cut->narrow(positions, places);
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
      rest[run].begin = std::clamp(cuts[slab].in(run), first, first + wanted);
      wanted -= pieces[slab].emplace_back(Range{first, rest[run].begin}).size();
    }
  }
  return pieces;
}

}  // namespace mirrored::detail
