#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "mirrored/coherence/range.hpp"

namespace mirrored::detail {

/// The last output of an awaited map. If the host read the one before, the kernel has sent its
/// values along, and they stand in for a download.
struct Forwarded {
  std::uint64_t version = 0;  ///< The array's write count.
  Range range{};
  std::vector<std::uint32_t> values{};  ///< Empty if they were not sent.
  bool wasRead = false;

  [[nodiscard]] std::span<const std::byte> bytes() const {
    return std::as_bytes(std::span(values));
  }
};

}  // namespace mirrored::detail
