#pragma once

#include "mirrored/skeletons/map.hpp"
#include "mirrored/skeletons/operators.hpp"

// Only a map's kernel writes a box, and the reductions of rows and columns read none. Those take
// one through a temporary with no gaps.

namespace mirrored::detail {
inline namespace MIRRORED_DETAIL_COMPILER {

/// Calls `write` with `out`, or if that is a box with a vector, which it then copies there.
template <Writable Out, class Write>
void writeUnboxed(const char* name, Out&& out, const Write& write) {
  if constexpr (AnyBox<std::remove_cvref_t<Out>>) {
    const MirroredVector<ValueOf<Out>> dense(out.size(), uninitialized, out.context());
    write(dense);
    mapAs(name, out, Identity(), dense);
  } else {
    write(out);
  }
}

/// `grid`, or if that is a box a copy of it.
template <GridOrBox Grid>
decltype(auto) unboxed([[maybe_unused]] const char* name, const Grid& grid) {
  if constexpr (AnyBox<Grid>) {
    MirroredGrid<ValueOf<Grid>, Grid::rank> dense(grid.extents(), uninitialized, grid.context());
    mapAs(name, dense, Identity(), grid);
    return dense;
  } else {
    return grid;
  }
}

/// Calls `change` with `out`, or if that is a box with a grid of its values, which it then copies
/// back.
template <Writable Out, class Change>
void changeUnboxed(const char* name, Out&& out, const Change& change) {
  if constexpr (AnyBox<std::remove_cvref_t<Out>>) {
    const auto dense = unboxed(name, out);
    change(dense);
    mapAs(name, out, Identity(), dense);
  } else {
    change(out);
  }
}

}  // namespace MIRRORED_DETAIL_COMPILER
}  // namespace mirrored::detail
