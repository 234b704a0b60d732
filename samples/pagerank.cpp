// Ranks the nodes of an edge list, and prints the best ten. Among equals, lower ids come first.

#include "pagerank.hpp"

#include <cinttypes>

#include "command_line.hpp"

namespace {

void rankFile(const samples::Arguments& arguments) {
  if (arguments.empty()) throw std::invalid_argument("name an edge list: pagerank FILE");
  const samples::LinkGraph graph(samples::readEdgeList(arguments.front()));
  std::printf("%zu nodes, %zu edges\n", graph.ids.size(), graph.sources.size());
  samples::PageRank solver(graph);
  solver.converge();

  samples::Ranks ranks = solver.ranks();
  samples::Ids ids = graph.ids;
  mirrored::sortByKey(ranks, ids, std::greater<>{});
  for (std::size_t k = 0; k < std::min<std::size_t>(ids.size(), 10); ++k)
    std::printf("top %" PRIu64 " %.10g\n", ids.get(k), ranks.get(k));
}

}  // namespace

int main(int argc, char** argv) { return samples::run(argc, argv, "pagerank FILE", 1, rankFile); }
