#pragma once

#include "mirrored/containers/concepts.hpp"
#include "mirrored/skeletons/compiler.hpp"
#include "mirrored/skeletons/numbers.hpp"
#include "mirrored/skeletons/sources.hpp"
#include "mirrored/skeletons/usage.hpp"
#include "mirrored/skeletons/user_code.hpp"

namespace mirrored {

namespace detail {

template <Operable C>
Elements<ValueOf<C>> sourceOf(const C& /*container*/) {
  return {};
}

/// An input that is not read element by element.
template <Source S>
struct SpecialInput {
  Operand operand;
  S source;
  std::shared_ptr<const void> owner;
};

template <Source S>
Operand operandOf(const SpecialInput<S>& input) {
  return input.operand;
}

template <Source S>
S sourceOf(const SpecialInput<S>& input) {
  return input.source;
}

template <class In>
concept Input = requires(const In& input) { detail::sourceOf(input); };

template <Input In>
using SourceOf = decltype(detail::sourceOf(std::declval<const In&>()));

template <class S>
inline constexpr bool kHasLength = true;
template <Trivial T>
inline constexpr bool kHasLength<AllElements<T>> = false;

/// The operand of a container that a skeleton writes.
template <Operable C>
Operand outputOf(const C& container, Mode mode = Mode::write,
                 const AccessPattern& pattern = kOwnItems) {
  Operand operand = operandOf(container, mode, pattern);
  operand.numbers = numberFormatOf<ValueOf<C>>();
  return operand;
}

/// Several outputs.
template <Element... T>
struct Tied {
  std::array<Operand, sizeof...(T)> operands;
  std::array<std::shared_ptr<const void>, sizeof...(T)> owners;
};

/// Keeps alive what the container's operand points to.
template <Operable C>
std::shared_ptr<const void> ownerOf(const C& container) {
  if constexpr (SharedContainer<C>) {
    using Owners = std::array<std::shared_ptr<const void>, 3>;
    return std::make_shared<Owners>(
        Owners{ownerOf(container.local()), container.communicator().team(), container.partition()});
  } else if constexpr (GridContainer<C>) {
    return ownerOf(container.flat());
  } else {
    return Internals::storage(container);
  }
}

template <Input In>
using ItemOf = std::remove_cvref_t<ArgumentOf<SourceOf<In>>>;

/// Whether `F` would take `Arguments` if its call operator were const.
template <class F, class... Arguments>
concept LacksConst =
    !std::is_invocable_v<const F&, Arguments...> && std::is_invocable_v<F&, Arguments...>;

/// Refuses a function that cannot take `Arguments`.
template <class F, class... Arguments>
struct FunctionCheck : CallableCheck<F>, std::is_invocable<const F&, Arguments...> {
  static_assert(!LacksConst<F, Arguments...>,
                "mirrored: the function's operator() must be const, and a lambda not mutable");
  static_assert(std::is_invocable_v<const F&, Arguments...> || LacksConst<F, Arguments...>,
                "mirrored: the function must take one argument for each input, by value or by "
                "const reference. A container of T gives a T, whole() a Span<const T>, indices() a "
                "std::size_t or Coordinates, and a stencil's first input a Window<T>");
};

/// What `F` gives for `Arguments`, without a reference.
template <class F, class... Arguments>
using ResultOf = std::remove_cvref_t<std::invoke_result_t<const F&, Arguments...>>;

}  // namespace detail

/// An input that gives 0, 1, ..., `count` - 1 as `std::size_t`, whichever device does the work.
inline detail::SpecialInput<detail::Counter> indices(std::size_t count) {
  return {{nullptr, {0, count}}, {}, {}};
}

/// An input that gives each element's `Coordinates` within `grid`. It does not read the grid.
template <detail::AnyGrid Grid>
detail::SpecialInput<detail::CoordinateCounter<Grid::rank>> indices(const Grid& grid) {
  return {{nullptr, {0, grid.size()}, detail::toShape(grid.extents())}, {grid.extents()}, {}};
}

/// An input that gives every call a `Span<const T>` of all of `container`, at its present size.
/// The skeleton brings it to each device that works.
template <detail::Container C>
detail::SpecialInput<detail::AllElements<detail::ValueOf<C>>> whole(const C& container) {
  return {detail::operandOf(container, detail::Mode::read, detail::kWholeOperand),
          {},
          detail::ownerOf(container)};
}

/// Refuses a container that processes share.
template <detail::SharedContainer C>
auto whole(const C& container) {
  static_assert(detail::Container<C>,
                "mirrored: whole() takes an ordinary container; allGather() makes one");
  return whole(container.local());
}

/// Several outputs of a `map` whose function returns a `std::tuple`, at their present sizes.
template <detail::Output... Outputs>
  requires(sizeof...(Outputs) > 0)
detail::Tied<detail::ValueOf<Outputs>...> tie(Outputs&&... outputs) {
  return {{detail::outputOf(outputs)...}, {detail::ownerOf(outputs)...}};
}

}  // namespace mirrored
