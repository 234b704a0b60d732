#pragma once

#include <ostream>
#include <sstream>
#include <stdexcept>
#include <string>

#include "mirrored/coherence/range.hpp"

namespace mirrored::detail {

inline std::ostream& operator<<(std::ostream& out, Range range) {
  return out << '[' << range.begin << ", " << range.end << ')';
}

template <class T>
concept Printable = requires(std::ostream& out, const T& value) { out << value; };

/// The text of an error: the library, the operation, then the parts.
template <Printable... Parts>
std::string message(const char* operation, const Parts&... parts) {
  std::ostringstream out;
  ((out << "mirrored: " << operation << ": ") << ... << parts);
  return out.str();
}

/// Throws `std::invalid_argument` with that text.
template <Printable... Parts>
[[noreturn]] void refuse(const char* operation, const Parts&... why) {
  throw std::invalid_argument(message(operation, why...));
}

}  // namespace mirrored::detail
