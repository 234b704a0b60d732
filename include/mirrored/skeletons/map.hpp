#pragma once

#include "mirrored/skeletons/cpu/map.hpp"
#include "mirrored/skeletons/operands.hpp"
#ifdef __CUDACC__
#include "mirrored/skeletons/cuda/map.cuh"
#endif

namespace mirrored {

namespace detail {
inline namespace MIRRORED_DETAIL_COMPILER {

template <Trivial Out, class F, Source... Sources>
struct MapKernel {
  F f;
  std::tuple<Sources...> sources;

  void operator()(const Launch& launch) const {
    withSources(sources, launch.operands + Out::kCount, launch.items.begin,
                [&](const Sources&... placed) { run(launch, placed...); });
  }

  [[nodiscard]] UserCode userCode() const {
    return userCodeOf<ResultOf<F, ArgumentOf<Sources>...>, Out, Sources...>(f);
  }

  void run(const Launch& launch, const Sources&... placed) const {
    const Out out(launch.operands);
#ifdef __CUDACC__
    if (launch.gpu != nullptr) return cuda::map(launch, f, out, placed...);
#endif
    cpu::map(launch.items.size(), f, out, placed...);
  }
};

template <Element... T, std::size_t... K, class F, Input... Inputs>
void mapTied(const Tied<T...>& out, std::index_sequence<K...>, F f, const Inputs&... in) {
  using Result = ResultOf<F, ArgumentOf<SourceOf<Inputs>>...>;
  static_assert(std::is_convertible_v<Result, std::tuple<T...>>,
                "mirrored: with tie, the function must return a std::tuple with one value for "
                "each output");
  const Operand operands[] = {out.operands[K]..., operandOf(in)...};
  runMap({"map", operands, kHasGpuCode},
         MapKernel<Sinks<Sink<T, true, K>...>, F, SourceOf<Inputs>...>{std::move(f),
                                                                       {sourceOf(in)...}});
}

}  // namespace MIRRORED_DETAIL_COMPILER
}  // namespace detail

inline namespace MIRRORED_DETAIL_COMPILER {

/// Queues `out[i] = f(in[i]...)` for every i, on the devices of `out`'s distribution.
///
/// Brings what is stale of the inputs, never `out` unless it is one of them, and makes all other
/// copies of `out` stale. Throws `std::invalid_argument` for unequal sizes, mixed contexts, or an
/// overlap other than element for element; `AccessConflict` for a clash with an open view; and
/// `OutOfMemory` if it cannot run even in chunks.
template <detail::Output Out, class F, detail::Input... Inputs>
void map(Out&& out, F f, const Inputs&... in) {
  using namespace detail;
  if constexpr (FunctionCheck<F, ArgumentOf<SourceOf<Inputs>>...>::value) {
    static_assert(std::is_convertible_v<ResultOf<F, ArgumentOf<SourceOf<Inputs>>...>, ValueOf<Out>>,
                  "mirrored: the function's result must convert to the output's element type");
    const Operand operands[] = {outputOf(out), operandOf(in)...};
    runMap({"map", operands, kHasGpuCode},
           MapKernel<Sinks<Sink<ValueOf<Out>>>, F, SourceOf<Inputs>...>{std::move(f),
                                                                        {sourceOf(in)...}});
  }
}

/// The same for the outputs of `tie`, with `f` returning a `std::tuple`. Work follows the first.
template <detail::Element... T, class F, detail::Input... Inputs>
void map(const detail::Tied<T...>& out, F f, const Inputs&... in) {
  if constexpr (detail::FunctionCheck<F, detail::ArgumentOf<detail::SourceOf<Inputs>>...>::value) {
    detail::mapTied(out, std::index_sequence_for<T...>(), std::move(f), in...);
  }
}

/// The same for `std::tie`, which an unqualified `tie` finds for elements such as `std::complex`.
template <detail::Output... Outputs, class F, detail::Input... Inputs>
void map(const std::tuple<Outputs&...>& out, F f, const Inputs&... in) {
  mirrored::map(std::apply(mirrored::tie<Outputs&...>, out), std::move(f), in...);
}

/// @cond
MIRRORED_DETAIL_USAGE(map, (out, f, in...));
/// @endcond

}  // namespace MIRRORED_DETAIL_COMPILER
}  // namespace mirrored
