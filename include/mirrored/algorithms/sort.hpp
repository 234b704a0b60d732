#pragma once

#include "mirrored/algorithms/comparison.hpp"
#include "mirrored/algorithms/sort_kernels.hpp"

namespace mirrored {

namespace detail {
inline namespace MIRRORED_DETAIL_COMPILER {

/// The `Value` of `sortStepsFor`, for these containers.
template <Operable... Values>
constexpr auto valueAmong() {
  if constexpr (sizeof...(Values) == 0) {
    return std::type_identity<NoPayload>();
  } else if constexpr (sizeof...(Values) == 1 && !(AnyGrid<Values> || ...)) {
    return std::type_identity<ValueOf<Values>...>();
  } else {
    return std::type_identity<void>();
  }
}

template <class Less, Operable Keys, Operable... Values>
void sortAs(const char* name, const Less& less, const Keys& keys, const Values&... values) {
  if constexpr (checkOrder<Less, ValueOf<Keys>, ValueOf<Keys>>()) {
    const Operand operands[] = {operandOf(keys, Mode::update), operandOf(values, Mode::update)...};
    using Value = typename decltype(valueAmong<Values...>())::type;
    runSort({name, operands, kHasGpuCode}, sortStepsFor<ValueOf<Keys>, Value>(less));
  }
}

/// Whether the arguments after the keys are containers to write, of which the last may be a
/// comparator instead.
template <class... Rest>
constexpr bool areSortable() {
  constexpr bool kWritable[] = {true, Output<Rest>...};
  constexpr bool kIsInput[] = {true, Input<std::remove_cvref_t<Rest>>...};
  constexpr std::size_t kLast = sizeof...(Rest);
  return std::all_of(kWritable, kWritable + kLast, std::identity()) &&
         (kWritable[kLast] || !kIsInput[kLast]);
}

}  // namespace MIRRORED_DETAIL_COMPILER
}  // namespace detail

inline namespace MIRRORED_DETAIL_COMPILER {

/// Sorts a container or box in place, and keeps equal elements in their order. Without `less`, NaNs
/// come last.
///
/// Work follows its distribution, and each element goes at most once from one device to another.
/// It may block. After `OutOfMemory` nothing has changed; after a `DeviceError`, part may have been
/// overwritten. The other errors are those of `map`.
template <detail::Writable Container, class Less = detail::Ascending>
  requires(!detail::Input<Less>)
void sort(Container&& v, Less less = {}) {
  detail::changeUnboxed("sort", v, [&](const auto& dense) { detail::sortAs("sort", less, dense); });
}

/// `sortByKey(keys, values...)` and `sortByKey(keys, values..., less)` sort `keys` as `sort` does,
/// and move the elements of each of `values` with them. A grid may have a row for each key.
/// Throws `std::invalid_argument` if the containers differ in size or overlap.
template <detail::Output Keys, class... Rest>
  requires(detail::areSortable<Rest...>())
void sortByKey(Keys&& keys, Rest&&... rest) {
  if constexpr ((detail::Output<Rest> && ...)) {
    detail::sortAs("sortByKey", detail::Ascending(), keys, rest...);
  } else {
    const auto all = std::tie(rest...);
    [&]<std::size_t... K>(std::index_sequence<K...>) {
      const auto less = std::get<sizeof...(K)>(all);
      detail::sortAs("sortByKey", less, keys, std::get<K>(all)...);
    }(std::make_index_sequence<sizeof...(Rest) - 1>());
  }
}

/// @cond
MIRRORED_DETAIL_USAGE(sort, (container, less));
MIRRORED_DETAIL_USAGE(sortByKey, (keys, values..., less));
/// @endcond

}  // namespace MIRRORED_DETAIL_COMPILER
}  // namespace mirrored
