#pragma once

#include <functional>

#include "mirrored/runtime/job.hpp"
#include "mirrored/runtime/operand_list.hpp"

// The untyped side of boxes, `segments` and `gathered`. Each function adds an input's operands to a
// list. One that wraps other inputs takes theirs out of the list, and puts them back behind a
// *marker*: an operand whose `Placed::items` are the positions of the wrapped input.

namespace mirrored::detail {

/// Adds two operands, of which a launch gets one: the box's hull, or else its elements, packed.
void addBoxInput(OperandList& list, Storage& storage, const Region& box);
/// Adds the one operand of a box that is written: its hull.
void addBoxOutput(OperandList& list, Storage& storage, const Region& box,
                  const NumberFormat* numbers);

/// The least and the greatest of some indices. Here and below, a negative one counts as huge.
struct IndexBounds {
  std::size_t least;
  std::size_t most;
};

/// An index or offset as the user wrote it.
inline std::string textOfIndex(std::size_t value, bool isSigned) {
  return isSigned ? std::to_string(static_cast<std::ptrdiff_t>(value)) : std::to_string(value);
}

/// What there is to know of some consecutive offsets.
struct OffsetSummary {
  std::size_t first;
  std::size_t last;
  std::size_t most;
  std::size_t longest = 0;  ///< The greatest difference between neighbours.
  Range drop{};             ///< The first two neighbours that decrease; else empty.
};

/// What a census finds in one block of an array.
struct Tally {
  std::uint32_t
      count;  ///< Of the indices that name it, although counting may stop at `Census::hot`.
  std::uint32_t lines;  ///< A bit for each of its 32 parts that one names.
};

/// A pass over the indices of a gather, which finds out where they are dense. The job's operands
/// are the index behind its marker, then the tallies, then the list.
struct Census {
  Range hull;     ///< Of the indices. The first block begins where it does.
  Range skipped;  ///< Indices that are neither counted nor listed.
  int shift;      ///< The log2 of the indices in a block.
  int lineShift = shift < 5 ? 0 : shift - 5;
  /// The count at which a block is cheaper to take in whole lines than from a list.
  std::uint32_t hot = 1;
  /// Whether to list the indices outside hot blocks, rather than to count. The list's first element
  /// is its length. With no tallies, no block is hot.
  bool lists = false;
};

/// What is known of an input of integers only where it is compiled.
struct IntegerInput {
  std::size_t firstOperand;  ///< In the list.
  bool isSigned;
  bool isStored;    ///< Whether it is a container, with which what is found can be kept.
  bool isCounting;  ///< Whether it is `indices`, whose values are their positions.
  bool hasGpuCode;
};

/// The kernels that look at the index of a gather. Each runs a job, and the first blocks.
struct IndexSteps {
  IntegerInput input;
  std::function<IndexBounds(const Job&)> bound;
  std::function<void(const Job&, const Census&)> census;
};

/// The same for the offsets of segments.
struct OffsetSteps {
  IntegerInput input;
  std::function<OffsetSummary(const Job&)> summarise;
};

/// Consecutive elements among the ghosts of a gather: those that lie outside its near run.
struct GhostRun {
  std::size_t first;   ///< In the array that is gathered from.
  std::size_t packed;  ///< Among the ghosts.
};

/// Adds the index behind a marker, then the near run of `array`, the sorted `GhostRun`s, and the
/// ghosts. An index names a row of the array, if that is a grid.
void addGather(OperandList& list, const Operand& array, IndexSteps steps);

/// Adds the values and then the offsets, each behind a marker. The values begin at `firstValue` in
/// the list, and end where the offsets begin.
void addSegments(OperandList& list, std::size_t firstValue, OffsetSteps steps);

/// The kernels that look at the centres and the offsets of windows of segments. Both block.
struct SegmentWindowSteps {
  IntegerInput centres;
  std::function<IndexBounds(const Job&)> bound;
  OffsetSteps offsets;
};

/// The radius of such windows. Throws `std::invalid_argument` if it is negative.
std::size_t checkedReach(std::ptrdiff_t radius);

/// Adds the centres behind a marker, then the offsets and the values of the segments within
/// `radius` of those.
void addSegmentWindows(OperandList& list, const Operand& values, const Operand& offsets,
                       std::size_t radius, SegmentWindowSteps steps);

/// The kernels of `reduceSegments`. Each runs a job.
struct SegmentSteps {
  /// For the call's own job, or some of its items.
  std::function<void(const Job&)> reduceMany;
  /// For a segment that no device has room for. The job has its values behind a marker, and one
  /// element to combine into.
  std::function<void(const Job&)> reduceOne;
};

/// Runs a job whose operands are an output and what `addSegments` has added. If `shares` are given,
/// they say how many segments begin on each device, and work follows them.
void runSegmentReduction(const Job& job, const SegmentSteps& steps,
                         std::span<const std::size_t> shares = {});

}  // namespace mirrored::detail
