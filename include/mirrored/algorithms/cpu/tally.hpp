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

/// The same into a table of its own, as an awaited map with a `Conclusion`.
template <std::copy_constructible All, std::copy_constructible Ending>
void tallyAndConclude(std::size_t count, All addends, const Ending& ending) {
  std::vector<typename All::Word> table(addends.window.size());
  std::uint64_t worst = 0;
  addends.inputs.worstIndex = &worst;
  tally(count, addends, std::span(table));
  for (std::size_t i = 0; i < table.size() && worst == 0; ++i) ending.write(table.data(), i);
  writePosts(ending.receipt->complaint, worst);
}

}  // namespace mirrored::detail::cpu
