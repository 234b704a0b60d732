#pragma once

#include "mirrored/runtime/operand.hpp"
#include "mirrored/runtime/storage.hpp"

namespace mirrored::detail {

/// The operand of which one kernel is given all of `range`.
inline Operand allOf(Storage& array, Range range, Mode mode = Mode::read) {
  return {&array, range, {}, mode, &kWholeOperand};
}
/// The same for a whole array, or for none.
inline Operand allOf(Storage* array, Mode mode = Mode::read) {
  return array == nullptr ? Operand{.pattern = &kWholeOperand}
                          : allOf(*array, {0, array->size}, mode);
}

}  // namespace mirrored::detail
