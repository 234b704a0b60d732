#include "algorithms/bin_call.hpp"
#include "algorithms/runs.hpp"
#include "algorithms/sorter.hpp"
#include "mirrored/runtime/resizing.hpp"

namespace mirrored::detail {
namespace {

// These numbers fix how a bin's values are grouped, and so its bits. Each is a log2.
constexpr int kIndicesPerBinInBlock = 4;
constexpr int kShortestBlock = 10;
constexpr int kLeastBlocks = 2;
constexpr int kBlocksJoined = 6;

/// The pattern of an array that has an element for each of a rank's items.
class OfRanksItems final : public AccessPattern {
 public:
  explicit OfRanksItems(std::size_t first) : first_(first) {}

  [[nodiscard]] Touched touchedBy(const Operand& /*operand*/, Range items) const override {
    return items.empty() ? Touched() : Touched{items, items.countedFrom(first_)};
  }
  [[nodiscard]] Footprint footprint(const Operand& /*operand*/) const override { return {0, 1}; }

 private:
  std::size_t first_;
};

int bitsFor(std::size_t count) {
  return static_cast<int>(std::bit_width(std::max<std::size_t>(count, 1) - 1));
}

/// Pairs of a key and a value are sorted, and each run of equal keys is reduced to one pair. Where
/// there are few bins, a key also has the number of its block of positions. Such pairs are sorted
/// nearly where they are, and so shrink before they travel. Each further round joins blocks, until
/// there is only one.
class PairReduction {
 public:
  explicit PairReduction(const BinCall& bins) : bins_(bins) {
    const int block = std::max(layout_.binBits + kIndicesPerBinInBlock, kShortestBlock);
    layout_.blockBits = positionBits_ > block + kLeastBlocks ? block : positionBits_;
    layout_.isWide = keyBits() > 32;
  }

  void run() {
    Records pairs = reduceRuns(sorted(makePairs()));
    while (layout_.blockBits < positionBits_) {
      layout_.blockBits = std::min(layout_.blockBits + kBlocksJoined, positionBits_);
      const Operand keys{pairs.keys().array, {0, pairs.count}, {}, Mode::update};
      binning_.pairs.joinBlocks(call_.jobOver({&keys, 1}), layout_, kBlocksJoined);
      pairs = reduceRuns(sorted(std::move(pairs)));
    }
    if (hasRanks() && binning_.out.team == nullptr) {
      const std::vector<Range> toEach(static_cast<std::size_t>(rankCount()), {0, pairs.count});
      pairs = exchangeAmongRanks(call_, pairs, toEach).records;
    }
    call_.agreeToWrite();
    deliver(bins_, keySteps(), pairs);
  }

 private:
  [[nodiscard]] int keyBits() const { return layout_.binBits + positionBits_ - layout_.blockBits; }
  [[nodiscard]] const KeySteps& keySteps() const {
    return layout_.isWide ? binning_.pairs.wideKeys : binning_.pairs.narrowKeys;
  }
  [[nodiscard]] int rankCount() const { return bins_.binsOfRanks.partCount(); }
  [[nodiscard]] bool hasRanks() const { return rankCount() > 1; }

  Records makePairs() {
    const Range own = bins_.indicesOfRanks.part(bins_.rank());
    const auto keys = makeBlank(binning_.out.storage->context(), "(indices)",
                                layout_.isWide ? sizeof(std::uint64_t) : sizeof(std::uint32_t),
                                own.size(), call_.name);
    const auto values = makeBlank(keys->context(), "(values)", binning_.width * binning_.valueBytes,
                                  own.size(), call_.name);
    const OfRanksItems pattern(own.begin);
    const Operand outputs[] = {
        {keys.get(), {0, own.size()}, {}, Mode::write, &pattern},
        {values.get(), {0, own.size()}, {}, Mode::write, &pattern, 1, binning_.numbers}};
    const auto worst = bins_.readInputs(
        outputs, {}, [&](const Job& job) { binning_.pairs.makePairs(job, layout_); });
    bins_.checkIndices(*worst);
    distributeAs(*keys, worst->parts());
    return Records::of({keys, values});
  }

