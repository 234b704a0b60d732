#pragma once

#include "mirrored/skeletons/cpu/stencil.hpp"
#include "mirrored/skeletons/operands.hpp"
#ifdef __CUDACC__
#include "mirrored/skeletons/cuda/stencil.cuh"
#endif

namespace mirrored {

namespace detail {

template <class C>
inline constexpr std::size_t kRankOf = 1;
template <AnyGrid Grid>
inline constexpr std::size_t kRankOf<Grid> = Grid::rank;

template <Trivial T>
Field<T> fieldOf(const Operand& input, std::ptrdiff_t radius, const TypedEdge<T>& edge) {
  const Shape shape = input.shape.rank == 0 ? Shape{1, {input.range.size()}} : input.shape;
  Field<T> field{{}, {}, radius, edge};
  std::ptrdiff_t stride = 1;
  for (std::size_t axis = 0; axis < shape.rank; ++axis) {
    field.extents[axis] = static_cast<std::ptrdiff_t>(shape.extents[shape.rank - 1 - axis]);
    field.strides[axis] = stride;
    stride *= field.extents[axis];
  }
  return field;
}

inline namespace MIRRORED_DETAIL_COMPILER {

/// The operands are the output, the input's near rows, the sources, and the input's far rows.
template <std::size_t Rank, Trivial T, Trivial Out, class F, Source... Sources>
struct StencilKernel {
  Field<T> field;
  F f;
  std::tuple<Sources...> sources;

  void operator()(const Launch& launch) const {
    const auto rowLength = static_cast<std::size_t>(field.strides[Rank - 1]);
    withSources(sources, launch.operands + 2, launch.items.begin * rowLength,
                [&](const Sources&... placed) { run(launch, placed...); });
  }

  [[nodiscard]] UserCode userCode() const {
    return userCodeOf<ResultOf<F, Window<T>, ArgumentOf<Sources>...>, T, Out, Sources...>(f);
  }

  void run(const Launch& launch, const Sources&... placed) const {
    const Sinks<Sink<Out>> out(launch.operands);
#ifdef __CUDACC__
    if (launch.gpu != nullptr)
      return cuda::stencil<Rank>(*launch.gpu, fieldFor(launch), out, f, placed...);
#endif
    cpu::stencil<Rank>(fieldFor(launch), out, f, placed...);
  }

  [[nodiscard]] Field<T> fieldFor(const Launch& launch) const {
    const Placed& halo = launch.operands[1];
    Field<T> placed = field;
    placed.rows = launch.items;
    placed.haloRows = halo.items;
    placed.first = reinterpret_cast<const T*>(halo.data) +
                   static_cast<std::ptrdiff_t>(launch.items.begin - placed.haloRows.begin) *
                       field.strides[Rank - 1];
    const Placed& far = launch.operands[2 + sizeof...(Sources)];
    placed.far = reinterpret_cast<const T*>(far.data);
    placed.firstFarRow = far.items.begin;
    return placed;
  }
};

template <Operable Out, class F, Operable In, Trivial T, Input... More>
void runStencil(const Out& out, F f, const In& in, std::ptrdiff_t radius, const TypedEdge<T>& edge,
                const More&... more) {
  static_assert(
      std::is_convertible_v<ResultOf<F, Window<T>, ArgumentOf<SourceOf<More>>...>, ValueOf<Out>>,
      "mirrored: the function's result must convert to the output's element type");
  const Halo halo{static_cast<std::size_t>(radius), edge.rule == EdgeRule::wrap};
  const NearItems near(halo.radius);
  const FarItems far(halo);
  Operand operands[] = {outputOf(out), operandOf(in, Mode::read, near), operandOf(more)...,
                        operandOf(in, Mode::read, far)};
  const std::size_t rowLength = std::max<std::size_t>(rowLengthOf(operands[1].shape), 1);
  for (Operand& operand : operands) {
    if (operand.length()) operand.itemLength = rowLength;
  }
  const Field<T> field = fieldOf(operands[1], radius, edge);
  runMap({"stencil", operands, kHasGpuCode},
         StencilKernel<kRankOf<In>, T, ValueOf<Out>, F, SourceOf<More>...>{
             field, std::move(f), {sourceOf(more)...}});
}

}  // namespace MIRRORED_DETAIL_COMPILER
}  // namespace detail

inline namespace MIRRORED_DETAIL_COMPILER {

/// Queues `out[i] = f(window, more[i]...)` for every i, where the `Window` reads the elements of
/// `in` within `radius` of i. `edge` is an `Edge`, and says what lies outside `in`.
///
/// Each device gets its part of `in` and a halo. Transfers and errors are as in `map`; `out` must
/// not overlap `in`, and a negative radius throws `std::invalid_argument`.
template <detail::Output Out, class F, detail::Operable In, class EdgeType, detail::Input... More>
void stencil(Out&& out, F f, const In& in, std::ptrdiff_t radius, const EdgeType& edge,
             const More&... more) {
  using namespace detail;
  using T = ValueOf<In>;
  constexpr bool kIsEdge = requires(const EdgeType& given) { given.template as<T>(); };
  static_assert(kIsEdge, "mirrored: after the radius comes an edge, such as Edge::clamp()");
  if constexpr (FunctionCheck<F, Window<T>, ArgumentOf<SourceOf<More>>...>::value && kIsEdge) {
    runStencil(out, std::move(f), in, radius, edge.template as<T>(), more...);
  }
}

/// @cond
MIRRORED_DETAIL_USAGE(stencil, (out, f, in, radius, edge, more...));
/// @endcond

}  // namespace MIRRORED_DETAIL_COMPILER
}  // namespace mirrored
