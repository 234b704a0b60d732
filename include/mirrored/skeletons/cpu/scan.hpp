#pragma once

#include "mirrored/skeletons/cpu/reduce.hpp"

namespace mirrored::detail::cpu {

/// Scans the subtrees of a part, whose elements are numbered from 0.
template <Trivial Acc, Trivial Out, bool Exclusive, class Op, Source S>
struct Scanner {
  ScanTarget<Acc, Out, Exclusive> target;
  Sealed<Acc, Op> op;
  S source;

  Acc operator()(std::size_t i) const { return static_cast<Acc>(source[i]); }

  /// Writes the results of a subtree and returns its value.
  Acc serial(Range subtree, const Prefix<Acc>& prefix) const {
    if (subtree.size() == kGroup) return group<kGroup>(subtree.begin, prefix);
    if (subtree.size() == 1) return group<1>(subtree.begin, prefix);
    const std::size_t middle = subtree.begin + leftLength(subtree.size());
    const Acc left = serial({subtree.begin, middle}, prefix);
    return op(left, serial({middle, subtree.end}, prefix.then(op, left)));
  }

  void parallel(Range subtree, const Prefix<Acc>& prefix) const {
    const std::vector<Prefix<Acc>> prefixes = chunkPrefixes(subtree, prefix);
    forEachChunk(subtree.size(), [&](std::size_t k, Range chunk) {
      serial({subtree.begin + chunk.begin, subtree.begin + chunk.end}, prefixes[k]);
    });
  }

 private:
  static constexpr std::size_t kGroup = 8;

  template <std::size_t N>
  Acc group(std::size_t first, const Prefix<Acc>& prefix) const {
    const auto values = generate<N>([&](std::size_t k) { return (*this)(first + k); });
    spread<N>(op, prefix, values, [&](std::size_t k, const Prefix<Acc>& before) {
      new (target.out + first + k)
          Out(detail::convertTo<Out>(target.resultOf(op, before, values[k])));
    });
    return treeOf<N>(op, values);
  }

  [[nodiscard]] std::vector<Prefix<Acc>> chunkPrefixes(Range subtree,
                                                       const Prefix<Acc>& first) const {
    std::vector<Prefix<Acc>> prefixes{first};
    if (subtree.size() <= chunkLength(subtree.size())) return prefixes;
    std::vector<Slot<Acc>> values = Reducer<Acc, Op, Scanner>(op.function, *this).chunks(subtree);
    const TreeStack<Acc> stack{values.data()};
    for (std::size_t k = 1; k < values.size(); ++k) {
      stack.push(op, {k - 1, k}, values.size(), values[k - 1]);
      prefixes.push_back(stack.prefixAt(op, k, first));
    }
    return prefixes;
  }
};

template <Trivial Acc, Trivial Out, bool Exclusive, class Op, Source S>
void scan(const Launch& launch, const ScanTarget<Acc, Out, Exclusive>& target, const Op& op,
          const S& source) {
  const Scanner<Acc, Out, Exclusive, Op, S> scanner{target, {op}, source};
  forEachSubtree(launch.items, launch.total, [&](Range subtree, std::size_t k) {
    scanner.parallel({subtree.begin - launch.items.begin, subtree.end - launch.items.begin},
                     target.prefixOf(subtree, k));
  });
}

}  // namespace mirrored::detail::cpu
