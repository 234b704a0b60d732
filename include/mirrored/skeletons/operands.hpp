#pragma once

#include "mirrored/containers/concepts.hpp"
#include "mirrored/runtime/indirect.hpp"
#include "mirrored/skeletons/box_layout.hpp"
#include "mirrored/skeletons/compiler.hpp"
#include "mirrored/skeletons/expressions.hpp"
#include "mirrored/skeletons/numbers.hpp"
#include "mirrored/skeletons/usage.hpp"
#include "mirrored/skeletons/user_code.hpp"

// A skeleton adds each input's operands to a list, and gets the source that its kernel reads.

namespace mirrored {

namespace detail {

/// A container, a box, or an object that adds its own operands.
template <class In>
concept Input = Operable<In> || AnyBox<In> || requires(const In& input, OperandList& list) {
  { input.addTo(list) } -> Source;
};

template <Operable C>
Elements<ValueOf<C>> addInput(OperandList& list, const C& container) {
  list.add(operandOf(container));
  return {};
}

template <class T, std::size_t Rank>
BoxElements<std::remove_const_t<T>, Rank> addInput(OperandList& list, const GridBox<T, Rank>& box) {
  addBoxInput(list, *Internals::storage(box.grid()), box.region());
  return {BoxLayout<Rank>(box.region())};
}

template <Input In>
auto addInput(OperandList& list, const In& input) -> decltype(input.addTo(list)) {
  return input.addTo(list);
}

template <Input In>
using SourceOf =
    decltype(detail::addInput(std::declval<OperandList&>(), std::declval<const In&>()));

template <Input In>
using ItemOf = std::remove_cvref_t<ArgumentOf<SourceOf<In>>>;

/// Adds inputs that have the same positions as each other, and as the list's operands from
/// `firstSibling`. If one takes its extents from the others, a first round finds those.
template <Input... Inputs>
std::tuple<SourceOf<Inputs>...> addInputs(OperandList& list,
                                          [[maybe_unused]] std::size_t firstSibling,
                                          const Inputs&... in) {
  if constexpr (kTraitsOf<SourceOf<Inputs>...>.takesExtents) {
    const std::size_t first = list.size();
    const Shape outer = std::exchange(list.space, {});
    (detail::addInput(list, in), ...);
    list.space = spaceOf(list.from(firstSibling));
    list.dropFrom(first);
    std::tuple<SourceOf<Inputs>...> sources{detail::addInput(list, in)...};
    list.space = outer;
    return sources;
  } else {
    return std::tuple<SourceOf<Inputs>...>{detail::addInput(list, in)...};
  }
}

/// Adds an input whose positions are its own.
template <Input In>
SourceOf<In> addAlone(OperandList& list, const In& in) {
  return std::get<0>(detail::addInputs(list, list.size(), in));
}

/// An input of one operand, which keeps its container alive.
template <Source S>
struct SimpleInput {
  // g++ would first clear an aggregate that has an empty member, as many sources are.
  SimpleInput(const Operand& operand, const S& source, std::shared_ptr<const void> owner)
      : operand(operand), source(source), owner(std::move(owner)) {}

  Operand operand;
  S source;
  std::shared_ptr<const void> owner;

