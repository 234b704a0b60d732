#pragma once

#include <algorithm>
#include <array>
#include <cctype>
#include <cerrno>
#include <charconv>
#include <cstdint>
#include <fstream>
#include <optional>
#include <string>
#include <system_error>
#include <utility>
#include <vector>

// Reads edge lists as they come from data sets, spreadsheets and scripts.

namespace samples {

struct EdgeList {
  std::vector<std::uint64_t> from, to;
};

/// Takes the lines of an edge list one by one. Errors name the line.
class EdgeListReader {
 public:
  void add(std::string_view line) {
    ++number_;
    if (number_ == 1 && line.starts_with("\xEF\xBB\xBF")) line.remove_prefix(3);
    if (line.find('\0') != kNone) fail(number_, "this is no UTF-8 text; save the file as that");
    if (number_ == 1 && line.starts_with("%%MatrixMarket")) {
      awaitsMatrixSize_ = true;
      isSymmetric_ = line.find("general") == kNone;
    }
    if (std::exchange(isInQuotes_, false)) {  // a further column goes on
      isInQuotes_ = std::ranges::count(line, '"') % 2 == 0;
      return;
    }
    const std::size_t start = line.find_first_not_of(" \t,;\"");
    if (start == kNone || isComment(line.substr(start))) return;
    if (std::exchange(awaitsMatrixSize_, false)) return;
    if (edges_.from.empty() && isText(line))
      return heading_.push_back({number_, std::string(line)});
    const char separator = separatorAfterFirstField(line);
    if (edges_.from.empty()) readHeading(separator);
    addEdge(line, separator);
  }

  EdgeList finish() && {
    if (isInQuotes_) fail(lastEdgeLine_, "a quotation mark is never closed");
    if (heading_.size() > 1 && edges_.from.empty()) failAsEdge(heading_[1]);
    if (edges_.from.empty()) throw std::runtime_error("there are no edges");
    return std::move(edges_);
  }

 private:
  static constexpr std::size_t kNone = std::string_view::npos;
  static constexpr std::string_view kBlanks = " \t";
  static constexpr std::string_view kDigits = "0123456789";

  struct Line {
    std::size_t number;
    std::string text;
  };

  [[noreturn]] static void fail(std::size_t number, const std::string& why) {
    throw std::runtime_error("line " + std::to_string(number) + ": " + why);
  }
  [[noreturn]] static void failAsEdge(const Line& line) {
    fail(line.number, "expected two node ids, not \"" + line.text.substr(0, 60) +
                          "\"; only one line can be a header, and a comment begins with #");
  }

  static std::string_view trimmed(std::string_view text, std::string_view unwanted = kBlanks) {
    text.remove_prefix(std::min(text.find_first_not_of(unwanted), text.size()));
    return text.substr(0, text.find_last_not_of(unwanted) + 1);
  }

  /// A comma, a semicolon, or a space for any blanks. Commas within a number are none, so that
  /// `1,500 2` is refused, and not taken for an edge from 1 to 500.
  static char separatorAfterFirstField(std::string_view line) {
    line = trimmed(line);
    const std::string_view number = line.substr(0, line.find_first_not_of(",0123456789"));
    const std::string_view next = trimmed(line.substr(number.size()));
    if (!number.ends_with(',') && next.find_first_of(kDigits) == 0) return ' ';
    line = trimmed(line.substr(std::min(line.find_first_of(" \t,;"), line.size())));
    return next.starts_with(';') || line.starts_with(';') ? ';' : line.starts_with(',') ? ',' : ' ';
  }

  /// A spreadsheet's errors begin with # too.
  static bool isComment(std::string_view text) {
    constexpr std::string_view kErrors[] = {"#N/A",    "#REF!",  "#DIV/0!",
                                            "#VALUE!", "#NAME?", "#NUM!"};
    return text.find_first_of("#%") == 0 &&
           std::ranges::none_of(kErrors, [&](auto error) { return text.starts_with(error); });
  }

  /// Fills `fields_`, without their quotation marks. Returns whether the last one is still open.
  bool split(std::string_view line, char separator) {
    const std::string_view ends = separator == ' ' ? kBlanks : std::string_view(&separator, 1);
    fields_.clear();
    for (bool hasMore = true; hasMore;) {
      line = trimmed(line);
      if (isComment(line)) break;
      bool isOpen = false;
      std::size_t end = 0;
      for (; end < line.size() && (isOpen || ends.find(line[end]) == kNone); ++end)
        isOpen = isOpen != (line[end] == '"' && line.front() == '"');
      fields_.push_back(trimmed(line.substr(0, end), " \t\""));
      if (isOpen) return true;
      hasMore = end < line.size();
      line.remove_prefix(hasMore ? end + 1 : end);
    }
    return false;
  }

  /// Whether neither of the first two fields looks like a number.
  bool isText(std::string_view line) {
    const std::size_t mark = line.find_first_of(",;\t");
    split(line, mark == kNone ? ' ' : line[mark]);
    fields_.resize(2);
    return std::ranges::none_of(fields_, [](std::string_view field) {
      return trimmed(field, "+-.").find_first_of(kDigits) == 0;
    });
  }

