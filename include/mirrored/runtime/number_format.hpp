#pragma once

#include <cstddef>

namespace mirrored::detail {

/// How `MIRRORED_VERIFY` reads a value whose type it does not know: as `count` scalars in a row.
struct NumberFormat {
  std::size_t count;
  std::size_t scalarBytes;
  bool isInteger;
  long double (*read)(const std::byte* scalar);

  [[nodiscard]] constexpr std::size_t valueBytes() const { return count * scalarBytes; }
};

}  // namespace mirrored::detail
