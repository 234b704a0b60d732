#pragma once

#include "mirrored/runtime/subtrees.hpp"
#include "mirrored/skeletons/move_only.hpp"

// The order of combination, for host and device alike. A reduction is `op(init, root)` of the tree
// in subtrees.hpp. What precedes index i in a scan is `init`, combined from left to right with the
// largest subtrees that make up [0, i).

namespace mirrored::detail {

/// The combination of what lies to the left of some index, which may be nothing.
template <Trivial Acc>
struct Prefix {
  Slot<Acc> slot;
  bool present = false;

  MIRRORED_FN static Prefix of(const Acc& value) { return {value, true}; }

  MIRRORED_DETAIL_ANY_SPACE
  template <class Op>
  MIRRORED_DETAIL_INLINE MIRRORED_FN Prefix then(const Op& op, const Acc& next) const {
    return of(present ? op(slot.value, next) : next);
  }

  /// The value of `then`. nvcc 13 aborts on taking a struct that holds a pair from a temporary.
  MIRRORED_DETAIL_ANY_SPACE
  template <class Op>
  MIRRORED_DETAIL_INLINE MIRRORED_FN Acc valueThen(const Op& op, const Acc& next) const {
    const Prefix extended = then(op, next);
    return extended.slot.value;
  }
};

/// The tree over `N` values from `First`.
MIRRORED_DETAIL_ANY_SPACE
template <std::size_t N, std::size_t First = 0, class Op, Trivial Acc, std::size_t All>
MIRRORED_DETAIL_INLINE MIRRORED_FN Acc treeOf(const Op& op, const Pack<Acc, All>& values) {
  if constexpr (N == 1) {
    return values[First];
  } else {
    return op(treeOf<N / 2, First>(op, values), treeOf<N / 2, First + N / 2>(op, values));
  }
}

/// Calls `emit(k, prefix)` for each of `N` values from `First`, given the first one's prefix.
MIRRORED_DETAIL_ANY_SPACE
template <std::size_t N, std::size_t First = 0, class Op, Trivial Acc, std::size_t All, class Emit>
MIRRORED_DETAIL_INLINE MIRRORED_FN void spread(const Op& op, const Prefix<Acc>& prefix,
                                               const Pack<Acc, All>& values, const Emit& emit) {
  if constexpr (N == 1) {
    emit(First, prefix);
  } else {
    spread<N / 2, First>(op, prefix, values, emit);
    spread<N / 2, First + N / 2>(op, prefix.then(op, treeOf<N / 2, First>(op, values)), values,
                                 emit);
  }
}

MIRRORED_FN inline std::size_t countBits(std::size_t bits) {
#ifdef __CUDA_ARCH__
  return static_cast<std::size_t>(__popcll(bits));
#else
  return static_cast<std::size_t>(std::popcount(bits));
#endif
}

/// The subtrees that wait for their right-hand neighbours while a tree is built from left to
/// right: one for each set bit of the position that has been reached. If the leaves before `from`
/// are left out, they are the largest subtrees between there and that position.
template <Trivial Acc>
struct TreeStack {
  Slot<Acc>* slots;
  std::size_t stride = 1;
  std::size_t from = 0;

  /// Adds the next subtree of a tree of `total` leaves.
  MIRRORED_DETAIL_ANY_SPACE
  template <class Op>
  MIRRORED_FN void push(const Op& op, Range subtree, std::size_t total, Slot<Acc> node) const {
    std::size_t depth =
        from == 0 ? countBits(subtree.begin) : subtreeCount({from, subtree.begin}, total);
    std::size_t begin = subtree.begin;
    for (std::size_t span = subtree.size();
         depth != 0 && (subtree.end == total || (subtree.begin & span) != 0); span *= 2) {
      begin -= lowestBit(begin);
      if (begin < from) break;
      node = op(slots[--depth * stride].value, node.value);
    }
    slots[depth * stride] = node;
  }

  /// Extends `start` by everything before `position`, which has just been reached.
  MIRRORED_DETAIL_ANY_SPACE
  template <class Op>
  MIRRORED_FN Prefix<Acc> prefixAt(const Op& op, std::size_t position, Prefix<Acc> start) const {
    for (std::size_t depth = 0; depth < countBits(position); ++depth) {
      start = start.then(op, slots[depth * stride].value);
    }
    return start;
  }

