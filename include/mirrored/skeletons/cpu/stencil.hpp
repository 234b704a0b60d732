#pragma once

#include "mirrored/skeletons/cpu/map.hpp"
#include "mirrored/skeletons/sources.hpp"
#include "mirrored/skeletons/window.hpp"

namespace mirrored::detail::cpu {

/// Does `run`, which lies along the fastest axis: its two ends with care, the rest with SIMD.
template <std::size_t Rank, Trivial T, Trivial Out, class F, Source... Sources>
void stencilRun(Range run, const Field<T> field, const Out out, const F& f,
                const Sources... sources) {
  const PerAxis start = field.template positionOf<Rank>(run.begin);
  const auto indexAt = [&](std::ptrdiff_t x) {
    return run.begin + std::min(run.size(), static_cast<std::size_t>(
                                                std::max<std::ptrdiff_t>(x - start[0], 0)));
  };
  Range interior{run.end, run.end};
  if (field.template isInterior<Rank>(start, 1)) {
    interior = run.intersect({indexAt(field.template nearBegin<Rank>(0) + field.radius),
                              indexAt(field.template nearEnd<Rank>(0) - field.radius)});
  }
  storeEach(out, interior, [&](std::size_t i, const auto& store) {
    store(f(Window<T>(field, Rank, start, field.first + i, true), sources[i]...));
  });
  for (const Range end : {Range{run.begin, interior.begin}, Range{interior.end, run.end}}) {
    for (std::size_t i = end.begin; i < end.end; ++i) {
      PerAxis position = start;
      position[0] += static_cast<std::ptrdiff_t>(i - run.begin);
      out.store(i, f(Window<T>(field, Rank, position, nullptr, false), sources[i]...));
    }
  }
}

template <std::size_t Rank, Trivial T, Trivial Out, class F, Source... Sources>
void stencil(const Field<T>& field, const Out& out, const F& f, const Sources&... sources) {
  const std::size_t count = field.rows.size() * static_cast<std::size_t>(field.strides[Rank - 1]);
  const std::size_t line = Rank == 1 ? count : static_cast<std::size_t>(field.extents[0]);
  forEachChunk(count, [&](std::size_t, Range chunk) {
    while (!chunk.empty()) {
      const Range run{chunk.begin, std::min(chunk.end, (chunk.begin / line + 1) * line)};
      stencilRun<Rank>(run, field, out, f, sources...);
      chunk.begin = run.end;
    }
  });
}

}  // namespace mirrored::detail::cpu
