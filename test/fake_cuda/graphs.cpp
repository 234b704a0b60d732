// The fake's graphs. One ends with the context that made it, and with that of any of its nodes.

#include <algorithm>

#include "kernels.hpp"

// NOLINTBEGIN(readability-identifier-naming)
struct CUgraphNode_st {
  CUgraph graph;
  fake::BoundFunction kernel;
  std::vector<CUgraphNode> before;
};

struct CUgraph_st : fake::Handle {
  std::vector<std::unique_ptr<CUgraphNode_st>> nodes{};
};

struct CUgraphExec_st : fake::Handle {
  CUgraph source;
  std::vector<CUgraphNode> order{};
  std::map<CUgraphNode, fake::BoundFunction> kernels{};
};
// NOLINTEND(readability-identifier-naming)

namespace fake {
namespace {

struct Graphs {
  std::deque<CUgraph_st> sources;
  std::deque<CUgraphExec_st> executables;
};

Graphs& graphs() {
  static Graphs& all = *new Graphs;
  return all;
}

BoundFunction kernelOf(const CUDA_KERNEL_NODE_PARAMS& node) {
  return {node.func, node.gridDimX, node.blockDimX, node.kernelParams};
}

void addEdge(CUgraph graph, CUgraphNode from, CUgraphNode to) {
  require(from->graph == graph && to->graph == graph && from != to &&
              std::ranges::find(to->before, from) == to->before.end(),
          cudaErrorInvalidValue);
  to->before.push_back(from);
}

/// Puts a node next in the order, after only those that its edges put before it.
void schedule(CUgraphExec_st& executable, CUgraphNode node) {
  if (!executable.kernels.try_emplace(node, node->kernel).second) return;
  for (std::size_t k = node->before.size(); k-- != 0;) schedule(executable, node->before[k]);
  executable.order.push_back(node);
}

}  // namespace

std::size_t graphsAlive() {
  const std::scoped_lock lock(state().mutex);
  return static_cast<std::size_t>(std::ranges::count_if(graphs().sources, &Handle::isValid) +
                                  std::ranges::count_if(graphs().executables, &Handle::isValid));
}

}  // namespace fake

using namespace fake;

cudaError_t cudaGraphCreate(cudaGraph_t* pGraph, unsigned /*flags*/) {
  return call(__func__, Needs::context,
              [=] { *pGraph = &graphs().sources.emplace_back(CUgraph_st{{currentContext()}}); });
}

cudaError_t cudaGraphDestroy(cudaGraph_t graph) {
  return call(__func__, Needs::context, [=] {
    for (const auto& node : valid(graph).nodes) node->kernel.checkAlive();
    *graph = {{graph->context, 0, true}};
  });
}

CUresult cuGraphAddKernelNode(CUgraphNode* phGraphNode, CUgraph hGraph,
                              const CUgraphNode* dependencies, std::size_t numDependencies,
                              const CUDA_KERNEL_NODE_PARAMS* nodeParams) {
  return driverCall("cuGraphAddKernelNode", [=] {
    auto node = std::make_unique<CUgraphNode_st>(CUgraphNode_st{hGraph, kernelOf(*nodeParams), {}});
    for (CUgraphNode earlier : std::span(dependencies, numDependencies))
      addEdge(hGraph, earlier, node.get());
    *phGraphNode = valid(hGraph).nodes.emplace_back(std::move(node)).get();
  });
}

#if CUDA_VERSION >= 12030
CUresult cuGraphAddDependencies_v2(CUgraph hGraph, const CUgraphNode* from, const CUgraphNode* to,
                                   const CUgraphEdgeData* edgeData, std::size_t numDependencies) {
  return driverCall("cuGraphAddDependencies", [=] {
    for (std::size_t k = 0; k < numDependencies; ++k) {
      addEdge(&valid(hGraph), from[k], to[k]);
      if (edgeData == nullptr || edgeData[k].type == CU_GRAPH_DEPENDENCY_TYPE_DEFAULT) continue;
      require(edgeData[k].from_port != CU_GRAPH_KERNEL_NODE_PORT_DEFAULT &&
                  from[k]->kernel.context() == to[k]->kernel.context(),
              cudaErrorInvalidValue);
      to[k]->kernel.checkMayStartEarly();
      ++machine().counts.earlyEdges;
    }
  });
}
#endif

// Starting from the last node, it finds the order that is furthest from that of the calls.
cudaError_t cudaGraphInstantiate(cudaGraphExec_t* pGraphExec, cudaGraph_t graph,
                                 unsigned long long /*flags*/) {
  return call(__func__, Needs::noCapture, [=] {
    CUgraphExec_st executable{{currentContext()}, graph};
    for (std::size_t k = valid(graph).nodes.size(); k-- != 0;)
      schedule(executable, graph->nodes[k].get());
    *pGraphExec = &graphs().executables.emplace_back(std::move(executable));
  });
}

cudaError_t cudaGraphExecDestroy(cudaGraphExec_t graphExec) {
  return call(__func__, Needs::noCapture, [=] {
    for (const auto& [node, kernel] : valid(graphExec).kernels) kernel.checkAlive();
    *graphExec = {{graphExec->context, 0, true}, nullptr};
  });
}

CUresult cuGraphExecKernelNodeSetParams(CUgraphExec hGraphExec, CUgraphNode hNode,
                                        const CUDA_KERNEL_NODE_PARAMS* nodeParams) {
  return driverCall("cuGraphExecKernelNodeSetParams", [=] {
    valid(valid(hGraphExec).source);  // its nodes end with it
    const auto found = hGraphExec->kernels.find(hNode);
    BoundFunction kernel = kernelOf(*nodeParams);
    require(found != hGraphExec->kernels.end() && found->second.context() == kernel.context(),
            cudaErrorInvalidValue);
    found->second = std::move(kernel);
    ++machine().counts.nodeUpdates;
  });
}

cudaError_t cudaGraphLaunch(cudaGraphExec_t graphExec, cudaStream_t stream) {
  return call(__func__, Needs::context, [=] {
    mirrored::detail::EmulatedStream& queue = queueOf(stream);
    for (CUgraphNode node : valid(graphExec).order)
      queue.enqueue(graphExec->kernels.at(node).step());
    ++machine().counts.graphLaunches;
    machine().counts.replayedKernels += graphExec->order.size();
  });
}
