#pragma once

#include <functional>

#include "mirrored/algorithms/tiling.hpp"
#include "mirrored/containers/vector.hpp"
#include "mirrored/runtime/job.hpp"

// The untyped side of `copyIf` and `removeIf`. A first pass picks the elements to keep, and counts
// them in each tile. A scan of the counts tells where each tile's elements end in the output. A
// second pass copies them there, on the device that has them. Where one device does everything, and
// has room to keep it all, the three steps are one kernel.

namespace mirrored::detail {

/// The positions of the operands in the job of either pass. In the second, the output follows the
/// input's operands; its items are its elements.
struct PassOperands {
  enum : std::uint8_t {
    kEnds,   ///< A `std::size_t` for each tile: its count, and after the scan its end.
    kPicks,  ///< `kTileColumns` of `PickWord` for each tile.
    kInput,  ///< The marker of the input that is tested, or of the one that is copied.
  };
};

/// The positions of the operands in the job of one kernel, which is given all of each. The input
/// that is tested follows the one that is copied, and each has a marker.
struct OneKernelOperands {
  enum : std::uint8_t { kOutput, kPositions, kCopied };
};

/// The steps of a selection that depend on its types, or on the compiler of the user's file.
struct SelectionSteps {
  /// The two passes. Each runs a job whose items are the tiles of a `Tiling`.
  std::function<void(const Job&, const Tiling&)> pick;
  std::function<void(const Job&, const Tiling&)> copy;
  /// If positions are wanted: the second pass for an input of `indices`.
  std::function<void(const Job&, const Tiling&)> copyPositions;
  /// Runs a job of one item as one kernel, and blocks for the number that it keeps.
  std::function<std::size_t(const Job&)> selectAll;
  /// Queues an inclusive scan in place.
  void (*scan)(const char* name, const Slice<std::size_t>& counts);
  /// Blocks for the value of a slice's only element, and leaves that where it is.
  std::size_t (*read)(const char* name, const Slice<const std::size_t>& one);
};

/// What a selection has kept.
struct Selected {
  std::shared_ptr<Storage> draft;  ///< The elements.
  /// If they are wanted: where each was in the input, and how many each device has.
  std::shared_ptr<Storage> positions{};
  std::vector<std::size_t> shares{};
};

/// Gives the elements that the steps keep, as a draft of `out`. The operands of `call` are those of
/// the input that is copied, and from `firstTested` those of the one that is tested, if that is
/// another.
Selected runSelection(const Job& call, std::size_t firstTested, Storage& out,
                      const SelectionSteps& steps);

}  // namespace mirrored::detail
