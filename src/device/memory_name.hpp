#pragma once

#include <string>

#include "coherence/holders.hpp"

namespace mirrored::detail {

inline std::string nameOf(Memory memory) {
  return memory == kHost ? "the host" : "device " + std::to_string(memory);
}

}  // namespace mirrored::detail