  /// The whole tree, once its last subtree is in.
  [[nodiscard]] MIRRORED_FN const Acc& root() const { return slots[0].value; }
};

/// The most leaves that `foldFew` takes.
inline constexpr std::size_t kFewLeaves = 64;

/// The tree over 1 to `kFewLeaves` leaves, made by one thread.
MIRRORED_DETAIL_ANY_SPACE
template <Trivial Acc, class Op, class Leaf>
MIRRORED_FN Acc foldFew(const Op& op, std::size_t count, const Leaf& leaf) {
  constexpr std::size_t kGroup = 8;
  Slot<Acc> slots[treeDepth(kFewLeaves)];
  const TreeStack<Acc> stack{slots};
  std::size_t i = 0;
  for (; i + kGroup <= count; i += kGroup) {
    const auto group = generate<kGroup>([&](std::size_t k) -> Acc { return leaf(i + k); });
    stack.push(op, {i, i + kGroup}, count, treeOf<kGroup>(op, group));
  }
  for (; i < count; ++i) stack.push(op, {i, i + 1}, count, leaf(i));
  return stack.root();
}

/// The last step of a reduction: applies `init`, if there is one, and stores the result.
template <Trivial Acc, Trivial Out>
struct Finish {
  Prefix<Acc> init;
  Out* out;

  MIRRORED_DETAIL_ANY_SPACE
  template <class Op>
  MIRRORED_FN void operator()(const Op& op, std::size_t k, const Acc& root) const {
    new (out + k) Out(detail::convertTo<Out>(init.valueThen(op, root)));
  }

  /// Stores `init` alone, as the result of no leaves.
  MIRRORED_FN void empty(std::size_t k) const {
    new (out + k) Out(detail::convertTo<Out>(init.slot.value));
  }
};

/// Pushes a part's subtrees on the stack that travels between devices, for one of `width` trees.
template <Trivial Acc, Trivial Out>
struct CombineStep {
  Range items;
  std::size_t total;
  std::size_t width;
  Slot<Acc>* subtrees;
  Slot<Acc>* stack;
  std::size_t stackFrom;
  Finish<Acc, Out> finish;  ///< With no `out` until the last step.
  bool leavesPrefixes;      ///< Whether each subtree is replaced by what precedes it.

  MIRRORED_DETAIL_ANY_SPACE
  template <class Op>
  MIRRORED_FN void operator()(const Op& op, std::size_t tree) const {
    if (total == 0) return finish.empty(tree);
    const TreeStack<Acc> waiting{stack + tree, width, stackFrom};
    std::size_t next = tree;
    for (Range rest = items; !rest.empty(); next += width) {
      const Range subtree = firstSubtree(rest, total);
      const Slot<Acc> node = subtrees[next];
      if (leavesPrefixes) subtrees[next] = waiting.prefixAt(op, subtree.begin, finish.init).slot;
      waiting.push(op, subtree, total, node);
      rest.begin = subtree.end;
    }
    if (finish.out != nullptr) finish(op, tree, waiting.root());
  }
};

/// Where a scan's part starts from, and what it writes.
template <Trivial Acc, Trivial Out, bool Exclusive>
struct ScanTarget {
  Prefix<Acc> init;          ///< Present exactly if the scan is exclusive.
  const Slot<Acc>* carries;  ///< For each subtree; null if the part is everything.
  Out* out;

  [[nodiscard]] MIRRORED_FN Prefix<Acc> prefixOf(Range subtree, std::size_t ordinal) const {
    return subtree.begin == 0 ? init : Prefix<Acc>::of(carries[ordinal].value);
  }

  MIRRORED_DETAIL_ANY_SPACE
  template <class Op>
  MIRRORED_DETAIL_INLINE MIRRORED_FN Acc resultOf(const Op& op, const Prefix<Acc>& prefix,
                                                  const Acc& value) const {
    return Exclusive ? prefix.slot.value : prefix.valueThen(op, value);
  }
};

}  // namespace mirrored::detail
