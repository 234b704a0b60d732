#pragma once

#include <functional>
#include <span>
#include <vector>

#include "mirrored/coherence/range.hpp"

namespace mirrored::detail {

/// Gives each of some sorted `positions` its place in the merged order of their keys, in which
/// equal keys go by position. Those of each run end at one of `ends`.
using SampleOrder = std::function<std::vector<std::uint32_t>(std::span<const std::size_t> positions,
                                                             std::span<const std::size_t> ends)>;

/// Plans a stable merge of consecutive sorted `runs` into slabs of the given `lengths`. For each
/// slab, it returns the piece that each run gives to it. It looks only at samples, in a few rounds.
/// Every element is in exactly one piece, even if the order contradicts itself.
std::vector<std::vector<Range>> findCuts(std::span<const Range> runs,
                                         std::span<const std::size_t> lengths,
                                         const SampleOrder& order);

}  // namespace mirrored::detail