  /// A rank owns its bins in the last round, and before that the blocks that begin among its items.
  [[nodiscard]] std::size_t firstKeyOf(int rank) const {
    if (layout_.blockBits == positionBits_) return bins_.binsOfRanks.part(rank).begin;
    return ceilDiv(bins_.indicesOfRanks.part(rank).begin, std::size_t{1} << layout_.blockBits)
           << layout_.binBits;
  }

  /// Each device sorts its `parts`, and merges the pairs of the bins that it owns.
  Records sortedTowardsOwners(Sorter& sorter, const Records& pairs,
                              std::span<const Part> parts) const {
    std::vector<Part> shares = bins_.owners();
    std::vector<std::size_t> borders;
    borders.reserve(shares.size());
    for (Part& share : shares) borders.push_back(std::exchange(share.items, {}).end);
    Runs runs{pairs, {}};
    for (const Part& part : parts) {
      sorter.sort(pairs.slice(part.items), pairs.slice(part.items));
      runs.ends.push_back(part.items.end);
    }
    for (const Part& part : parts) {
      const auto ends = placesAmong(call_, keySteps(), pairs.slice(part.items), borders);
      for (std::size_t k = 0; k < ends.size(); ++k)
        shares[k].items.end += ends[k] - (k == 0 ? 0 : ends[k - 1]);
    }
    Records merged = pairs.blank(pairs.count);
    distributeAs(*merged.keys().array, shares);
    sorter.merge(runs, merged);
    return merged;
  }

  Records sorted(Records pairs) {
    Sorter sorter(call_, keySteps().sort, KeyHints{(std::uint64_t{1} << keyBits()) - 1});
    if (!hasRanks() && layout_.blockBits == positionBits_) {
      const std::vector<Part> parts =
          call_.partsOf({{Operand{pairs.keys().array, {0, pairs.count}}}});
      if (parts.size() > 1) return sortedTowardsOwners(sorter, pairs, parts);
    }
    sorter.sort(pairs, pairs);
    if (!hasRanks()) return pairs;
    std::vector<std::size_t> borders;
    for (int rank = 1; rank < rankCount(); ++rank) borders.push_back(firstKeyOf(rank));
    std::vector<Range> pieces{{0, pairs.count}};
    for (const std::size_t place : placesAmong(call_, keySteps(), pairs, borders))
      pieces.push_back({place, std::exchange(pieces.back().end, place)});
    const Runs arrived = exchangeAmongRanks(call_, pairs, pieces);
    pairs = pairs.blank(arrived.records.count);
    sorter.merge(arrived, pairs);
    return pairs;
  }

  Records reduceRuns(const Records& pairs) {
    if (pairs.count == 0) return pairs;
    Storage& keys = *pairs.owned.front();
    Storage& values = *pairs.owned.back();
    const Operand inputs[] = {{&keys, {0, pairs.count}}, {&values, {0, pairs.count}}};
    const std::size_t most = binning_.binCount << (positionBits_ - layout_.blockBits);
    ReducedRuns runs;
    keySteps().withRunSteps(pairs.owned.front(), pairs.owned.back(), [&](const RunSteps& steps) {
      runs = reduceRunsOf(call_, inputs, keys, values, most, steps);
    });
    return Records::of({runs.keys, runs.values});
  }

  const BinCall& bins_;
  AlgorithmCall& call_ = bins_.call;
  const Binning& binning_ = bins_.binning;
  const int positionBits_ = bitsFor(bins_.count);
  KeyLayout layout_{.binBits = bitsFor(binning_.binCount)};
};

}  // namespace

void binInPairs(const BinCall& bins) { PairReduction(bins).run(); }

}  // namespace mirrored::detail
