#include "algorithms/bin_call.hpp"
#include "mirrored/device/message.hpp"
#include "mirrored/runtime/indirect.hpp"
#include "runtime/jobs/checks.hpp"
#include "runtime/patterns/packing.hpp"

namespace mirrored::detail {
namespace {

// The two methods give a sum other bits, so these numbers may not depend on the devices or the
// data.
constexpr std::size_t kIndicesPerTabledBin = 16;
constexpr std::size_t kAlwaysTabledElements = 4096;

/// The pattern of a container that a job does not touch, but takes its context and ranks from.
class Untouched final : public AccessPattern {
 public:
  [[nodiscard]] Touched touchedBy(const Operand& /*operand*/, Range /*items*/) const override {
    return {};
  }
  [[nodiscard]] Footprint footprint(const Operand& /*operand*/) const override { return {}; }
  [[nodiscard]] bool isIndirect() const override { return true; }
};

constexpr Untouched kUntouched{};

Partition binsAmong(int ranks, const Binning& binning) {
  if (binning.out.team == nullptr) return Partition::even(binning.binCount, ranks);
  Partition bins = *binning.out.rows;
  if (bins.total() != 0) bins.scale(binning.binCount / bins.total());
  return bins;
}

}  // namespace

PerWorker::PerWorker(Runtime& runtime, const char* name, std::size_t elementSize,
                     std::size_t length)
    : length_(length),
      array_(
          makeWorkingArray(runtime, name, elementSize, elementsOf(runtime.deviceCount()).begin)) {}

Range PerWorker::elementsOf(Memory worker) const {
  const auto k = static_cast<std::size_t>(std::max(worker, 0));
  return Range{k, k + 1}.scaled(length_);
}

const Part* PerWorker::partWith(Range items) const {
  const auto part =
      std::ranges::find_if(parts_, [&](const Part& p) { return p.items.overlaps(items); });
  return part == parts_.end() ? nullptr : &*part;
}

void PerWorker::inspect(Range items, const Worker& worker) {
  if (partWith(items) == nullptr) parts_.push_back({worker.memory, items});
}

Touched PerWorker::touchedBy(const Operand& /*operand*/, Range items) const {
  const Part* const part = partWith(items);
  return part == nullptr ? Touched() : Touched{{0, length_}, elementsOf(part->device)};
}

BinCall::BinCall(AlgorithmCall& call, const Binning& binning)
    : call(call),
      binning(binning),
      count(checkInputs()),
      indicesOfRanks(call.team() == nullptr ? Partition::even(count, 1)
                                            : call.team()->split(call.jobOver(inputs()))),
      binsOfRanks(binsAmong(indicesOfRanks.partCount(), binning)) {}

std::size_t BinCall::checkInputs() const {
  const std::span<const Operand> all = binning.inputs.operands;
  refuseOverlap(call.name, binning.out, all);
  const std::size_t indices = checkSizes(call.jobOver(all.first(binning.firstValue)));
  const std::span<const Operand> given = all.subspan(binning.firstValue);
  if (given.empty()) return indices;
  const std::size_t values = checkSizes(call.jobOver(given));
  const auto grid = std::ranges::find_if(given, hasExtents);
  if (binning.width == 1 && values != indices)
    refuse(call.name, "operands of unequal sizes, ", indices, " and ", values);
  if (binning.width != 1 && (values != checkedBytes(call.name, indices, binning.width) ||
                             (grid != given.end() && rowLengthOf(grid->shape) != binning.width))) {
    refuse(call.name, "the output is a grid, so ", indices, " indices need as many rows of ",
           binning.width, ", but the values are ",
           grid == given.end() ? std::to_string(values) : describe(grid->shape));
  }
  return indices;
}

Range BinCall::heldBins() const {
  return binning.out.team == nullptr ? Range{0, binning.binCount} : binsOfRanks.part(rank());
}

Column BinCall::output() const {
  return {binning.out.storage, binning.out.range.begin, binning.width};
}

std::vector<Part> BinCall::owners() const {
  const Operand all{.storage = binning.out.storage,
                    .range = output().elementsOf({0, heldBins().size()}),
                    .itemLength = binning.width};
  return call.partsOf({&all, 1});
}

Operand BinCall::anchor() const {
  const std::span<const Operand> all = binning.inputs.operands;
  const auto shared = std::ranges::find_if(all, [](const Operand& any) { return any.team; });
  Operand operand = binning.out.team != nullptr || shared == all.end() ? binning.out : *shared;
  operand.mode = Mode::read;
  operand.pattern = &kUntouched;
  return operand;
}

std::vector<Operand> BinCall::inputs() const {
  constexpr std::size_t kMostAdded = 4;
  std::vector<Operand> all;
  all.reserve(binning.inputs.operands.size() + kMostAdded);
  all.assign(binning.inputs.operands.begin(), binning.inputs.operands.end());
  for (Operand& operand : std::span(all).subspan(binning.firstValue))
    operand.itemLength = std::max<std::size_t>(binning.width, 1);
  all.push_back(anchor());
  return all;
}

std::vector<Operand> BinCall::values() const {
  const std::span<const Operand> given = binning.inputs.operands.subspan(binning.firstValue);
  std::vector all(given.begin(), given.end());
  all.push_back(anchor());
  return all;
}

std::unique_ptr<PerWorker> BinCall::readInputs(std::span<const Operand> outputs,
                                               std::optional<Memory> worker,
                                               const Step<>& step) const {
  auto worst = std::make_unique<PerWorker>(call.runtime, "(bad index)", sizeof(std::size_t), 1);
  std::vector<Operand> operands = inputs();
  operands.push_back(worst->operand());
  operands.insert(operands.end(), outputs.begin(), outputs.end());
  Job job = call.jobOver(operands, worker);
  job.mayRepeat = false;
  step(job);
  return worst;
}

void BinCall::checkIndices(const PerWorker& worst) const {
  if (worst.parts().empty()) return;
  const Operand all{&worst.array(), {0, worst.array().size}};
  checkIndex(binning.findGreatest(call.jobOver({&all, 1}, worst.parts().front().device)));
}

bool BinCall::tryAwaited(Memory device, std::optional<Memory> worker, const Step<>& step) const {
  std::vector<Operand> operands = inputs();
  operands.back() = allOf(nullptr);
  operands.insert(operands.end(),
                  {allOf(nullptr), allOf(*binning.out.storage, binning.out.range, Mode::update)});
  Awaited awaited{device};
  Job job = call.jobOver(operands, worker);
  job.awaited = &awaited;
  if (!call.tryWrite([&] { return step(job), awaited.hasRun; })) return false;
  checkIndex(awaited.complaint);
  return true;
}

void BinCall::checkIndex(std::size_t index) const {
  if (index >= binning.binCount) {
    throw std::out_of_range(message(call.name, "the index ", textOfIndex(index, binning.isSigned),
                                    " is out of range for ", binning.binCount,
                                    binning.width == 1 ? " elements" : " rows"));
  }
}

void runBinning(const Binning& binning) {
  AlgorithmCall call(binning.inputs, {&binning.out, 1});
  call.run([&] {
    const BinCall bins(call, binning);
    if (binning.width == 0) return;
    const bool hasFewBins =
        bins.count / kIndicesPerTabledBin >= binning.binCount ||
        (binning.replacesAll && binning.out.range.size() <= kAlwaysTabledElements);
    if (binning.tables && hasFewBins && binning.binCount != 0 && bins.count != 0 &&
        bins.count <= binning.tables->mostIndices)
      return binInTables(bins, *binning.tables);
    binInPairs(bins);
  });
}

}  // namespace mirrored::detail
