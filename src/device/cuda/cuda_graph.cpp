#include "device/cuda/cuda_graph.hpp"

#include <algorithm>

#include "device/backend.hpp"
#include "device/cuda/cuda_stream.hpp"
#include "device/cuda/kernel_launch.hpp"

namespace mirrored::detail {
namespace {

CudaStream& workLaneOf(const CommandList& list, std::size_t command) {
  return static_cast<CudaStream&>(list.deviceOf(command).stream(Lane::work));
}

/// Calls `use` with a command as a node, and its GPU current.
template <std::invocable<const CUDA_KERNEL_NODE_PARAMS*> Use>
void withNode(const CommandList& list, std::size_t command, const char* what, const Use& use) {
  const CudaScope scope(workLaneOf(list, command).context());
  const KernelCall call = list.callOf(command);
  auto arguments = argumentsOf(call);
  CUDA_KERNEL_NODE_PARAMS node{};
  node.func = functionOf(call);
  node.gridDimX = call.blocks;
  node.blockDimX = call.threads;
  node.gridDimY = node.gridDimZ = node.blockDimY = node.blockDimZ = 1;
  node.sharedMemBytes = static_cast<unsigned>(call.sharedBytes);
  node.kernelParams = arguments.data();
  checkCuda(use(&node), what);
}

class CudaGraph final : public Graph {
 public:
  explicit CudaGraph(const CudaContext& context) : context_(context) {}
  CudaGraph(const CudaGraph&) = delete;
  CudaGraph& operator=(const CudaGraph&) = delete;
  // CUDA keeps what a queued launch needs.
  ~CudaGraph() override {
    if (!std::ranges::all_of(others_, &CudaContext::isAlive)) return;
    if (executable_ != nullptr)
      release(context_, [&] { return cudaGraphExecDestroy(executable_); });
    if (graph_ != nullptr) release(context_, [&] { return cudaGraphDestroy(graph_); });
  }

  /// Called once. Apart from the constructor, so that the destructor frees what a failure leaves.
  void build(const CommandList& list) {
    const CudaScope scope(context_);
    checkCuda(cudaGraphCreate(&graph_, 0), "cudaGraphCreate");
    nodes_.resize(list.size());
    for (std::size_t command = 0; command < list.size(); ++command) add(list, command);
    checkCuda(cudaGraphInstantiate(&executable_, graph_, 0), "cudaGraphInstantiate");
  }

  void update(const CommandList& list, std::size_t command) override {
    withNode(list, command, "updating a graph", [&](const CUDA_KERNEL_NODE_PARAMS* node) {
      return Driver::get().setKernelNode(executable_, nodes_[command], node);
    });
  }

  void launch(CommandList& list) override {
    const CudaScope scope(context_);
    for (const CudaContext& other : others_) other.checkAlive();
    checkCuda(cudaGraphLaunch(executable_, workLaneOf(list, 0).get()), "cudaGraphLaunch");
  }

 private:
  void add(const CommandList& list, std::size_t command) {
    noteContext(workLaneOf(list, command).context());
    const Driver& driver = Driver::get();
    std::vector<cudaGraphNode_t> before;
    for (const std::size_t earlier : list.before(command)) before.push_back(nodes_[earlier]);
    cudaGraphNode_t& added = nodes_[command];
    withNode(list, command, "making a graph", [&](const CUDA_KERNEL_NODE_PARAMS* node) {
#if CUDA_VERSION >= 12030
      if (driver.addEdges != nullptr && followsOnlyItsLane(list, command) &&
          mayStartEarly(list.callOf(command))) {
        CUgraphEdgeData early{};
        early.from_port = CU_GRAPH_KERNEL_NODE_PORT_PROGRAMMATIC;
        early.type = CU_GRAPH_DEPENDENCY_TYPE_PROGRAMMATIC;
        const CUresult result = driver.addKernelNode(&added, graph_, nullptr, 0, node);
        return result != CUDA_SUCCESS ? result
                                      : driver.addEdges(graph_, before.data(), &added, &early, 1);
      }
#endif
      return driver.addKernelNode(&added, graph_, before.data(), before.size(), node);
    });
  }

  void noteContext(const CudaContext& context) {
    if (context.id() != context_.id() &&
        std::ranges::find(others_, context.id(), &CudaContext::id) == others_.end())
      others_.push_back(context);
  }

  [[maybe_unused]] static bool followsOnlyItsLane(const CommandList& list, std::size_t command) {
    const std::span<const std::size_t> before = list.before(command);
    return before.size() == 1 && &list.deviceOf(before.front()) == &list.deviceOf(command);
  }

  CudaContext context_;
  std::vector<CudaContext> others_;  // those of its nodes on other GPUs, which a reset may end
  cudaGraph_t graph_ = nullptr;      // kept, because its nodes name those of the executable
  cudaGraphExec_t executable_ = nullptr;
  std::vector<cudaGraphNode_t> nodes_;
};

}  // namespace

std::unique_ptr<Graph> makeCudaGraph(const CommandList& list) {
  auto graph = std::make_unique<CudaGraph>(workLaneOf(list, 0).context());
  graph->build(list);
  return graph;
}

}  // namespace mirrored::detail
