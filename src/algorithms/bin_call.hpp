#pragma once

#include "algorithms/records.hpp"
#include "mirrored/algorithms/binning.hpp"
#include "runtime/jobs/inspector.hpp"

namespace mirrored::detail {

/// The pattern of an array in which each worker of a job has `length` elements to itself. It learns
/// the workers by being inspected.
class PerWorker final : public AccessPattern, public Inspector {
 public:
  PerWorker(Runtime& runtime, const char* name, std::size_t elementSize, std::size_t length);

  /// The array, which starts as zeros.
  [[nodiscard]] Storage& array() const { return *array_; }
  [[nodiscard]] Operand operand() const {
    return {array_.get(), {0, array_->size}, {}, Mode::update, this};
  }
  [[nodiscard]] Range elementsOf(Memory worker) const;
  /// The items that have been done, and by whom.
  [[nodiscard]] const std::vector<Part>& parts() const { return parts_; }

  void inspect(Range items, const Worker& worker) override;
  [[nodiscard]] Touched touchedBy(const Operand& operand, Range items) const override;
  [[nodiscard]] Footprint footprint(const Operand& /*operand*/) const override {
    return {length_, 0};
  }
  [[nodiscard]] Inspector* inspector() const override { return self_; }

 private:
  [[nodiscard]] const Part* partWith(Range items) const;

  Inspector* self_ = this;
  std::size_t length_;
  std::shared_ptr<Storage> array_;
  std::vector<Part> parts_;
};

/// One call of `reduceByIndex`, `histogram` or `scatter`, once it has been checked.
class BinCall {
 public:
  BinCall(AlgorithmCall& call, const Binning& binning);

  AlgorithmCall& call;
  const Binning& binning;
  /// The number of indices, on all ranks.
  const std::size_t count;
  /// Each rank's indices, and its bins. With an output that every rank has, those are the bins that
  /// it works out. One process is the only rank.
  const Partition indicesOfRanks;
  const Partition binsOfRanks;

  [[nodiscard]] int rank() const { return call.team() == nullptr ? 0 : call.team()->rank(); }
  /// The bins that this process has in its output, and the container's first element of them.
  [[nodiscard]] Range heldBins() const;
  [[nodiscard]] Column output() const;
  /// The devices that own those bins, counted from the first.
  [[nodiscard]] std::vector<Part> owners() const;

  /// The operands of a job over the values alone.
  [[nodiscard]] std::vector<Operand> values() const;
  /// Queues a job whose items are the indices, as binning.hpp describes it. Returns the array in
  /// which each worker notes its worst index.
  [[nodiscard]] std::unique_ptr<PerWorker> readInputs(std::span<const Operand> outputs,
                                                      std::optional<Memory> worker,
                                                      const Step<>& step) const;
  /// Blocks for that, and throws `std::out_of_range` if an index was bad.
  void checkIndices(const PerWorker& worst) const;
  /// Does both as an awaited map on `device`, which writes the output. Returns false if it cannot.
  [[nodiscard]] bool tryAwaited(Memory device, std::optional<Memory> worker,
                                const Step<>& step) const;

 private:
  [[nodiscard]] std::size_t checkInputs() const;
  void checkIndex(std::size_t index) const;
  [[nodiscard]] Operand anchor() const;
  [[nodiscard]] std::vector<Operand> inputs() const;
};

/// Each device adds its values into a table of all the bins, and the tables are added up.
void binInTables(const BinCall& bins, const TableSteps& steps);
/// The values are sorted by their indices, and each run of them is reduced.
void binInPairs(const BinCall& bins);

/// Where each of some `needles` would go among sorted keys. It blocks.
std::vector<std::size_t> placesAmong(const AlgorithmCall& call, const KeySteps& steps,
                                     const Records& sorted, std::span<const std::size_t> needles);

/// Combines values into the output, on the devices that own it. `results` are sorted by their bins,
/// of which each has at most one.
void deliver(const BinCall& bins, const KeySteps& steps, const Records& results);

}  // namespace mirrored::detail
