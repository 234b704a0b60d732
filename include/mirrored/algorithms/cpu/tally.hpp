#pragma once

#include <vector>

#include "mirrored/algorithms/tally.hpp"
#include "mirrored/skeletons/cpu/basics.hpp"

namespace mirrored::detail::cpu {

/// Adds `count` values to a table. Each chunk collects its words in a cache, which holds all of a
/// small table, and the hot bins of a large one.
template <std::copy_constructible All>
void tally(std::size_t count, const All& addends, std::span<typename All::Word> table) {
  using Cached = Addend<typename All::Word>;
  constexpr std::size_t kMostCached = 16384;
  const auto writeBack = [&](const Cached& cached) {
    if (cached.word != 0) combineAtomically<All::kTakesMax>(table[cached.place], cached.word);
  };
  forEachChunk(count, [&](std::size_t, Range chunk) {
    std::vector<Cached> cache(std::bit_ceil(std::min({table.size(), chunk.size(), kMostCached})));
    const auto add = [&, mask = cache.size() - 1](const Cached& next) {
      Cached& cached = cache[next.place & mask];
      if (cached.place != next.place) writeBack(std::exchange(cached, {next.place, 0}));
      cached.word = combineWords<All::kTakesMax>(cached.word, next.word);
    };
    typename All::Pending pending;
    for (std::size_t i = chunk.begin; i < chunk.end; ++i)
      addends.take(i, addends.inputs[i], pending, add);
    pending.flush(add);
    std::ranges::for_each(cache, writeBack);
  });
}

}  // namespace mirrored::detail::cpu
