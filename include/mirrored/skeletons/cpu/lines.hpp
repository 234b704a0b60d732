#pragma once

#include "mirrored/skeletons/cpu/basics.hpp"
#include "mirrored/skeletons/lines.hpp"

// A pass over the rows or columns of a grid. A piece may have a single leaf, so none has a division
// or a `TreeStack` of its own.

namespace mirrored::detail::cpu {

/// The tree over a few leaves that lie `stride` apart. `Op` is sealed.
template <Trivial T, Trivial Acc, class Op>
class PieceFolder {
 public:
  static constexpr std::size_t kGroup = 8;

  PieceFolder(const Op& op, std::size_t stride) : op_(op), stride_(stride) {}

  /// Of 1 to `kFewLeaves` leaves.
  MIRRORED_DETAIL_INLINE Acc operator()(const T* first, std::size_t count) const {
    Slot<Acc> nodes[kFewLeaves / kGroup];
    std::size_t width = 0;
    do {
      const T* const group = first + width * kGroup * stride_;
      const std::size_t left = count - width * kGroup;
      nodes[width] = left >= kGroup ? whole<kGroup>(group) : partial(group, left);
    } while (++width * kGroup < count);
    for (std::size_t span = 1; span < width; span *= 2) {
      for (std::size_t k = 0; k + span < width; k += 2 * span)
        nodes[k] = op_(nodes[k].value, nodes[k + span].value);
    }
    return nodes[0].value;
  }

  /// Of at least one leaf, and fewer than twice `Left`.
  template <std::size_t Left = kGroup / 2>
  MIRRORED_DETAIL_INLINE Acc partial(const T* first, std::size_t count) const {
    if constexpr (Left == 1) {
      return whole<1>(first);
    } else {
      if (count < Left) return partial<Left / 2>(first, count);
      const Acc left = whole<Left>(first);
      if (count == Left) return left;
      return op_(left, partial<Left / 2>(first + Left * stride_, count - Left));
    }
  }

 private:
  template <std::size_t Count>
  MIRRORED_DETAIL_INLINE Acc whole(const T* first) const {
    if constexpr (Count == 1) {
      return static_cast<Acc>(*first);
    } else {
      return op_(whole<Count / 2>(first), whole<Count / 2>(first + Count / 2 * stride_));
    }
  }

  Op op_;
  std::size_t stride_;
};

/// Reduces some pieces of columns. The pass is a copy, so that the compiler knows that no store
/// changes it.
template <Trivial T, Trivial Acc, Trivial Out, class Op>
// NOLINTNEXTLINE(performance-unnecessary-value-param)
void reduceColumnPieces(Range pieces, const Pass<T, Acc, Out> pass, const Op& op) {
  const Lines<T>& lines = pass.lines;
  const PieceFolder<T, Acc, Op> fold(op, lines.count);
  std::size_t column = pieces.begin % lines.count;
  std::size_t row = pieces.begin / lines.count * pass.span;
  for (std::size_t k = pieces.begin; k < pieces.end; ++k) {
    const std::size_t count = std::min(pass.span, lines.length - row);
    pass.finish(op, k, fold(lines.data + row * lines.count + column, count));
    if (++column == lines.count) {
      column = 0;
      row += pass.span;
    }
  }
}

/// The same for rows.
template <Trivial T, Trivial Acc, Trivial Out, class Op>
// NOLINTNEXTLINE(performance-unnecessary-value-param)
void reduceRowPieces(Range pieces, const Pass<T, Acc, Out> pass, const Op& op) {
  const PieceFolder<T, Acc, Op> fold(op, 1);
  std::size_t first = pass.rowPiece(pieces.begin).begin;
  std::size_t left = pass.lines.length - first % pass.lines.length;
  for (std::size_t k = pieces.begin; k < pieces.end; ++k) {
    const std::size_t count = std::min(pass.span, left);
    pass.finish(op, k, fold(pass.lines.data + first, count));
    first += count;
    left = left == count ? pass.lines.length : left - count;
  }
}

/// The same for rows of 1 to `Length` leaves, which are too few to repay a test of their number.
template <std::size_t Length, Trivial T, Trivial Acc, Trivial Out, class Op>
void reduceShortRows(Range rows, const Pass<T, Acc, Out>& pass, const Op& op) {
  if constexpr (Length > 1) {
    if (pass.lines.length < Length) return reduceShortRows<Length - 1>(rows, pass, op);
  }
  const PieceFolder<T, Acc, Op> fold(op, 1);
  const Finish<Acc, Out> finish = pass.finish;
  const T* const data = pass.lines.data;
  for (std::size_t k = rows.begin; k < rows.end; ++k)
    finish(op, k, fold.partial(data + k * Length, Length));
}

/// Reduces each piece of a pass, on all threads.
template <Trivial T, Trivial Acc, Trivial Out, class Op>
void reducePieces(const Pass<T, Acc, Out>& pass, const Op& op) {
  constexpr std::size_t kShortRow = 4;
  forEachChunk(pass.pieces(), [&](std::size_t, Range chunk) {
    const Sealed<Acc, Op> sealed{op};
    const Lines<T>& lines = pass.lines;
    if (lines.length == 0) {
      for (std::size_t k = chunk.begin; k < chunk.end; ++k) pass.finish.empty(k);
    } else if (lines.areRows && lines.length <= kShortRow) {
      reduceShortRows<kShortRow>(chunk, pass, sealed);
    } else if (lines.areRows) {
      reduceRowPieces(chunk, pass, sealed);
    } else {
      reduceColumnPieces(chunk, pass, sealed);
    }
  });
}

}  // namespace mirrored::detail::cpu
