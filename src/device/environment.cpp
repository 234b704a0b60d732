#include "device/environment.hpp"

#include <algorithm>
#include <cctype>

#include "mirrored/device/message.hpp"

namespace mirrored::detail {

std::optional<bool> switchOf(std::string_view text) {
  std::string word;
  for (const char letter : text) {
    const auto code = static_cast<unsigned char>(letter);
    if (std::isspace(code) == 0) word += static_cast<char>(std::tolower(code));
  }
  const auto isAmong = [&](std::initializer_list<std::string_view> words) {
    return std::ranges::find(words, word) != words.end();
  };
  if (isAmong({"1", "on", "true", "yes"})) return true;
  if (isAmong({"0", "off", "false", "no", ""})) return false;
  return {};
}

bool isSwitchedOn(const char* name) {
  const std::string_view text = environment(name, "");
  if (const std::optional<bool> isOn = switchOf(text)) return *isOn;
  refuse(name, "expected 1, on, true or yes, or 0, off, false or no, not \"", text, '"');
}

}  // namespace mirrored::detail
