#pragma once

#include <cmath>

#include <mirrored/algorithms.hpp>

#include "edge_list.hpp"

namespace samples {

using Node = std::uint32_t;
using Nodes = mirrored::MirroredVector<Node>;
using Ids = mirrored::MirroredVector<std::uint64_t>;
using Ranks = mirrored::MirroredVector<double>;

inline constexpr double kDamping = 0.85;

/// Nodes are numbered in the order of their ids. An edge that is listed twice counts twice.
struct LinkGraph {
  explicit LinkGraph(const EdgeList& edges,
                     const mirrored::Context& context = mirrored::Context::global())
      : ids(context), degrees(context), sources(context), starts(context) {
    const std::size_t count = edges.from.size();
    if (count > INT32_MAX) throw std::length_error("there are over 2^31 edges");
    const mirrored::MirroredSpan from(edges.from, context), to(edges.to, context);
    ids.resize(2 * count);
    mirrored::map(ids.slice(0, count), std::identity{}, from);
    mirrored::map(ids.slice(count, count), std::identity{}, to);
    mirrored::sort(ids);
    const std::size_t nodes = mirrored::unique(ids);

    Nodes targets(count, context);
    sources.resize(count), starts.resize(nodes + 1), degrees.resize(nodes);
    mirrored::lowerBound(sources, ids, from);
    mirrored::lowerBound(targets, ids, to);
    mirrored::histogram(degrees, sources);
    mirrored::sortByKey(targets, sources);
    mirrored::lowerBound(starts, targets, mirrored::indices(nodes + 1));
  }

  Ids ids;
  Nodes degrees;  ///< How many edges leave each node.
  Nodes sources;  ///< Those of the edges into node i, from `starts[i]` up to `starts[i + 1]`.
  Nodes starts;
};

/// A node's next rank, and what it then passes along each of its edges.
struct Rerank {
  double nodes;

  MIRRORED_FN std::tuple<double, double> operator()(double inflow, Node degree,
                                                    mirrored::Span<const double> stranded) const {
    const double rank = (1 - kDamping + kDamping * stranded[0]) / nodes + kDamping * inflow;
    return {rank, degree == 0 ? 0 : rank / degree};
  }
};

struct IfStranded {
  MIRRORED_FN double operator()(double rank, Node degree) const { return degree == 0 ? rank : 0; }
};

struct Distance {
  MIRRORED_FN double operator()(double a, double b) const { return std::abs(a - b); }
};

class PageRank {
 public:
  /// With all the rank stranded and no inflow, every node starts with the same.
  explicit PageRank(const LinkGraph& graph) : graph_(graph) { rerank(); }

  /// Queues one iteration, for which the host does not wait.
  void iterate() {
    using mirrored::Plus;
    mirrored::mapReduceInto(stranded_, 0.0, Plus{}, IfStranded{}, ranks_, graph_.degrees);
    mirrored::reduceSegments(inflow_, 0.0, Plus{}, mirrored::gathered(shares_, graph_.sources),
                             graph_.starts);
    previous_.swap(ranks_);
    rerank();
  }

  /// Iterates until the ranks change by under 10⁻¹² in all, which takes at most 180 iterations.
  void converge() {
    const mirrored::LaunchBatch batch(ranks_.context());
    do {
      for (int k = 0; k < 10; ++k) iterate();
    } while (mirrored::mapReduce(0.0, mirrored::Plus{}, Distance{}, ranks_, previous_) > 1e-12);
  }

  [[nodiscard]] const Ranks& ranks() const { return ranks_; }

 private:
  void rerank() {
    mirrored::map(mirrored::tie(ranks_, shares_), Rerank{static_cast<double>(ranks_.size())},
                  inflow_, graph_.degrees, mirrored::whole(stranded_));
  }

  const LinkGraph& graph_;
  Ranks ranks_ = Ranks(graph_.ids.size(), graph_.ids.context());
  Ranks previous_ = ranks_, shares_ = ranks_, inflow_ = ranks_;
  Ranks stranded_ = Ranks(1, 1.0, ranks_.context());  // the rank of the nodes that link nowhere
};

}  // namespace samples
