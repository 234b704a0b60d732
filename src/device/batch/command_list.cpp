#include "device/batch/command_list.hpp"

#include <algorithm>

#include "device/backend.hpp"

namespace mirrored::detail {

void CommandList::add(Backend& device, Command&& command, std::uint64_t ticket) {
  const KernelCall& call = command.call;
  std::vector<std::size_t>& tail = tails_[static_cast<std::size_t>(device.index())];
  entries_.push_back({&device, ticket, arguments_.size(), form_.edges.size(), call.sizes,
                      std::move(command.body)});
  arguments_.insert(arguments_.end(), call.arguments.begin(), call.arguments.end());
  hash_ = hashWith(hash_, form_.shapes.emplace_back(device.index(), call).hash());
  form_.edges.push_back(tail.size());
  for (const std::size_t earlier : tail) hash_ = hashWith(hash_, form_.edges.emplace_back(earlier));
  tail.assign(1, size() - 1);
}

// What precedes the first command after a fence includes all that precedes the fence.
void CommandList::addWait(int waiter, int awaited, std::uint64_t ticket) {
  std::span<const std::size_t> reached = tailOf(awaited);
  for (std::size_t command = size(); command-- != 0;) {
    if (form_.shapes[command].device != awaited) continue;
    if (ticketOf(command) < ticket) break;
    reached = before(command);
  }
  std::vector<std::size_t>& tail = tails_[static_cast<std::size_t>(waiter)];
  for (const std::size_t command : reached) {
    const auto known = std::ranges::find(tail, &deviceOf(command),
                                         [&](std::size_t other) { return &deviceOf(other); });
    if (known == tail.end()) {
      tail.push_back(command);
    } else {
      *known = std::max(*known, command);
    }
  }
  std::ranges::sort(tail);
}

void CommandList::clear() {
  form_.shapes.clear();
  form_.edges.clear();
  hash_ = 0;
  entries_.clear();
  arguments_.clear();
  for (std::vector<std::size_t>& tail : tails_) tail.clear();
}

KernelCall CommandList::callOf(std::size_t command) const {
  const CommandShape& shape = form_.shapes[command];
  const Entry& entry = entries_[command];
  return {shape.function,
          shape.blocks,
          shape.threads,
          shape.sharedBytes,
          arguments().subspan(entry.firstByte, shape.argumentBytes),
          entry.sizes};
}

std::span<const std::size_t> CommandList::before(std::size_t command) const {
  const std::size_t first = entries_[command].firstEdge;
  return std::span(form_.edges).subspan(first + 1, form_.edges[first]);
}

}  // namespace mirrored::detail
