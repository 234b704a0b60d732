#pragma once

#include "device/batch/graph.hpp"

namespace mirrored::detail {

/// A graph of emulated devices. Like a GPU's, it runs its commands with the arguments that it has
/// kept, and keeps no order but that of its edges: a later command goes first wherever it may.
class EmulatedGraph final : public Graph {
 public:
  explicit EmulatedGraph(const CommandList& list);

  void update(const CommandList& list, std::size_t command) override;
  void launch(CommandList& list) override;

 private:
  void schedule(const CommandList& list, std::size_t command);

  std::vector<std::vector<std::byte>> arguments_;
  std::vector<std::size_t> order_;
};

}  // namespace mirrored::detail
