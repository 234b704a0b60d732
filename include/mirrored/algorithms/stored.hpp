#pragma once

#include "mirrored/algorithms/steps.hpp"
#include "mirrored/skeletons/unboxed.hpp"

// How algorithms take their inputs and outputs.

namespace mirrored::detail {

/// An input that gives one value for each index.
template <class In>
concept SizedInput = Input<In> && kHasLength<SourceOf<In>>;

/// One that this process has all of.
template <class In>
concept LocalInput = SizedInput<In> && !SharedContainer<In>;

/// The storage of a vector that is about to get new contents.
template <Element T>
Storage& ownStorageOf(MirroredVector<T>& vector) {
  vector.reserve(0);  // an empty one may be sharing a placeholder
  return *Internals::storage(vector);
}

/// All of an array that an algorithm has made, as the output or input of a skeleton.
template <Element T>
Slice<T> sliceOf(const std::shared_ptr<Storage>& array) {
  return {array, {0, array->size}};
}

/// A new working array, likewise.
template <Element T>
Slice<T> workingSlice(const Context& context, const char* name, std::size_t count) {
  return sliceOf<T>(makeWorkingArray(context.runtime(), name, sizeof(T), count));
}

inline namespace MIRRORED_DETAIL_COMPILER {

/// The values of an input as consecutive elements: its own, or else a copy in `context`.
template <LocalInput In>
Slice<const ItemOf<In>> stored([[maybe_unused]] const char* name, const In& in,
                               [[maybe_unused]] const Context& context) {
  if constexpr (GridContainer<In>) {
    return in.flat();
  } else if constexpr (Container<In>) {
    return in;
  } else {
    Operands<kOperandsOf<SourceOf<In>>> list;
    addAlone(list, in);
    const auto copy = makeBlank(context, "(input)", sizeof(ItemOf<In>),
                                countOfLocal({name, list.from(), false}), name);
    mapAs(name, sliceOf<ItemOf<In>>(copy), Identity(), in);
    return sliceOf<const ItemOf<In>>(copy);
  }
}

}  // namespace MIRRORED_DETAIL_COMPILER
}  // namespace mirrored::detail
