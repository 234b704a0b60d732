#pragma once

#include <cstdint>
#include <functional>

#include "mirrored/device/kernel_call.hpp"

namespace mirrored::detail {

/// Work for a device's work lane that a launch batch can hold: a kernel, which may be one that
/// copies. It uses no host memory that the host could change before its turn.
struct Command {
  /// What an emulated device runs. It is given the arguments that were issued with it.
  using Body = std::function<void(std::span<const std::byte>)>;

  KernelCall call;
  Body body{};
};

/// Stands for a value. Two that differ hardly ever have the same.
using Hash = std::uint64_t;

/// The hash of what `hash` stands for, followed by `word`.
constexpr Hash hashWith(Hash hash, std::uint64_t word) {
  hash = (hash + word + 1) * 0x9E3779B97F4A7C15U;
  return hash ^ (hash >> 29U);
}

/// All of a command on a device but the values of its arguments, which a graph can change.
struct CommandShape {
  CommandShape(int device, const KernelCall& call)
      : function(call.function),
        sharedBytes(call.sharedBytes),
        argumentBytes(call.arguments.size()),
        blocks(call.blocks),
        threads(call.threads),
        device(device) {}

  const void* function;
  std::size_t sharedBytes;
  std::size_t argumentBytes;
  unsigned blocks;
  unsigned threads;
  int device;

  [[nodiscard]] Hash hash() const {
    const Hash code = hashWith(reinterpret_cast<std::uintptr_t>(function), 0);
    return hashWith(hashWith(code, std::uint64_t{blocks} << 32U | threads),
                    (sharedBytes << 20U | argumentBytes) << 8U | static_cast<unsigned>(device));
  }

  friend bool operator==(const CommandShape&, const CommandShape&) = default;
};

}  // namespace mirrored::detail
