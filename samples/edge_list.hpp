#pragma once

#include <array>
#include <cerrno>
#include <fstream>
#include <system_error>
#include <utility>

#include "fields.hpp"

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
    if (line.find('\0') != fields::kNone)
      fail(number_, "this is no UTF-8 text; save the file as that");
    if (number_ == 1) readFirstLine(line);
    if (std::exchange(isInQuotes_, false)) {  // a further column goes on
      isInQuotes_ = std::ranges::count(line, '"') % 2 == 0;
      return;
    }
    const std::string_view content = fields::trimmed(line, " \t,;");
    if (fields::trimmed(content, " \t,;\"").empty()) return;
    if (fields::isComment(content.substr(content.starts_with('"') ? 1 : 0))) {
      if (listed_ == 0) lastComment_ = fields::trimmed(content, "#% ");
    } else if (isMatrix_ && !declared_) {
      fields::split(line, fields::kBlanks, fields_);
      declared_ = fields::fromDigits(fields_.back());
      if (fields_.size() != 3 || !declared_) fail(number_, "expected rows, columns and entries");
    } else if (listed_ == 0 && isText(line)) {
      heading_.push_back({number_, std::string(line)});
    } else {
      if (listed_ == 0) chooseColumns(line);
      addEdge(line);
    }
  }

  EdgeList finish() && {
    if (isInQuotes_) fail(lastEdgeLine_, "a quotation mark is never closed");
    if (heading_.size() > 1 && listed_ == 0) failAsEdge(heading_[1]);
    if (listed_ == 0) throw std::runtime_error("there are no edges");
    if (declared_.value_or(listed_) != listed_)
      fail(lastEdgeLine_, "the entries end, but their number is not the one that was declared");
    return std::move(edges_);
  }

 private:
  using Columns = std::array<std::size_t, 2>;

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

  void readFirstLine(std::string_view& line) {
    if (line.starts_with("\xEF\xBB\xBF")) line.remove_prefix(3);
    const std::string letters = fields::lettersOf(line);
    isMatrix_ = line.starts_with('%') && letters.starts_with("matrixmarket");
    isSymmetric_ = isMatrix_ && !letters.ends_with("general");
  }

  /// Splits a header, and finds the columns that it calls source and target.
  std::optional<Columns> columnsNamedIn(std::string_view header) {
    fields::split(header, fields::firstSeparator(header), fields_);
    const auto find = [&](std::initializer_list<std::string_view> names) {
      const auto isNamed = [&](std::string_view field) {
        std::string name = fields::lettersOf(field);
        for (const std::string_view ending : {"id", "node", "vertex"}) {
          if (name.ends_with(ending)) name.resize(name.size() - ending.size());
        }
        return std::ranges::count(names, name) != 0;
      };
      return static_cast<std::size_t>(std::ranges::find_if(fields_, isNamed) - fields_.begin());
    };
    const Columns named{find({"source", "src", "from"}),
                        find({"target", "dst", "dest", "destination", "to"})};
    return std::ranges::max(named) < fields_.size() ? std::optional(named) : std::nullopt;
  }

  /// Whether neither of the columns for the ids looks like a number.
  bool isText(std::string_view line) {
    const auto named = heading_.empty() ? std::nullopt : columnsNamedIn(heading_.back().text);
    fields::split(line, fields::firstSeparator(line), fields_);
    return std::ranges::none_of(named.value_or(columns_), [&](std::size_t k) {
      return k < fields_.size() &&
             fields::trimmed(fields_[k], "+-.").find_first_of(fields::kDigits) == 0;
    });
  }

  /// The file's separator is its header's. Tabs count singly only where there are further columns.
  void chooseSeparator(std::string_view header, std::string_view firstEdge) {
    separator_ = fields::firstSeparator(header);
    if (separator_ == fields::kBlanks || firstEdge.find(separator_) == fields::kNone) {
      separator_ = fields::separatorAfterNumber(firstEdge);
      fields::split(firstEdge, '\t', fields_);
      const bool hasTabs =
          fields_.size() > 2 && fields::wholeNumber(fields_[0]) && fields::wholeNumber(fields_[1]);
      if (hasTabs) separator_ = '\t';
    } else if (separator_ == '\t' && std::ranges::count(fields::trimmed(header), '\t') < 2) {
      separator_ = fields::kBlanks;
    }
  }

  /// The text before the first edge may be titles, of one field each, and then a header. The ids
  /// are in the first two columns, unless that, or else the last comment, names others.
  void chooseColumns(std::string_view firstEdge) {
    const std::string& header = heading_.empty() ? lastComment_ : heading_.back().text;
    const std::optional<Columns> named = columnsNamedIn(header);
    const std::size_t names = fields_.size();
    const bool lacksFirstName = names != 0 && fields_.front().empty();
    chooseSeparator(named || !heading_.empty() ? std::string_view(header) : "", firstEdge);
    for (std::size_t k = 1; k < heading_.size(); ++k) {
      fields::split(heading_[k - 1].text, separator_, fields_);
      std::erase(fields_, "");
      if (fields_.size() > 1) failAsEdge(heading_[k]);
    }
    fields::split(firstEdge, separator_, fields_);
    if (heading_.empty()) {
      if (named && names == fields_.size()) columns_ = *named;
      return;
    }
    if (lacksFirstName && !named)
      fail(heading_.back().number, "the first column has no name; call the ids source and target");
    columns_ = named.value_or(columns_);
    const bool namesItsRows = names > 1 && fields_.size() == names + 1 &&
                              firstEdge.starts_with('"') &&
                              std::ranges::count(firstEdge, '"') == 2;  // as R does
    if (namesItsRows) ++columns_[0], ++columns_[1];
  }

  [[nodiscard]] std::uint64_t idIn(std::size_t column) const {
    if (const auto id = fields::wholeNumber(fields_[column])) return *id;
    fail(number_,
         "a node id is a whole number from 0 to 2^64 - 1, with all its digits and no "
         "marks between them, not \"" +
             std::string(fields_[column].substr(0, 60)) + '"');
  }

  // Files that were joined together may differ in their separators.
  void addEdge(std::string_view line) {
    const bool isAlike = separator_ != fields::kBlanks && line.find(separator_) != fields::kNone;
    isInQuotes_ =
        fields::split(line, isAlike ? separator_ : fields::separatorAfterNumber(line), fields_);
    if (fields_.size() <= std::ranges::max(columns_))
      fail(number_, "expected two node ids, not \"" + std::string(line.substr(0, 60)) + '"');
    const std::uint64_t from = idIn(columns_[0]), to = idIn(columns_[1]);
    edges_.from.push_back(from), edges_.to.push_back(to);
    if (isSymmetric_ && from != to) edges_.from.push_back(to), edges_.to.push_back(from);
    ++listed_, lastEdgeLine_ = number_;
  }

  EdgeList edges_;
  std::size_t number_ = 0;
  std::size_t listed_ = 0;  // the lines with an edge so far
  std::size_t lastEdgeLine_ = 0;
  std::vector<Line> heading_;
  std::string lastComment_;
  std::vector<std::string_view> fields_;
  char separator_ = fields::kBlanks;
  Columns columns_{0, 1};
  bool isInQuotes_ = false;
  // A Matrix Market file declares its entries, and may list one half of them.
  bool isMatrix_ = false;
  bool isSymmetric_ = false;
  std::optional<std::uint64_t> declared_;
};

/// A line ends with LF, CRLF or CR.
inline EdgeList readEdgeList(std::istream& text) {
  EdgeListReader reader;
  for (std::string piece; std::getline(text, piece);) {
    std::string_view rest(piece.data(), piece.find_last_not_of('\r') + 1);
    for (std::size_t end = 0; (end = rest.find('\r')) != fields::kNone;) {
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
