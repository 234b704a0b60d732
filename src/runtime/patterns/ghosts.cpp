#include "runtime/patterns/ghosts.hpp"

#include <utility>

#include "coherence/range_list.hpp"
#include "mirrored/runtime/resizing.hpp"
#include "runtime/patterns/whole.hpp"
#include "runtime/runtime.hpp"

namespace mirrored::detail {
namespace {

constexpr const char* kIndexLists = "(index lists)";
// A list takes at most this share of a device, so that the index has room beside it.
constexpr std::size_t kListsPerDevice = 8;
// The near run takes in one block that is not dense for each so many that are.
constexpr std::ptrdiff_t kDenseBlocksPerGap = 4;

/// Sorts runs, joins those that touch, and takes `hole` out.
std::vector<Range> joinedWithout(std::vector<Range> runs, Range hole) {
  std::ranges::sort(runs, {}, &Range::begin);
  std::vector<Range> joined;
  for (const Range run : runs) {
    const Range fresh = run.intersect({joined.empty() ? 0 : joined.back().end, SIZE_MAX});
    for (const Range side : {Range{0, hole.begin}, Range{hole.end, SIZE_MAX}}) {
      if (fresh.overlaps(side)) appendRange(joined, fresh.intersect(side));
    }
  }
  return joined;
}

class GhostFinder {
 public:
  explicit GhostFinder(const GhostSearch& search) : search_(search) {
    census_.hot = static_cast<std::uint32_t>(std::max<std::size_t>(
        (search.rowBytes << census_.shift) / bytesToPack(search.rowBytes), 1));
  }

  Ghosts find() {
    // Tallies are worth making only if they take no more room than a list of every index.
    const std::size_t count = search_.index.positions.size();
    std::size_t unlisted = count;
    if (count >= census_.hot && blockCount() <= count) unlisted = findHotBlocks();
    if (unlisted != 0) listOthers(unlisted);

    Range near = search_.near ? search_.near->intersect(search_.hull) : densest_;
    std::vector<Range> runs = joinedWithout(std::move(named_), near);
    if (!search_.near && 4 * (near.size() + sizeOf(runs)) >= 3 * search_.hull.size()) {
      near = search_.hull;
      runs.clear();
    }
    for (Range& run : runs) run = run.scaled(search_.width);
    std::shared_ptr<Storage> table = tableOf(runs);
    return {near.scaled(search_.width), Packing(std::move(runs)), std::move(table)};
  }

 private:
  [[nodiscard]] Runtime& runtime() const { return *search_.index.worker.runtime; }
  [[nodiscard]] std::size_t blockLength() const { return std::size_t{1} << census_.shift; }
  [[nodiscard]] std::size_t blockCount() const {
    return ceilDiv(search_.hull.size(), blockLength());
  }

  void pass(const Integers& index, Storage* list) {
    census_.lists = list != nullptr;
    index.withJob([&](const Job& job) { search_.steps.census(job, census_); },
                  {{allOf(tallies_.get(), Mode::update), allOf(list, Mode::update)}});
  }

  /// Notes what is named of a hot block, and returns whether it is dense, and so taken whole.
  bool takeLines(Range block, std::uint32_t lines) {
    const std::size_t length = std::size_t{1} << census_.lineShift;
    const bool isDense =
        2 * length * static_cast<std::size_t>(std::popcount(lines)) >= block.size();
    if (isDense) appendRange(named_, block);
    for (; lines != 0 && !isDense; lines &= lines - 1) {
      const auto line = static_cast<std::size_t>(std::countr_zero(lines));
      appendRange(named_,
                  Range{line, line + 1}.scaled(length).shifted(block.begin).intersect(block));
    }
    return isDense;
  }

  /// Returns how many indices a list of the others must have room for; 0 if there are none.
  std::size_t findHotBlocks() {
    tallies_ = makeWorkingArray(runtime(), kIndexLists, sizeof(Tally), blockCount());
    pass(search_.index, nullptr);
    const auto tallies = download<Tally>(*tallies_, {0, blockCount()});
    std::size_t listed = 0;
    bool needsList = false;
    std::size_t start = search_.hull.begin;  // of the best stretch that ends at this block
    std::ptrdiff_t score = 0;
    std::ptrdiff_t best = 0;
    for (std::size_t k = 0; k < tallies.size(); ++k) {
      const auto [count, lines] = tallies[k];
      const Range block =
          Range{k, k + 1}.scaled(blockLength()).shifted(search_.hull.begin).intersect(search_.hull);
      const bool isHot = count * blockLength() >= census_.hot * block.size();
      if (count < census_.hot) listed += count;
      needsList = needsList || (!isHot && count != 0);
      score += isHot && takeLines(block, lines) ? 1 : -kDenseBlocksPerGap;
      if (score > best) densest_ = {start, block.end};
      best = std::max(best, score);
      if (score <= 0) start = block.end;
      score = std::max<std::ptrdiff_t>(score, 0);
    }
    return needsList ? listed : 0;
  }

  void listOthers(std::size_t most) {
    const std::size_t room = roomOn(search_.index.worker) / kListsPerDevice / sizeof(std::size_t);
    Integers slab = search_.index;
    for (Range rest = slab.positions; !rest.empty(); rest.begin = slab.positions.end) {
      slab.positions = most <= room ? rest : rest.intersect({0, rest.begin + room + 1});
      const auto list = makeWorkingArray(runtime(), kIndexLists, sizeof(std::size_t),
                                         1 + std::min(most, slab.positions.size()));
      pass(slab, list.get());
      const std::size_t length = std::min(download<std::size_t>(*list, {0, 1})[0], list->size - 1);
      for (const std::size_t index : download<std::size_t>(*list, {1, 1 + length}))
        named_.push_back(Range{index, index + 1}.intersect(search_.hull));
    }
  }

  [[nodiscard]] std::shared_ptr<Storage> tableOf(std::span<const Range> runs) const {
    if (runs.empty()) return nullptr;
    auto table = makeWorkingArray(runtime(), kIndexLists, sizeof(GhostRun), runs.size());
    auto* entry = reinterpret_cast<GhostRun*>(assignOnHost(*table, runs.size(), kIndexLists));
    std::size_t packed = 0;
    for (const Range run : runs) *entry++ = {run.begin, std::exchange(packed, packed + run.size())};
    return table;
  }

  const GhostSearch& search_;
  Census census_{search_.hull, search_.near.value_or(Range()), blockShift(search_.rowBytes)};
  std::shared_ptr<Storage> tallies_;
  std::vector<Range> named_;  // the lines of hot blocks, and the listed indices
  Range densest_;
};

}  // namespace

Ghosts findGhosts(const GhostSearch& search) { return GhostFinder(search).find(); }

}  // namespace mirrored::detail
