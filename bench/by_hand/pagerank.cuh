#pragma once

// The pagerank sample by hand, with all its memory ready: CUB builds the matrix, cuSPARSE
// multiplies, and ten iterations are one CUDA graph.

#include <thrust/binary_search.h>
#include <thrust/execution_policy.h>
#include <thrust/iterator/counting_iterator.h>
#include <cub/device/device_radix_sort.cuh>
#include <cub/device/device_reduce.cuh>
#include <cub/device/device_select.cuh>

#include "pagerank.hpp"
#include "sparse_product.cuh"

namespace bench::by_hand {

using samples::Node;

static __global__ void degreeKernel(unsigned edges, const Node* __restrict__ sources,
                                    Node* degrees) {
  const unsigned k = blockIdx.x * blockDim.x + threadIdx.x;
  if (k < edges) atomicAdd(degrees + sources[k], 1);
}

static __global__ void weightKernel(unsigned edges, const Node* __restrict__ sources,
                                    const Node* __restrict__ degrees, double* weights) {
  const unsigned k = blockIdx.x * blockDim.x + threadIdx.x;
  if (k < edges) weights[k] = samples::kDamping / degrees[sources[k]];
}

// With no `stranded`, all the rank is shared evenly.
static __global__ void baseKernel(unsigned nodes, const double* __restrict__ stranded,
                                  double* ranks) {
  const unsigned i = blockIdx.x * blockDim.x + threadIdx.x;
  const double shared = stranded == nullptr ? 1 : 1 - samples::kDamping * (1 - *stranded);
  if (i < nodes) ranks[i] = shared / nodes;
}

template <std::copyable Term, std::regular Second>
struct TermAt {
  const double* first;
  const Second* second;

  MIRRORED_FN double operator()(unsigned i) const { return Term()(first[i], second[i]); }
};

class PageRank {
 public:
  explicit PageRank(unsigned edges) : edges_(edges) {}

  void build(const samples::EdgeList& list) {
    std::uint64_t* const ends = ends_.begin();
    const int endCount = 2 * static_cast<int>(edges_);
    const std::size_t bytes = edges_ * sizeof(std::uint64_t);
    check(cudaMemcpyAsync(ends, list.from.data(), bytes, cudaMemcpyHostToDevice, stream()));
    check(cudaMemcpyAsync(ends + edges_, list.to.data(), bytes, cudaMemcpyHostToDevice, stream()));
    check(cub::DeviceRadixSort::SortKeys(scratch_.begin(), scratchBytes_, ends, sorted_.begin(),
                                         endCount, 0, 64, stream()));
    check(cub::DeviceSelect::Unique(scratch_.begin(), scratchBytes_, sorted_.begin(), ids_.begin(),
                                    count_.begin(), endCount, stream()));
    check(cudaStreamSynchronize(stream()));
    nodes_ = count_.download().front();

    const auto queued = thrust::cuda::par_nosync.on(stream());
    Node* const numbers = numbers_.begin();
    thrust::lower_bound(queued, ids_.begin(), ids_.begin() + nodes_, ends, ends_.end(), numbers);
    check(cudaMemsetAsync(degrees_.begin(), 0, nodes_ * sizeof(Node), stream()));
    degreeKernel<<<blocksFor(edges_), kThreads, 0, stream()>>>(edges_, numbers, degrees_.begin());
    check(cub::DeviceRadixSort::SortPairs(scratch_.begin(), scratchBytes_, numbers + edges_,
                                          targets_.begin(), numbers, sources_.begin(), edges_, 0,
                                          static_cast<int>(std::bit_width(nodes_)), stream()));
    const thrust::counting_iterator<Node> first(0);
    thrust::lower_bound(queued, targets_.begin(), targets_.end(), first, first + nodes_ + 1,
                        starts_.begin());
    weightKernel<<<blocksFor(edges_), kThreads, 0, stream()>>>(edges_, sources_.begin(),
                                                               degrees_.begin(), weights_.begin());
    baseKernel<<<blocksFor(nodes_), kThreads, 0, stream()>>>(nodes_, nullptr, ranks_.begin());

    const SparseMatrix matrix{nodes_, edges_, starts_.begin(), sources_.begin(), weights_.begin()};
    product_.prepare(matrix, ranks_.begin(), previous_.begin(), stream());
    tenIterations_ = std::make_unique<CapturedGraph>(stream(), [&] {
      for (int k = 0; k < 5; ++k) iterate(ranks_, previous_), iterate(previous_, ranks_);
    });
  }

  void iterateTenTimes() const { tenIterations_->run(); }

  void converge() {
    do {
      tenIterations_->queue();
      sum(TermAt<samples::Distance, double>{ranks_.begin(), previous_.begin()});
      check(cudaStreamSynchronize(stream()));
    } while (sum_.download().front() > 1e-12);
  }

  [[nodiscard]] const double* ranks() const { return ranks_.begin(); }

 private:
  [[nodiscard]] cudaStream_t stream() const { return stream_.handle; }

  template <std::invocable<unsigned> Term>
  void sum(const Term& term) {
    const auto terms =
        thrust::make_transform_iterator(thrust::counting_iterator<unsigned>(0), term);
    check(cub::DeviceReduce::Sum(scratch_.begin(), scratchBytes_, terms, sum_.begin(), nodes_,
                                 stream()));
  }

  void iterate(const Raw<double>& from, const Raw<double>& to) {
    sum(TermAt<samples::IfStranded, Node>{from.begin(), degrees_.begin()});
    baseKernel<<<blocksFor(nodes_), kThreads, 0, stream()>>>(nodes_, sum_.begin(), to.begin());
    product_.queue(from.begin(), to.begin(), 1);
  }

  unsigned edges_;
  unsigned nodes_ = 0;
  std::size_t mostNodes_ = 2 * std::size_t{edges_};
  std::size_t scratchBytes_ = 3 * mostNodes_ * sizeof(Node) + (std::size_t{1} << 20);
  Raw<char> scratch_{scratchBytes_};
  Raw<std::uint64_t> ends_{mostNodes_}, sorted_{mostNodes_}, ids_{mostNodes_};
  Raw<Node> numbers_{mostNodes_}, degrees_{mostNodes_}, starts_{mostNodes_ + 1}, count_{1};
  Raw<Node> sources_{edges_}, targets_{edges_};
  Raw<double> weights_{edges_}, ranks_{mostNodes_}, previous_{mostNodes_}, sum_{1};
  OwnStream stream_;
  SparseProduct product_{CUSPARSE_SPMV_ALG_DEFAULT};
  std::unique_ptr<CapturedGraph> tenIterations_;
};

}  // namespace bench::by_hand
