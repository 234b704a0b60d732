#pragma once

#include <map>
#include <ostream>

#include "trace/activity.hpp"

namespace mirrored::detail {

/// The summary's lines on launch batches: what they did, what broke them, and where one would help.
class BatchSummary {
 public:
  void add(const Activity& activity);
  void addBreak(const std::string& cause) { ++breaks_[cause]; }
  /// Prints nothing if there is nothing to say.
  void print(std::ostream& out) const;

 private:
  void printBatches(std::ostream& out) const;
  void printSuggestion(std::ostream& out) const;

  std::size_t replays_ = 0;
  std::size_t replayed_ = 0;  // commands
  std::size_t graphs_ = 0;
  std::size_t updates_ = 0;
  std::map<std::string, std::size_t> breaks_;
  std::map<std::pair<std::string, std::size_t>, std::size_t> shortKernels_;  // by cause and bytes
};

}  // namespace mirrored::detail
