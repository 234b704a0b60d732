#pragma once

#include <algorithm>
#include <cctype>
#include <charconv>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

// Cuts a line of a table into fields, and reads whole numbers from them.

namespace samples::fields {

inline constexpr std::size_t kNone = std::string_view::npos;
inline constexpr std::string_view kDigits = "0123456789";
/// As a separator, this stands for any run of spaces and tabs.
inline constexpr char kBlanks = ' ';

inline std::string_view trimmed(std::string_view text, std::string_view unwanted = " \t") {
  text.remove_prefix(std::min(text.find_first_not_of(unwanted), text.size()));
  return text.substr(0, text.find_last_not_of(unwanted) + 1);
}

/// The letters of some text, in lower case.
inline std::string lettersOf(std::string_view text) {
  std::string letters;
  for (const char c : text) {
    const auto code = static_cast<unsigned char>(c);
    if (std::isalpha(code) != 0) letters += static_cast<char>(std::tolower(code));
  }
  return letters;
}

/// Whether text begins with # or %, other than with a spreadsheet's error such as #REF!.
inline bool isComment(std::string_view text) {
  if (text.find_first_of("#%") != 0) return false;
  const std::string_view word = text.substr(0, text.find_first_of(" \t,;"));
  const bool isShouted = word.find_first_not_of("#/0ABCDEFGHIJKLMNOPQRSTUVWXYZ") + 1 == word.size();
  const bool isError =
      word == "#N/A" || word == "#NV" || (isShouted && word.find_first_of("!?") != kNone);
  return !isError || trimmed(text.substr(word.size()), " \t,;").find_first_of(kDigits) != 0;
}

/// The first comma, semicolon or tab of a line of text, or else blanks.
inline char firstSeparator(std::string_view line) {
  const std::size_t mark = line.find_first_of(",;\t");
  return mark == kNone ? kBlanks : line[mark];
}

/// What follows the number that a line begins with: a comma, a semicolon or blanks. Commas within
/// the number are none, so that `1,500 2` does not pass for 1 and 500.
inline char separatorAfterNumber(std::string_view line) {
  line = trimmed(line);
  const std::string_view number = line.substr(0, line.find_first_not_of(",0123456789"));
  const std::string_view next = trimmed(line.substr(number.size()));
  const std::size_t grouped = number.size() - std::min(number.find(','), number.size());
  const auto commas = static_cast<std::size_t>(std::ranges::count(number, ','));
  if (grouped == 4 * commas && next.find_first_of(kDigits) == 0) return kBlanks;
  line = trimmed(line.substr(std::min(line.find_first_of(" \t,;"), line.size())));
  return next.starts_with(';') || line.starts_with(';') ? ';'
         : line.starts_with(',')                        ? ','
                                                        : kBlanks;
}

/// Fills `fields`, without their quotation marks, up to a comment. Returns whether the last one's
/// quotation goes on in the next line.
inline bool split(std::string_view line, char separator, std::vector<std::string_view>& fields) {
  const std::string_view ends = separator == kBlanks ? " \t" : std::string_view(&separator, 1);
  fields.clear();
  for (bool hasMore = true; hasMore;) {
    line = trimmed(line, separator == '\t' ? " " : " \t");
    if (isComment(line)) break;
    bool isOpen = false;
    std::size_t end = 0;
    for (; end < line.size() && (isOpen || ends.find(line[end]) == kNone); ++end)
      isOpen = isOpen != (line[end] == '"' && line.front() == '"');
    fields.push_back(trimmed(line.substr(0, end), " \t\""));
    if (isOpen) return true;
    hasMore = end < line.size();
    line.remove_prefix(hasMore ? end + 1 : end);
  }
  return false;
}

inline std::optional<std::uint64_t> fromDigits(std::string_view digits) {
  std::uint64_t number = 0;
  const auto [end, error] = std::from_chars(digits.data(), digits.data() + digits.size(), number);
  if (error != std::errc() || end != digits.data() + digits.size()) return {};
  return number;
}

/// A whole number, which a comment may follow. A column of floats has 12.0, 1.200e+01 or 1e+05. Not
/// 1.2E+15, which may have lost digits, nor 12.000, whose point may mark thousands.
inline std::optional<std::uint64_t> wholeNumber(std::string_view text) {
  constexpr std::uint64_t kMostZerosThatAreExact = 10;
  if (const auto plain = fromDigits(text)) return plain;
  text = trimmed(text.substr(0, std::min(text.find('#'), text.find(" %"))));
  const std::size_t e = std::min(text.find_first_of("eE"), text.size());
  const std::size_t point = std::min(text.find('.'), e);
  std::string decimals(text.substr(0, e).substr(std::min(point + 1, e)));
  const auto shift = e == text.size() ? 0 : fromDigits(trimmed(text.substr(e + 1), "+"));
  if (!shift || point == 0 || (e == text.size() && decimals.size() == 3)) return {};
  if (decimals.empty() && *shift <= kMostZerosThatAreExact) decimals.assign(*shift, '0');
  if (*shift > decimals.size() || decimals.find_first_not_of('0', *shift) != kNone) return {};
  return fromDigits(std::string(text.substr(0, point)) + decimals.substr(0, *shift));
}

}  // namespace samples::fields
