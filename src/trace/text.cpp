#include "trace/text.hpp"

#include <bit>
#include <iomanip>
#include <sstream>

namespace mirrored::detail {
namespace {

struct Character {
  char32_t code;
  std::size_t length;
};

constexpr Character kBroken{0xFFFD, 1};

Character firstCharacter(std::string_view text) {
  const auto lead = static_cast<unsigned char>(text.front());
  const auto length = static_cast<std::size_t>(std::countl_one(lead));
  if (length == 0) return {lead, 1};
  if (length == 1 || length > 4 || length > text.size()) return kBroken;
  char32_t code = lead & (0x7FU >> length);
  for (const char next : text.substr(1, length - 1)) {
    if ((next & 0xC0) != 0x80) return kBroken;
    code = code << 6U | static_cast<char32_t>(next & 0x3F);
  }
  constexpr char32_t kLowest[] = {0, 0, 0x80, 0x800, 0x10000};
  const bool isSurrogate = code >= 0xD800 && code <= 0xDFFF;
  return code < kLowest[length] || code > 0x10FFFF || isSurrogate ? kBroken
                                                                  : Character{code, length};
}

}  // namespace

std::string escaped(std::string_view text) {
  std::string result;
  while (!text.empty()) {
    const auto [code, length] = firstCharacter(text);
    if (code < 0x20 || (code >= 0x7F && code < 0xA0) || code == kBroken.code) {
      result += "\\u";
      for (int shift = 12; shift >= 0; shift -= 4)
        result += "0123456789abcdef"[code >> shift & 15U];
    } else {
      if (code == '"' || code == '\\') result += '\\';
      result += text.substr(0, length);
    }
    text.remove_prefix(length);
  }
  return result;
}

std::string sizeText(std::size_t bytes) {
  constexpr const char* kUnits[] = {"B", "KiB", "MiB", "GiB", "TiB", "PiB", "EiB"};
  const auto unit = static_cast<unsigned>(std::bit_width(bytes | 1U) - 1) / 10;
  std::ostringstream out;
  out << std::fixed << std::setprecision(unit == 0 ? 0 : 1)
      << static_cast<double>(bytes) / static_cast<double>(std::size_t{1} << (10 * unit)) << ' '
      << kUnits[unit];
  return out.str();
}

}  // namespace mirrored::detail
