#pragma once

#include "mirrored/containers/grid.hpp"

// What all mirrored containers have in common, and how the runtime sees one.

namespace mirrored::detail {

template <class C>
concept FlatContainer = requires(const C& container) { Internals::range(container); };

template <class C>
concept GridContainer = requires(const C& grid) {
  { grid.flat() } -> FlatContainer;
  grid.extents();
};

/// A vector, a span, a grid, or a slice of one.
template <class C>
concept Container = FlatContainer<C> || GridContainer<C>;

/// A container of which each of several processes holds a block.
template <class C>
concept SharedContainer = requires(const C& container) {
  { container.local() } -> Container;
  container.communicator().team();
};

/// What a skeleton works on.
template <class C>
concept Operable = Container<C> || SharedContainer<C>;

template <class C>
concept AnyGrid = Operable<C> && requires(const C& grid) { grid.extents(); };

template <class C>
inline constexpr bool kIsBox = false;
template <class T, std::size_t Rank>
inline constexpr bool kIsBox<GridBox<T, Rank>> = true;

template <class C>
concept AnyBox = kIsBox<C>;

template <class C>
concept GridOrBox = AnyGrid<C> || AnyBox<C>;

template <class C>
concept WritableBox = AnyBox<C> && std::same_as<C, GridBox<typename C::value_type, C::rank>>;

template <class C>
using ValueOf = typename std::remove_cvref_t<C>::value_type;

template <class C>
concept OfConstElements = std::is_const_v<std::remove_pointer_t<typename C::pointer>>;

// A slice is a handle, so even a const one may be written through.
template <class C>
inline constexpr bool kWritable = !std::is_const_v<C> && !OfConstElements<C>;
template <class T>
inline constexpr bool kWritable<Slice<T>> = !std::is_const_v<T>;
template <class T>
inline constexpr bool kWritable<const Slice<T>> = !std::is_const_v<T>;
template <class T, std::size_t Rank>
inline constexpr bool kWritable<GridSlice<T, Rank>> = !std::is_const_v<T>;
template <class T, std::size_t Rank>
inline constexpr bool kWritable<const GridSlice<T, Rank>> = !std::is_const_v<T>;

/// A container that a skeleton may write. `C` is deduced from a forwarding reference.
template <class C>
concept Output = Operable<std::remove_cvref_t<C>> && kWritable<std::remove_reference_t<C>>;

/// The operand of a whole container. It refers to `pattern`.
template <Operable C>
Operand operandOf(const C& container, Mode mode = Mode::read,
                  const AccessPattern& pattern = kOwnItems) {
  if constexpr (SharedContainer<C>) {
    return container.operand(mode, pattern);
  } else if constexpr (GridContainer<C>) {
    Operand operand = operandOf(Internals::flat(container), mode, pattern);
    operand.shape = toShape(container.extents());
    return operand;
  } else {
    Operand operand;  // g++ would clear a braced one with `rep stos`, which takes 10 ns to start
    operand.storage = Internals::storage(container).get();
    operand.range = Internals::range(container);
    operand.mode = mode;
    operand.pattern = &pattern;
    return operand;
  }
}

}  // namespace mirrored::detail