  /// The text before the first edge may be titles, of one field each, and then a header.
  void readHeading(char separator) {
    for (std::size_t k = 0; k < heading_.size(); ++k) {
      split(heading_[k].text, separator);
      if (k + 1 == heading_.size()) return findColumns(heading_[k].number);
      std::erase(fields_, "");
      if (fields_.size() > 1) failAsEdge(heading_[k + 1]);
    }
  }

  /// The first two columns hold the ids, unless the header calls others source and target.
  void findColumns(std::size_t number) {
    const auto find = [&](std::initializer_list<std::string_view> names) {
      const auto isNamed = [&](std::string_view field) {
        std::string name;
        for (const unsigned char c : field.substr(0, field.find_first_of("_ ")))
          name += static_cast<char>(std::tolower(c));
        return std::ranges::count(names, name) != 0;
      };
      return static_cast<std::size_t>(std::ranges::find_if(fields_, isNamed) - fields_.begin());
    };
    const std::array named{find({"source", "src", "from"}),
                           find({"target", "dst", "dest", "destination", "to"})};
    if (std::ranges::max(named) < fields_.size()) {
      columns_ = named;
    } else if (fields_.front().empty()) {
      fail(number, "the first column has no name; call the two with the ids source and target");
    }
  }

  /// A column of floats has ids such as 12.0 or 1.200e+01. They pass unless digits are missing, as
  /// in 1.2E+15, or the point may mark thousands, as in 12.000.
  static std::string withoutPoint(std::string_view number) {
    const std::size_t e = std::min(number.find_first_of("eE"), number.size());
    const std::size_t point = std::min(number.find('.'), e);
    const std::string_view decimals = number.substr(0, e).substr(std::min(point + 1, e));
    std::optional<std::uint64_t> shift = 0;
    if (e != number.size()) shift = wholeNumber(trimmed(number.substr(e + 1), "+"));
    if (!shift || *shift > decimals.size() || decimals.find_first_not_of('0', *shift) != kNone ||
        (e == number.size() && decimals.size() == 3)) {
      return {};
    }
    return std::string(number.substr(0, point)).append(decimals.substr(0, *shift));
  }

  static std::optional<std::uint64_t> wholeNumber(std::string_view digits) {
    std::uint64_t number = 0;
    const auto [end, error] = std::from_chars(digits.data(), digits.data() + digits.size(), number);
    if (error != std::errc() || end != digits.data() + digits.size()) return {};
    return number;
  }

  /// A comment may follow the id.
  [[nodiscard]] std::uint64_t idIn(std::string_view field) const {
    if (const auto id = wholeNumber(field)) return *id;
    const auto number = trimmed(field.substr(0, std::min(field.find('#'), field.find(" %"))));
    if (const auto id = wholeNumber(withoutPoint(number))) return *id;
    fail(number_,
         "a node id is a whole number from 0 to 2^64 - 1, with all its digits and no "
         "marks between them, not \"" +
             std::string(field.substr(0, 60)) + '"');
  }

  void addEdge(std::string_view line, char separator) {
    isInQuotes_ = split(line, separator);
    if (fields_.size() <= std::ranges::max(columns_))
      fail(number_, "expected two node ids, not \"" + std::string(line.substr(0, 60)) + '"');
    const std::uint64_t from = idIn(fields_[columns_[0]]), to = idIn(fields_[columns_[1]]);
    edges_.from.push_back(from), edges_.to.push_back(to);
    if (isSymmetric_ && from != to) edges_.from.push_back(to), edges_.to.push_back(from);
    lastEdgeLine_ = number_;
  }

  EdgeList edges_;
  std::size_t number_ = 0;
  std::size_t lastEdgeLine_ = 0;
  std::vector<Line> heading_;
  std::vector<std::string_view> fields_;
  std::array<std::size_t, 2> columns_{0, 1};
  bool isInQuotes_ = false;
  bool awaitsMatrixSize_ = false;  // a Matrix Market file has it before the edges
  bool isSymmetric_ = false;       // such a file may list one half
};

/// A line ends with LF, CRLF or CR.
inline EdgeList readEdgeList(std::istream& text) {
  EdgeListReader reader;
  for (std::string piece; std::getline(text, piece);) {
    std::string_view rest(piece.data(), piece.find_last_not_of('\r') + 1);
    for (std::size_t end = 0; (end = rest.find('\r')) != std::string_view::npos;) {
      reader.add(rest.substr(0, end));
      rest.remove_prefix(end + 1);
    }
    reader.add(rest);
  }
  if (text.bad()) throw std::system_error(errno, std::generic_category());
  return std::move(reader).finish();
}

inline EdgeList readEdgeList(const std::string& path) {
  try {
    std::ifstream file(path, std::ios::binary);
    if (!file) throw std::system_error(errno, std::generic_category());
    return readEdgeList(file);
  } catch (const std::runtime_error& error) {
    throw std::runtime_error("cannot read " + path + ": " + error.what());
  }
}

}  // namespace samples
