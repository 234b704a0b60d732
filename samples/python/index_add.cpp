#include "index_add.hpp"

#include <mirrored/algorithms.hpp>

namespace samples {
namespace {

template <std::floating_point T, std::signed_integral Index>
void addRows(T* outData, const Index* indexData, const IndexAdd& arrays,
             const mirrored::Context& context, mirrored::StreamRef stream) {
  using mirrored::GridSlice, mirrored::MirroredSpan;
  const auto* const valueData = static_cast<const T*>(arrays.values);
  const std::size_t rows = arrays.rows, count = arrays.count, width = arrays.width;
  // [add]
  auto out = MirroredSpan<T>::fromDevice(outData, rows * width, context, 0, stream);
  const auto index = MirroredSpan<const Index>::fromDevice(indexData, count, context, 0, stream);
  const auto values =
      MirroredSpan<const T>::fromDevice(valueData, count * width, context, 0, stream);
  if (width == 1) return mirrored::scatter(out, index, values, mirrored::Plus{});
  mirrored::scatter(GridSlice<T>(out, {rows, width}), index,
                    GridSlice<const T>(values, {count, width}), mirrored::Plus{});
  // [add]
}

}  // namespace

void indexAdd(const IndexAdd& arrays, const mirrored::Context& context,
              mirrored::StreamRef stream) {
  std::visit([&](auto* out, const auto* index) { addRows(out, index, arrays, context, stream); },
             arrays.out, arrays.index);
}

}  // namespace samples
