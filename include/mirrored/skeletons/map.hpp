#pragma once

#include "mirrored/skeletons/cpu/grid_map.hpp"
#include "mirrored/skeletons/outputs.hpp"
#ifdef __CUDACC__
#include "mirrored/skeletons/cuda/grid_map.cuh"
#include "mirrored/skeletons/cuda/map.cuh"
#endif

namespace mirrored {

namespace detail {
inline namespace MIRRORED_DETAIL_COMPILER {

template <Trivial Out, class F, Source... Sources>
struct MapKernel {
  static constexpr std::size_t kRank = kSiteRank<Out, Sources...>;

  F f;
  Out out;
  std::tuple<Sources...> sources;
  std::size_t itemLength;

  void operator()(const Launch& launch) const {
    const Range positions = launch.items.scaled(itemLength);
    withSources(sources, launch.operands + kOperandsOf<Out>, positions.begin,
                [&](const Sources&... placed) {
                  run(launch, out.at(launch.operands, positions.begin), positions.size(),
                      placed...);
                });
  }

  [[nodiscard]] UserCode userCode() const {
    return userCodeOf<ResultOf<F, ArgumentOf<Sources>...>, Out>(sources, f);
  }

 private:
  template <Trivial... Each>
  void run([[maybe_unused]] const Launch& launch, const Sinks<Each...>& sinks, std::size_t count,
           const Sources&... placed) const {
    if constexpr (kRank == 0) {
#ifdef __CUDACC__
      if (launch.gpu != nullptr) return cuda::map(launch, f, sinks, placed...);
#endif
      cpu::map(count, f, sinks, placed...);
    } else {
      const auto space = commonSpace<kRank>(layoutOf<Each>(sinks)..., placed...);
#ifdef __CUDACC__
      if (launch.gpu != nullptr) return cuda::gridMap(launch, space, f, sinks, placed...);
#endif
      cpu::gridMap(count, space, f, sinks, placed...);
    }
  }
};

/// `map`, under the name of the user's call.
template <class Out, class F, Input... Inputs>
void mapAs(const char* name, const Out& out, F f, const Inputs&... in) {
  if constexpr (FunctionCheck<F, ArgumentOf<SourceOf<Inputs>>...>::value) {
    using Result = ResultOf<F, ArgumentOf<SourceOf<Inputs>>...>;
    Operands<Outputs<Out>::kCount + kOperandsOf<SourceOf<Inputs>...>> list;
    auto sinks = Outputs<Out>::template addTo<Result>(list, out);
    using Kernel = MapKernel<decltype(sinks), F, SourceOf<Inputs>...>;
    Kernel kernel{std::move(f), sinks, addInputs(list, 0, in...), 1};
    if constexpr (Kernel::kRank > 1) kernel.itemLength = takeRowsAsItems(list.from());
    runMap({name, list.from(), kHasGpuCode}, kernel);
  }
}

}  // namespace MIRRORED_DETAIL_COMPILER
}  // namespace detail

inline namespace MIRRORED_DETAIL_COMPILER {

/// Queues `out[i] = f(in[i]...)` for every i, on the devices of `out`'s distribution. `out` is a
/// container, a box, or a `tie` of those, for which `f` returns a `std::tuple`.
///
/// Brings what is stale of the inputs, never `out` unless it is one of them, and makes all other
/// copies of `out` stale. Throws `std::invalid_argument` for unequal sizes, mixed contexts, or an
/// overlap other than element for element; `std::out_of_range` for a bad index or offset;
/// `AccessConflict` for a clash with an open view; and `OutOfMemory` if it cannot run even in
/// chunks.
template <detail::MapTarget Out, class F, detail::Input... Inputs>
void map(Out&& out, F f, const Inputs&... in) {
  detail::mapAs("map", out, std::move(f), in...);
}

/// @cond
MIRRORED_DETAIL_USAGE(map, (out, f, in...));
/// @endcond

}  // namespace MIRRORED_DETAIL_COMPILER
}  // namespace mirrored
