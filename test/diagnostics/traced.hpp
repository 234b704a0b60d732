#pragma once

#include <unistd.h>

#define BOOST_BIND_GLOBAL_PLACEHOLDERS  // or Boost 1.74 warns of its own header
#include <boost/property_tree/json_parser.hpp>

#include "child.hpp"
#include "support.hpp"

using Json = boost::property_tree::ptree;

/// The timeline of a child. Its parser refuses what is not JSON in UTF-8.
struct TracedRun {
  explicit TracedRun(const std::string& child) {
    const std::string path = "trace." + std::to_string(getpid()) + ".json";
    const ChildRun run = runChild(child, "MIRRORED_TRACE=" + path);
    requirePassed(run);
    boost::property_tree::read_json(path, root);
    std::filesystem::remove(path);
  }

  [[nodiscard]] std::vector<Json> events(const std::string& category) const {
    std::vector<Json> found;
    for (const auto& [key, event] : root.get_child("traceEvents")) {
      if (event.get("cat", "") == category) found.push_back(event);
    }
    return found;
  }

  /// The arguments `keys` of each event, as one line.
  [[nodiscard]] std::vector<std::string> lines(const std::string& category,
                                               std::initializer_list<const char*> keys) const {
    std::vector<std::string> all;
    for (const Json& event : events(category)) {
      std::string line;
      for (const char* const key : keys) {
        const Json& value = event.get_child("args").get_child(key);
        line += line.empty() ? "" : "|";
        line += value.empty() ? value.data()
                              : value.front().second.data() + '-' + value.back().second.data();
      }
      all.push_back(line);
    }
    std::ranges::sort(all);
    return all;
  }

  Json root;
};

#define CHECK_LINES(actual, ...) \
  BOOST_TEST(actual == (std::vector<std::string>{__VA_ARGS__}), boost::test_tools::per_element())
