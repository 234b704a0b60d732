#pragma once

#include <vector>

#include "device/batch/command.hpp"

namespace mirrored::detail {

class Backend;

/// Held commands in the order of their calls, with their arguments, and with the order that their
/// streams would have given them.
class CommandList {
 public:
  /// What two lists must share for one graph to serve both.
  struct Form {
    std::vector<CommandShape> shapes;
    std::vector<std::size_t> edges;  ///< For each command, how many it follows, and then which.

    friend bool operator==(const Form&, const Form&) = default;
  };

  explicit CommandList(std::size_t deviceCount) : tails_(deviceCount) {}

  /// Adds a command. `ticket` is that of the last fence on the device's work lane before it.
  void add(Backend& device, Command&& command, std::uint64_t ticket);
  /// Orders the later commands of one device after the fence of another that has this `ticket`.
  void addWait(int waiter, int awaited, std::uint64_t ticket);
  /// Drops everything, but keeps the memory.
  void clear();

  [[nodiscard]] std::size_t size() const { return entries_.size(); }
  [[nodiscard]] const Form& form() const { return form_; }
  /// The hash of the form.
  [[nodiscard]] Hash hash() const { return hash_; }
  /// Those of all the commands, one after another.
  [[nodiscard]] std::span<const std::byte> arguments() const { return arguments_; }

  [[nodiscard]] Backend& deviceOf(std::size_t command) const { return *entries_[command].device; }
  [[nodiscard]] std::uint64_t ticketOf(std::size_t command) const {
    return entries_[command].ticket;
  }
  [[nodiscard]] KernelCall callOf(std::size_t command) const;
  /// Gives away a command's body, for its one run.
  Command take(std::size_t command) { return {callOf(command), std::move(entries_[command].body)}; }
  /// The earlier commands that one must follow, of which each device has at most one.
  [[nodiscard]] std::span<const std::size_t> before(std::size_t command) const;
  /// The same for whatever comes next on a device.
  [[nodiscard]] std::span<const std::size_t> tailOf(int device) const {
    return tails_[static_cast<std::size_t>(device)];
  }

 private:
  struct Entry {
    Backend* device;
    std::uint64_t ticket;
    std::size_t firstByte;  // in `arguments_`
    std::size_t firstEdge;  // in `form_.edges`
    std::span<const std::size_t> sizes;
    Command::Body body;
  };

  Form form_;
  Hash hash_ = 0;
  std::vector<Entry> entries_;
  std::vector<std::byte> arguments_;
  std::vector<std::vector<std::size_t>> tails_;
};

}  // namespace mirrored::detail
