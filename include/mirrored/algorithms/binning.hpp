#pragma once

#include <optional>

#include "mirrored/algorithms/key_runs.hpp"
#include "mirrored/algorithms/sorting.hpp"
#include "mirrored/device/annotations.hpp"

// The untyped side of `reduceByIndex`, `histogram` and `scatter`. A *bin* is what an index names in
// the output: an element, or a row of them.
//
// A job that reads the inputs has one item for each index. Its operands are those of the index and
// of the values, one that the kernel skips, a `std::size_t` that the kernel raises to each index
// that is out of range, and then its outputs.

namespace mirrored::detail {

/// The largest table that a kernel keeps in a GPU's zeroed memory.
inline constexpr std::size_t kMostAwaitedTableBytes = std::size_t{32} << 10;

/// For operators that can be applied in any order with the same result. A *table* has some planes,
/// each with one word for each element in a window of the output. It starts as zeros.
struct TableSteps {
  std::size_t wordBytes;
  bool takesMax;  ///< Whether words are combined by their maximum, and not by their sum.
  std::size_t mostIndices;
  /// Comes first. It is given a job over the values and the number of indices, and may block.
  std::function<std::size_t(const Job&, std::size_t)> countPlanes;
  /// Reads the inputs, and adds what falls in a window to the table that is its output.
  Step<Range> tally;
  /// Adds the table that is its second operand to its first.
  Step<> fold;
  /// Writes its first operand from the table that is its second, unless one of the `std::size_t`s
  /// of its third is no bin. It is told where the first element is in a plane, and a plane's
  /// length.
  Step<std::size_t, std::size_t> finish;
  /// Whether `tally` can be an awaited map, if the table has at most `kMostAwaitedTableBytes`. The
  /// job then has no array for bad indices, and the call's output in place of the table. The
  /// complaint is the worst index.
  bool mayBeAwaited;
};

/// A pair's key is its bin, and above that the number of the block that its position is in.
struct KeyLayout {
  int binBits;
  int blockBits = 0;    ///< The log2 of the positions in a block.
  bool isWide = false;  ///< Whether a key has 64 bits, and not 32.
};

/// Keys of either width.
struct AnyKeys {
  std::byte* data;
  bool isWide;

  MIRRORED_FN std::size_t operator[](std::size_t i) const {
    return isWide ? reinterpret_cast<std::uint64_t*>(data)[i]
                  : reinterpret_cast<std::uint32_t*>(data)[i];
  }
  MIRRORED_FN void set(std::size_t i, std::size_t key) const {
    if (isWide) {
      reinterpret_cast<std::uint64_t*>(data)[i] = key;
    } else {
      reinterpret_cast<std::uint32_t*>(data)[i] = static_cast<std::uint32_t>(key);
    }
  }
};

/// The steps that depend on the width of the keys.
struct KeySteps {
  SortSteps sort;
  /// Calls a function with the steps that reduce the runs of the given keys and values.
  std::function<void(const std::shared_ptr<Storage>&, const std::shared_ptr<Storage>&,
                     const std::function<void(const RunSteps&)>&)>
      withRunSteps;
  /// As in searching.hpp, with needles and places that are `std::size_t`.
  Step<> search;
};

/// For any operator. Each index and its value make a pair, whose value is one element of an array.
struct PairSteps {
  /// Reads the inputs, and writes the keys and the values.
  Step<KeyLayout> makePairs;
  KeySteps narrowKeys;
  KeySteps wideKeys;

  /// Turns the keys that are its operand into those of blocks that are longer by some bits.
  Step<KeyLayout, int> joinBlocks;
  /// Its operands are some bins of the output, and the keys and values that go there. It is told
  /// the first of those bins, and whether the keys are wide.
  Step<std::size_t, bool> deliver;
};

/// One call.
struct Binning {
  Job inputs;              ///< The operands of the index, and then those of the values, if any.
  std::size_t firstValue;  ///< Among those.
  bool isSigned;           ///< Whether the indices are.
  Operand out;
  std::size_t binCount;
  std::size_t width;            ///< The elements in a bin.
  std::size_t valueBytes;       ///< Of the accumulator.
  const NumberFormat* numbers;  ///< Set if a pair's value is one number.
  bool replacesAll;             ///< Whether bins start from `init`, and not from what they hold.
  bool readsOutput;
  bool combinesAlikeOnHost;  ///< Whether the operator is known to give the same bits there.
  /// Blocks for the greatest of the `std::size_t`s that are a job's operand.
  std::size_t (*findGreatest)(const Job&);
  PairSteps pairs;
  std::optional<TableSteps> tables{};
};

/// Checks the call, and chooses between tables and pairs. It blocks to look at the indices.
void runBinning(const Binning& binning);

}  // namespace mirrored::detail
