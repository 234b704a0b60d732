#pragma once

#include "mirrored/skeletons/operands.hpp"
#include "mirrored/skeletons/sinks.hpp"

// A map adds each output's operand to a list, and gets the sink that its kernel writes.

namespace mirrored {

namespace detail {

/// A container or box that a skeleton may write. `C` is deduced from a forwarding reference.
template <class C>
concept Writable = Output<C> || WritableBox<std::remove_cvref_t<C>>;

/// A container among several outputs, at the size that it had.
template <Element T>
struct OutputHandle {
  using value_type = T;

  Operand operand;
  std::shared_ptr<const void> owner;
};

/// Several outputs: each is an `OutputHandle` or a box.
template <std::copy_constructible... Outputs>
struct Tied {
  std::tuple<Outputs...> outputs;
};

template <class Out>
  requires Operable<Out> || AnyBox<Out>
auto handleOnOutput(const Out& out) {
  if constexpr (AnyBox<Out>) {
    return out;
  } else {
    return OutputHandle<ValueOf<Out>>{outputOf(out), ownerOf(out)};
  }
}

/// Adds output number `K`.
template <bool IsTied, std::size_t K, class Out>
  requires Element<ValueOf<Out>>
auto addOutput(OperandList& list, const Out& out) {
  using Plain = Sink<ValueOf<Out>, IsTied, K>;
  if constexpr (AnyBox<Out>) {
    addBoxOutput(list, *Internals::storage(out.grid()), out.region(),
                 numberFormatOf<ValueOf<Out>>());
    return BoxSink<Plain, Out::rank, K>{{}, BoxLayout<Out::rank>(out.region())};
  } else {
    if constexpr (IsTied) {
      list.add(out.operand);
    } else {
      list.add(outputOf(out));
    }
    return Plain();
  }
}

/// Adds the outputs of a map whose function gives a `Result`, and returns their sinks.
template <class Out>
struct Outputs {
  static constexpr std::size_t kCount = 1;

  template <class Result>
  static auto addTo(OperandList& list, const Out& out) {
    static_assert(std::is_convertible_v<Result, ValueOf<Out>>,
                  "mirrored: the function's result must convert to the output's element type");
    return Sinks<decltype(addOutput<false, 0>(list, out))>{addOutput<false, 0>(list, out)};
  }
};

template <class... Each>
struct Outputs<Tied<Each...>> {
  static constexpr std::size_t kCount = sizeof...(Each);

  template <class Result>
  static auto addTo(OperandList& list, const Tied<Each...>& tied) {
    static_assert(std::is_convertible_v<Result, std::tuple<ValueOf<Each>...>>,
                  "mirrored: with tie, the function must return a std::tuple with one value for "
                  "each output");
    return addEach(list, tied.outputs, std::index_sequence_for<Each...>());
  }

 private:
  template <std::size_t... K>
  static auto addEach(OperandList& list, const std::tuple<Each...>& all,
                      std::index_sequence<K...>) {
    return Sinks<decltype(addOutput<true, K>(list, std::get<K>(all)))...>{
        addOutput<true, K>(list, std::get<K>(all))...};
  }
};

/// `std::tie`, which an unqualified `tie` finds for elements such as `std::complex`.
template <class... Each>
struct Outputs<std::tuple<Each&...>> {
  static constexpr std::size_t kCount = sizeof...(Each);

  template <class Result>
  static auto addTo(OperandList& list, const std::tuple<Each&...>& all) {
    using Handles = Tied<decltype(handleOnOutput(std::declval<Each&>()))...>;
    const auto holdAll = [](const Each&... each) { return Handles{{handleOnOutput(each)...}}; };
    return Outputs<Handles>::template addTo<Result>(list, std::apply(holdAll, all));
  }
};

template <class Out>
inline constexpr bool kIsTie = false;
template <class... Each>
inline constexpr bool kIsTie<Tied<Each...>> = true;
template <Writable... Each>
inline constexpr bool kIsTie<std::tuple<Each&...>> = true;

/// One output of a map, or a tie of them.
template <class Out>
concept MapTarget = Writable<Out> || kIsTie<std::remove_cvref_t<Out>>;

}  // namespace detail

/// Several outputs of a `map` or `stencil` whose function returns a `std::tuple`, at their present
/// sizes. Work follows the first.
template <detail::Writable... Outputs>
  requires(sizeof...(Outputs) > 0)
auto tie(Outputs&&... outputs) {
  return detail::Tied<decltype(detail::handleOnOutput(outputs))...>{
      {detail::handleOnOutput(outputs)...}};
}

}  // namespace mirrored
