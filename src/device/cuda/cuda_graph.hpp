#pragma once

#include <memory>

#include "device/batch/graph.hpp"

namespace mirrored::detail {

/// A CUDA graph of a list of GPUs' commands. It is built from nodes, since a capture would make
/// other threads' CUDA calls fail. Throws `DeviceError`.
std::unique_ptr<Graph> makeCudaGraph(const CommandList& list);

}  // namespace mirrored::detail
