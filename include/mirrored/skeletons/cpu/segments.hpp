#pragma once

#include "mirrored/skeletons/cpu/reduce.hpp"

namespace mirrored::detail::cpu {

/// Reduces `count` segments. Threads take equal shares of the short ones' work, and then all work
/// on each long one.
template <Trivial Acc, Trivial Out, class Op, Source Segments>
void reduceSegments(std::size_t count, const Finish<Acc, Out>& finish, const Op& op,
                    const Segments& segments) {
  const std::size_t work = segments.valuesBefore(count) + count;
  const std::size_t share = 8 * chunkLength(work);
  const auto firstOfShare = [&](std::size_t k) {
    return firstWhere({0, count},
                      [&](std::size_t i) { return segments.valuesBefore(i) + i >= k * share; });
  };
  const auto leaf = [values = segments.values](std::size_t i) {
    return static_cast<Acc>(values[i]);
  };
  const Reducer<Acc, Op, decltype(leaf)> reducer(op, leaf);
  const Sealed<Acc, Op> sealed{op};

  // A long segment ends the share that it begins in.
  std::vector<std::size_t> longOnes(ceilDiv(work, share), count);
  parallelFor(longOnes.size(), [&](std::size_t k) {
    for (std::size_t i = firstOfShare(k), end = firstOfShare(k + 1); i < end; ++i) {
      const Range values = segments.rangeOf(i);
      if (values.size() > share) {
        longOnes[k] = i;
      } else if (values.empty()) {
        finish.empty(i);
      } else {
        finish(sealed, i, reducer.serial(values));
      }
    }
  });
  for (const std::size_t i : longOnes) {
    if (i != count) finish(sealed, i, reducer.parallel(segments.rangeOf(i)));
  }
}

}  // namespace mirrored::detail::cpu
