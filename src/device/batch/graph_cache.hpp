#pragma once

#include <list>
#include <memory>
#include <unordered_map>

#include "device/batch/graph.hpp"

namespace mirrored::detail {

/// The graphs of the lists that were issued last, up to a fixed size.
class GraphCache {
 public:
  /// A graph that has the arguments of a list, and what it took to get it.
  struct Ready {
    Graph* graph = nullptr;
    bool isNew = false;
    std::size_t updates = 0;  ///< Commands whose arguments had changed.
  };

  /// Finds the graph of a list, or if that `repeats` may make one. There is none if the
  /// commands are better issued singly, or if the device refuses. The graph lasts until the next
  /// call.
  Ready prepare(const CommandList& list, bool repeats);
  /// Notes that a command was issued with no graph.
  void noteSingle() { earn(1); }
  /// Drops all the graphs if a shared library, and so perhaps a kernel, was unloaded since the last
  /// call.
  void dropIfCodeUnloaded();

  /// The commands in all the graphs.
  [[nodiscard]] std::size_t commandCount() const { return commands_; }

  static constexpr std::size_t kMostCommands = 4096;

 private:
  struct Entry {
    Hash hash;
    CommandList::Form form;
    std::vector<std::byte> arguments;
    std::unique_ptr<Graph> graph;
  };
  using Entries = std::list<Entry>;

  // Making a graph costs as much as issuing its commands twice. It is paid from a credit, so that
  // graphs which are never used again slow a program down by a few percent at most.
  static constexpr std::size_t kPrice = 64;  // of a command, where a single launch earns 1
  static constexpr std::size_t kMostCredit = 1024 * kPrice;

  void earn(std::size_t credit) { credit_ = std::min(credit_ + credit, kMostCredit); }
  Ready make(const CommandList& list);
  Ready reuse(Entries::iterator entry, const CommandList& list);
  void drop(Entries::iterator entry);

  Entries entries_;  // least recently used first
  std::unordered_map<Hash, Entries::iterator> byHash_;
  std::size_t commands_ = 0;
  std::size_t credit_ = kMostCredit / 2;
  unsigned long long unloads_ = 0;
};

}  // namespace mirrored::detail
