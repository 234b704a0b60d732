#include "device/emulated/emulated_graph.hpp"

#include <algorithm>

#include "device/emulated/emulated_backend.hpp"

namespace mirrored::detail {
namespace {

EmulatedBackend& emulatedDeviceOf(const CommandList& list, std::size_t command) {
  return static_cast<EmulatedBackend&>(list.deviceOf(command));
}

}  // namespace

EmulatedGraph::EmulatedGraph(const CommandList& list) : arguments_(list.size()) {
  for (std::size_t command = list.size(); command-- != 0;) {
    update(list, command);
    schedule(list, command);
  }
}

void EmulatedGraph::schedule(const CommandList& list, std::size_t command) {
  if (std::ranges::find(order_, command) != order_.end()) return;
  const std::span<const std::size_t> earlier = list.before(command);
  for (std::size_t k = earlier.size(); k-- != 0;) schedule(list, earlier[k]);
  order_.push_back(command);
}

void EmulatedGraph::update(const CommandList& list, std::size_t command) {
  const std::span<const std::byte> given = list.callOf(command).arguments;
  arguments_[command].assign(given.begin(), given.end());
}

void EmulatedGraph::launch(CommandList& list) {
  std::vector<Command::Body> bodies;
  bodies.reserve(list.size());
  for (std::size_t command = 0; command < list.size(); ++command)
    bodies.push_back(emulatedDeviceOf(list, command).admit(list.take(command)));
  emulatedDeviceOf(list, 0).stream(Lane::work).enqueue([bodies = std::move(bodies), graph = *this] {
    for (const std::size_t command : graph.order_) bodies[command](graph.arguments_[command]);
  });
}

}  // namespace mirrored::detail
