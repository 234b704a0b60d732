#include "algorithms/cuts.hpp"
#include "algorithms/sorter.hpp"
#include "mirrored/device/message.hpp"

namespace mirrored::detail {
namespace {

/// This process's records. Throws `std::invalid_argument` unless the containers go together.
Records recordsOf(const Job& call) {
  const Operand& keys = call.operands.front();
  const std::size_t count = keys.range.size();
  Records records{{}, keys.team == nullptr ? count : keys.storage->size};
  for (const Operand& operand : call.operands) {
    const bool hasRows = operand.shape.rank > 1 && operand.shape.extents[0] == count;
    if (!hasRows && operand.range.size() != count)
      refuse(call.name, "operands of unequal sizes, ", count, " and ", operand.range.size());
    refuseOverlap(call.name, operand, std::span(call.operands.data(), &operand));
    const std::size_t width = hasRows ? rowLengthOf(operand.shape) : 1;
    if (Team* const team = teamOf(call)) {
      Operand both[] = {keys, operand};
      both[1].itemLength = std::max<std::size_t>(width, 1);
      static_cast<void>(
          team->split({call.name, both, false}));  // throws unless they are split alike
    }
    records.columns.push_back({operand.storage, operand.range.begin, width});
  }
  return records;
}

/// Each rank sorts its block into a run, and then merges its block from the pieces that it is sent.
/// All ranks see the same samples and compare them on the host, so they find the same cuts.
void sortAmongRanks(AlgorithmCall& call, Sorter& sorter, const Records& block,
                    const Partition& blocks) {
  const int self = call.team()->rank();
  const Range own = blocks.part(self);
  const Records sorted = block.blank(block.count);
  sorter.sort(block, sorted);
  std::vector<Range> runs;
  std::vector<std::size_t> lengths;
  lengths.reserve(static_cast<std::size_t>(blocks.partCount()));
  for (int rank = 0; rank < blocks.partCount(); ++rank)
    lengths.push_back(runs.emplace_back(blocks.part(rank)).size());
  const auto cuts = findCuts(runs, lengths, [&](auto positions, auto ends) {
    std::vector<std::size_t> local;
    for (const std::size_t i : positions) {
      if (own.contains({i, i + 1})) local.push_back(i - own.begin);
    }
    const std::vector<Range> toEach(runs.size(), {0, local.size()});
    const Runs all = exchangeAmongRanks(call, sorter.takeSamples(sorted, local, kHost), toEach);
    return sorter.placesOf(all.records, ends, kHost);
  });
  std::vector<Range> pieces;
  pieces.reserve(cuts.size());
  for (const auto& ofRank : cuts)
    pieces.push_back(ofRank[static_cast<std::size_t>(self)].countedFrom(own.begin));
  const Runs arrived = exchangeAmongRanks(call, sorted, pieces);
  call.agreeToWrite();
  sorter.merge(arrived, block);
}

}  // namespace

void runSort(const Job& job, const SortSteps& steps) {
  AlgorithmCall call({job.name, {}, job.hasGpuCode}, job.operands);
  call.run([&] {
    const Records records = recordsOf(job);
    Sorter sorter(call, steps);
    const Partition blocks = call.team() == nullptr
                                 ? Partition()
                                 : call.team()->split(call.jobOver(job.operands.first(1)));
    blocks.partCount() > 1 ? sortAmongRanks(call, sorter, records, blocks)
                           : sorter.sort(records, records);
  });
}

}  // namespace mirrored::detail
