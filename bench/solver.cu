// An iteration of the conjugate_gradient sample, beside the same one written by hand with CUB.

#include <thrust/iterator/counting_iterator.h>
#include <thrust/iterator/transform_iterator.h>
#include <cub/device/device_reduce.cuh>

#include "conjugate_gradient.hpp"
#include "gpu.cuh"
#include "rows.hpp"

namespace bench {
namespace {

// These are even, so that the two squared residuals end in the places where they began.
constexpr int kIterations = 50;
constexpr int kUntimedIterations = 2;  // after which every solver has all its memory

__device__ std::size_t rowOfThread() { return std::size_t{blockIdx.x} * blockDim.x + threadIdx.x; }

__global__ void multiplyKernel(std::size_t rows, const samples::Index* __restrict__ starts,
                               const samples::Index* __restrict__ columns,
                               const double* __restrict__ values, const double* __restrict__ p,
                               double* __restrict__ ap) {
  const std::size_t row = rowOfThread();
  if (row >= rows) return;
  double sum = 0;
  for (samples::Index k = starts[row]; k < starts[row + 1]; ++k) sum += values[k] * p[columns[k]];
  ap[row] = sum;
}

__global__ void descendKernel(std::size_t rows, const double* __restrict__ rr,
                              const double* __restrict__ pap, const double* __restrict__ p,
                              const double* __restrict__ ap, double* __restrict__ x,
                              double* __restrict__ r) {
  const std::size_t row = rowOfThread();
  if (row >= rows) return;
  const double alpha = *rr / *pap;
  x[row] += alpha * p[row];
  r[row] -= alpha * ap[row];
}

__global__ void turnKernel(std::size_t rows, const double* __restrict__ rrNext,
                           const double* __restrict__ rr, const double* __restrict__ r,
                           double* __restrict__ p) {
  const std::size_t row = rowOfThread();
  if (row < rows) p[row] = r[row] + *rrNext / *rr * p[row];
}

/// The sample's steps on its matrix, with CUB's scratch memory ready, the scalars on the device,
/// and no wait between iterations.
class SolverByHand {
 public:
  SolverByHand(const samples::CsrMatrix& a, const samples::Vector& b)
      : rows_(a.rows()), starts_(a.rowStarts), columns_(a.columns), values_(a.values), b_(b) {}

  [[nodiscard]] cudaStream_t stream() const { return stream_.handle; }

  void restart() {
    check(cudaMemsetAsync(x_.begin(), 0, x_.bytes(), stream()));
    for (double* const copy : {r_.begin(), p_.begin()})
      check(cudaMemcpyAsync(copy, b_.begin(), b_.bytes(), cudaMemcpyDeviceToDevice, stream()));
    dotInto(scalars_.begin(), r_, r_);
    queueIterations(kUntimedIterations);
    check(cudaStreamSynchronize(stream()));
  }

  void queueIterations(int count = kIterations) {
    const unsigned blocks = blocksFor(rows_);
    double* rr = scalars_.begin();
    double* rrNext = rr + 1;
    double* const pap = rr + 2;
    for (int k = 0; k < count; ++k, std::swap(rr, rrNext)) {
      multiplyKernel<<<blocks, kThreads, 0, stream()>>>(rows_, starts_.begin(), columns_.begin(),
                                                        values_.begin(), p_.begin(), ap_.begin());
      dotInto(pap, p_, ap_);
      descendKernel<<<blocks, kThreads, 0, stream()>>>(rows_, rr, pap, p_.begin(), ap_.begin(),
                                                       x_.begin(), r_.begin());
      dotInto(rrNext, r_, r_);
      turnKernel<<<blocks, kThreads, 0, stream()>>>(rows_, rrNext, rr, r_.begin(), p_.begin());
    }
    check(cudaGetLastError());
  }

  [[nodiscard]] double residual() const { return std::sqrt(scalars_.download().front()); }

 private:
  void dotInto(double* out, const Raw<double>& u, const Raw<double>& v) {
    const auto products = thrust::make_transform_iterator(thrust::counting_iterator<int>(0),
                                                          ProductAt<double>{u.begin(), v.begin()});
    check(cub::DeviceReduce::Sum(scratch_.memory.begin(), scratch_.bytes, products, out,
                                 static_cast<int>(rows_), stream()));
  }

  std::size_t rows_;
  Raw<samples::Index> starts_, columns_;
  Raw<double> values_, b_;
  Raw<double> x_{rows_}, r_{rows_}, p_{rows_}, ap_{rows_}, scalars_{3};
  Scratch scratch_;
  OwnStream stream_;
};

// The sample works in the global context.
void compareSolvers(const std::string& work, std::size_t side, const Target& besideByHand,
                    const Target& besideGraph) {
  const mirrored::Context& context = mirrored::Context::global();
  require(context.isCuda() && context.deviceCount() == 1, "MIRRORED_DEVICES must be one GPU");
  const samples::CsrMatrix matrix = samples::makeLaplacian(side);
  samples::Vector b(matrix.rows());
  mirrored::map(b, RandomFloat{7}, mirrored::indices(b.size()));

  std::unique_ptr<samples::ConjugateGradient> ours;
  const auto restartOurs = [&] {
    ours = std::make_unique<samples::ConjugateGradient>(matrix, b);
    for (int k = 0; k < kUntimedIterations; ++k) ours->iterate();
    context.synchronize();
  };
  const auto runOurs = [&] {
    for (int k = 0; k < kIterations; ++k) ours->iterate();
    context.synchronize();
  };
  SolverByHand byHand(matrix, b);
  SolverByHand asGraph(matrix, b);
  const CapturedGraph graph(asGraph.stream(), [&] { asGraph.queueIterations(); });
  const auto runByHand = [&] {
    byHand.queueIterations();
    check(cudaStreamSynchronize(byHand.stream()));
  };
  compare(
      {work, 15, kIterations},
      {{"mirrored", inBatch(context, runOurs), {}, restartOurs},
       {"without a batch", runOurs, {}, restartOurs},
       {"by hand with CUB", runByHand, besideByHand, [&] { byHand.restart(); }},
       {"that as a CUDA graph", [&] { graph.run(); }, besideGraph, [&] { asGraph.restart(); }}});
  restartOurs();
  inBatch(context, runOurs)();
  requireClose(ours->residual(), byHand.residual(), "the solver by hand");
  requireClose(ours->residual(), asGraph.residual(), "the solver's graph");
}

}  // namespace

void smallSolver() {
  compareSolvers("22. a conjugate gradient iteration in a batch, 99,856 unknowns", 316, {},
                 atMost(1));
}

void largeSolver() { compareSolvers("23. the same, 4,000,000 unknowns", 2000, atMost(1.05), {}); }

}  // namespace bench