  S addTo(OperandList& list) const {
    list.add(operand);
    return source;
  }
};

/// Keeps alive what the container's operand points to.
template <Operable C>
std::shared_ptr<const void> ownerOf(const C& container) {
  if constexpr (SharedContainer<C>) {
    using Owners = std::array<std::shared_ptr<const void>, 3>;
    return std::make_shared<Owners>(
        Owners{ownerOf(container.local()), container.communicator().team(), container.partition()});
  } else if constexpr (GridContainer<C>) {
    return ownerOf(Internals::flat(container));
  } else {
    return Internals::storage(container);
  }
}

/// An input as another one keeps it: a container by a handle, at its present size.
template <Input In>
auto handleOn(const In& in) {
  if constexpr (Operable<In>) {
    return SimpleInput<SourceOf<In>>{operandOf(in), {}, ownerOf(in)};
  } else {
    return in;
  }
}

template <Input In>
using HandleOn = decltype(detail::handleOn(std::declval<const In&>()));

/// The operand of a container that a skeleton writes.
template <Operable C>
Operand outputOf(const C& container, Mode mode = Mode::write,
                 const AccessPattern& pattern = kOwnItems) {
  Operand operand = operandOf(container, mode, pattern);
  operand.numbers = numberFormatOf<ValueOf<C>>();
  return operand;
}

/// Whether `F` would take `Arguments` if its call operator were const.
template <class F, class... Arguments>
concept LacksConst =
    !std::is_invocable_v<const F&, Arguments...> && std::is_invocable_v<F&, Arguments...>;

/// Refuses a function that cannot take `Arguments`.
template <class F, class... Arguments>
struct FunctionCheck : CallableCheck<F>, ExpressionCheck<F, Arguments...> {
  static constexpr bool kTakesMoveOnlyByValue =
      (MoveOnly<std::remove_cvref_t<Arguments>> || ...) &&
      std::is_invocable_v<const F&, std::remove_cvref_t<Arguments>...> &&
      !std::is_invocable_v<const F&, const Arguments&...>;
  static constexpr bool value =
      std::is_invocable_v<const F&, Arguments...> && !kTakesMoveOnlyByValue;

  static_assert(!kTakesMoveOnlyByValue,
                "mirrored: the function must take a move-only element by const reference");
  static_assert(!LacksConst<F, Arguments...>,
                "mirrored: the function's operator() must be const, and a lambda not mutable");
  static_assert(value || kTakesMoveOnlyByValue || LacksConst<F, Arguments...>,
                "mirrored: the function must take one argument for each input, by value or by "
                "const reference. A container of T gives a T, whole() a Span<const T>, indices() a "
                "std::size_t or Coordinates, window() and a stencil's first input a Window<T>, "
                "segments() a SegmentView<T>, around() a SegmentWindow<T>, and randoms() a Random");
};

/// What `F` gives for `Arguments`, without a reference.
template <class F, class... Arguments>
using ResultOf = std::remove_cvref_t<std::invoke_result_t<const F&, Arguments...>>;

}  // namespace detail

/// An input that gives 0, 1, ..., `count` - 1 as `std::size_t`, whichever device does the work.
inline detail::SimpleInput<detail::Counter> indices(std::size_t count) {
  return {{nullptr, {0, count}}, {}, {}};
}

/// An input that gives each element's `Coordinates` within a grid or box, which it does not read.
template <detail::GridOrBox Grid>
detail::SimpleInput<detail::CoordinateCounter<Grid::rank>> indices(const Grid& grid) {
  return {{nullptr, {0, grid.size()}, detail::toShape(grid.extents())},
          detail::CoordinateCounter<Grid::rank>(grid.extents()),
          {}};
}

/// An input that gives every call a `Span<const T>` of all of `container`, at its present size; for
/// a grid, that is a `GridSpan`. The skeleton brings it to each device that works.
template <detail::Container C>
auto whole(const C& container) {
  using namespace detail;
  const auto all = [&] {
    if constexpr (GridContainer<C>) {
      return GridSpan<const ValueOf<C>, C::rank>({}, container.extents());
    } else {
      return Span<const ValueOf<C>>();
    }
  };
  return SimpleInput<AllElements<decltype(all())>>{
      operandOf(container, Mode::read, kWholeOperand), {all()}, ownerOf(container)};
}

/// Refuses a container that processes share.
template <detail::SharedContainer C>
auto whole(const C& container) {
  static_assert(detail::Container<C>,
                "mirrored: whole() takes an ordinary container; allGather() makes one");
  return whole(container.local());
}

}  // namespace mirrored
