#pragma once

#include <cstdlib>
#include <string_view>

namespace mirrored::detail {

/// The value of a variable, or `otherwise` if it is unset or empty.
inline std::string_view environment(const char* name, std::string_view otherwise) {
  const char* const value = std::getenv(name);
  return value == nullptr || *value == '\0' ? otherwise : value;
}

}  // namespace mirrored::detail
