#pragma once

#include "mirrored/skeletons/tree.hpp"

// The rows or columns of a grid are reduced in passes. Each cuts the lines into pieces and leaves
// one value for each piece, until every line is one piece.

namespace mirrored::detail {

template <Trivial T>
struct Lines {
  const T* data;
  std::size_t count;
  std::size_t length;
  bool areRows;  ///< Whether each line is contiguous; otherwise they are interleaved.
};

/// One pass. Its results are laid out as its input is: as rows, or as columns.
template <Trivial T, Trivial Acc, Trivial Out>
struct Pass {
  Lines<T> lines;
  std::size_t span;  ///< The length of a piece, a power of two.
  Finish<Acc, Out> finish;

  [[nodiscard]] MIRRORED_FN std::size_t piecesPerLine() const {
    return lines.length == 0 ? 1 : ceilDiv(lines.length, span);
  }
  [[nodiscard]] MIRRORED_FN std::size_t pieces() const { return lines.count * piecesPerLine(); }

  /// The elements of piece `k` of some rows.
  [[nodiscard]] MIRRORED_FN Range rowPiece(std::size_t k) const {
    const std::size_t row = k / piecesPerLine() * lines.length;
    const std::size_t first = k % piecesPerLine() * span;
    return {row + first, row + lesser(first + span, lines.length)};
  }

  /// Reduces piece `k`, of at most `kFewLeaves`, on one thread of a GPU.
  MIRRORED_DETAIL_ANY_SPACE
  template <class Op>
  MIRRORED_FN void operator()(const Op& op, std::size_t k) const {
    if (lines.length == 0) return finish.empty(k);
    const std::size_t firstRow = k / lines.count * span;
    const T* const first =
        lines.data + (lines.areRows ? rowPiece(k).begin : firstRow * lines.count + k % lines.count);
    const std::size_t stride = lines.areRows ? 1 : lines.count;
    const std::size_t count =
        lines.areRows ? rowPiece(k).size() : lesser(span, lines.length - firstRow);
    finish(op, k, foldFew<Acc>(op, count, [&](std::size_t i) {
             return static_cast<Acc>(first[i * stride]);
           }));
  }
};

}  // namespace mirrored::detail
