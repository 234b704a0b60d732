#pragma once

#include <cstdlib>
#include <optional>
#include <string_view>

namespace mirrored::detail {

/// The value of a variable, or `otherwise` if it is unset or empty.
inline std::string_view environment(const char* name, std::string_view otherwise) {
  const char* const value = std::getenv(name);
  return value == nullptr || *value == '\0' ? otherwise : value;
}

/// What `text` says as a switch, in any case and with any spaces round it: true for 1, on, true
/// and yes; false for 0, off, false, no and nothing; and nothing for anything else.
std::optional<bool> switchOf(std::string_view text);

/// Whether a variable that is a switch is on. Throws `std::invalid_argument` for an unknown value.
bool isSwitchedOn(const char* name);

}  // namespace mirrored::detail
