#pragma once

#include "algorithms/algorithm_call.hpp"

namespace mirrored::detail {

/// An array that has `width` elements for each of some records, from its element `first`.
struct Column {
  Storage* array;
  std::size_t first = 0;
  std::size_t width = 1;

  [[nodiscard]] Range elementsOf(Range records) const {
    return records.scaled(width).shifted(first);
  }
  [[nodiscard]] std::size_t bytesEach() const { return width * array->elementSize; }
};

/// Keys, and the values that go with them, each in a column of its own. The keys come first.
struct Records {
  std::vector<Column> columns;
  std::size_t count = 0;
  std::vector<std::shared_ptr<Storage>> owned{};  ///< The arrays; none if they are the user's.

  /// Takes arrays that have one element for each record.
  static Records of(std::vector<std::shared_ptr<Storage>> arrays);

  [[nodiscard]] const Column& keys() const { return columns.front(); }
  [[nodiscard]] std::size_t bytesEach() const;
  /// Those of them that are in the user's own memory on `device`, and so need no room there.
  [[nodiscard]] std::size_t bytesEachAtHomeOn(Memory device) const;
  /// Some of them, numbered from 0.
  [[nodiscard]] Records slice(Range records) const;
  /// New arrays for `size` records of the same kind.
  [[nodiscard]] Records blank(std::size_t size) const;
};

/// Sorted runs of records that lie one after another.
struct Runs {
  Records records;
  std::vector<std::size_t> ends;  ///< Of each run. None is empty.
};

/// Queues copies of some sorted `pieces` straight to `worker`, from wherever they are. Pieces that
/// lie together already are not copied.
Runs bringTogether(const AlgorithmCall& call, const Records& from, std::span<const Range> pieces,
                   Memory worker);

/// Sends each rank its one of `pieces`, and gives what has come, in the order of the ranks. The
/// rank's own piece stays in the memories that have it. Collective.
Runs exchangeAmongRanks(const AlgorithmCall& call, const Records& from,
                        std::span<const Range> pieces);

/// Gives the arrays host memory for passing through `device` in slabs, pinned if that will pay.
void expectStreaming(const Records& records, Memory device);
/// Starts bringing records to a memory. If they are to `stay`, arrays that grow get slack there.
void startBringing(const AlgorithmCall& call, const Records& records, Memory to, bool stay = false);

}  // namespace mirrored::detail
