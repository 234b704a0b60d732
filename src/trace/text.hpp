#pragma once

#include <string>
#include <string_view>

namespace mirrored::detail {

/// Any bytes as the inside of a JSON string, which is also safe to print. What is not UTF-8 becomes
/// U+FFFD.
std::string escaped(std::string_view text);

/// A size for people, such as "4.0 MiB".
std::string sizeText(std::size_t bytes);

}  // namespace mirrored::detail
