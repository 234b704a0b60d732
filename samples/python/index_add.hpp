#pragma once

#include <cstdint>
#include <variant>

#include <mirrored/device/stream_ref.hpp>
#include <mirrored/runtime/context.hpp>

namespace samples {

/// The arrays of one call, all in the memory of a context's first device.
struct IndexAdd {
  std::variant<float*, double*> out;
  std::variant<const std::int32_t*, const std::int64_t*> index;
  const void* values;  ///< Of the same type as `out`.
  std::size_t rows;    ///< Of `out`.
  std::size_t count;   ///< Of the indices, and of the rows of `values`.
  std::size_t width;   ///< The elements in a row.
};

/// Adds each row of `values` to the row of `out` that its index names, in the order of `stream`.
void indexAdd(const IndexAdd& arrays, const mirrored::Context& context, mirrored::StreamRef stream);

}  // namespace samples
