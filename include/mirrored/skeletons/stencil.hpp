#pragma once

#include "mirrored/skeletons/inputs/window.hpp"
#include "mirrored/skeletons/map.hpp"

namespace mirrored {
inline namespace MIRRORED_DETAIL_COMPILER {

/// `map(out, f, window(in, radius, edges), more...)`: `f` gets the `Window` around each element of
/// `in`, and then an element of each further input.
template <detail::MapTarget Out, class F, detail::Windowable In, detail::Input... More>
void stencil(Out&& out, F f, const In& in, const AxisNumbers& radius,
             const WindowEdges<detail::ValueOf<In>>& edges, const More&... more) {
  detail::mapAs("stencil", out, std::move(f), detail::windowsOn("stencil", in, radius, edges),
                more...);
}

/// @cond
MIRRORED_DETAIL_USAGE(stencil, (out, f, in, radius, edge, more...));
/// @endcond

}  // namespace MIRRORED_DETAIL_COMPILER
}  // namespace mirrored
