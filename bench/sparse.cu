// Sparse products through segments and gathered, beside cuSPARSE; and a gather to the host.

#include <random>

#include "conjugate_gradient.hpp"
#include "rows.hpp"
#include "sparse_product.cuh"

namespace bench {
namespace {

using samples::CsrMatrix;
using samples::Index;

constexpr int kProductsPerRun = 10;

/// `y = a x` by cuSPARSE, on copies of its own.
class PeerProduct {
 public:
  PeerProduct(const CsrMatrix& a, const samples::Vector& x, cusparseSpMVAlg_t algorithm)
      : starts_(a.rowStarts), columns_(a.columns), values_(a.values), x_(x), product_(algorithm) {
    product_.prepare(
        {a.rows(), a.values.size(), starts_.begin(), columns_.begin(), values_.begin()}, x_.begin(),
        y_.begin());
  }

  void run() {
    for (int k = 0; k < kProductsPerRun; ++k) product_.queue(x_.begin(), y_.begin());
    finish(cudaGetLastError());
  }

  void requireSame(const samples::Vector& ours) const {
    const auto isClose = [](double a, double b) {
      return std::abs(a - b) <= 1e-9 * (1 + std::abs(b));
    };
    require(std::ranges::equal(ours, y_.download(), isClose), "a sparse product");
  }

 private:
  Raw<Index> starts_, columns_;
  Raw<double> values_, x_;
  Raw<double> y_{x_.bytes() / sizeof(double)};
  SparseProduct product_;
};

/// A graph whose rows' lengths, and whose columns' popularity, follow power laws.
CsrMatrix makePowerLawGraph(std::size_t rows) {
  std::mt19937_64 random(1);
  const auto uniform = [&] { return std::generate_canonical<double, 53>(random); };
  CsrMatrix graph;
  for (std::size_t row = 0; row < rows; ++row) {
    const auto length =
        static_cast<std::size_t>(std::min(1.5 * std::pow(1 - uniform(), -1 / 1.2), 1e6));
    std::vector<Index> columns(length);
    for (Index& column : columns)
      column = static_cast<Index>(std::pow(uniform(), 3) * static_cast<double>(rows - 1));
    std::ranges::sort(columns);
    columns.erase(std::unique(columns.begin(), columns.end()), columns.end());
    graph.columns.append_range(columns);
    graph.rowStarts.push_back(static_cast<Index>(graph.columns.size()));
  }
  graph.values.resize(graph.columns.size());
  mirrored::map(graph.values, RandomFloat{8}, mirrored::indices(graph.values.size()));
  return graph;
}

void multiplyBySegments(samples::Vector& y, const CsrMatrix& a, const samples::Vector& x) {
  const auto terms =
      mirrored::mapped(std::multiplies<>{}, a.values, mirrored::gathered(x, a.columns));
  mirrored::reduceSegments(y, 0.0, mirrored::Plus{}, terms, a.rowStarts);
}

void compareProducts(const std::string& matrix, const CsrMatrix& a, const Target& byMap) {
  samples::Vector x(a.rows());
  samples::Vector y(a.rows());
  mirrored::map(x, RandomFloat{9}, mirrored::indices(x.size()));
  PeerProduct usual(a, x, CUSPARSE_SPMV_ALG_DEFAULT);
  PeerProduct fixed(a, x, CUSPARSE_SPMV_CSR_ALG2);
  const auto compareOne = [&](const std::string& how, const Target& target, const auto& multiply) {
    const auto runOurs = [&] {
      for (int k = 0; k < kProductsPerRun; ++k) multiply();
      y.context().synchronize();
    };
    y.assign(y.size(), 0);
    compare({"24. y = A x, " + matrix + ", by " + how, 7, kProductsPerRun},
            {{"mirrored", runOurs},
             {"cuSPARSE", [&] { usual.run(); }, target},
             {"cuSPARSE, with fixed bits", [&] { fixed.run(); }}});
    usual.requireSame(y);
    fixed.requireSame(y);
  };
  compareOne("map", byMap, [&] { a.multiply(y, x); });
  compareOne("reduceSegments", {}, [&] { multiplyBySegments(y, a, x); });
}

struct RandomIndex {
  std::uint64_t seed;
  std::size_t size;

  MIRRORED_FN Index operator()(std::size_t i) const {
    return static_cast<Index>(RandomBits{seed}(i) % size);
  }
};

__global__ void bareGather(std::size_t count, const float* __restrict__ values,
                           const Index* __restrict__ index, float* __restrict__ out) {
  const std::size_t i = std::size_t{blockIdx.x} * blockDim.x + threadIdx.x;
  if (i < count) out[i] = values[index[i]];
}

void gatherByANewIndex(const Floats& values) {
  constexpr std::size_t kCount = std::size_t{1} << 26;
  mirrored::MirroredVector<Index> index(kCount, gpu());
  Floats out(kCount, gpu());
  const auto renew = [&] {
    mirrored::map(index, RandomIndex{3, values.size()}, mirrored::indices(kCount));
    gpu().synchronize();
  };
  renew();
  const Raw rawValues(values);
  const Raw rawIndex(index);
  const Raw<float> rawOut(kCount);
  const auto runOurs = [&] {
    mirrored::map(out, std::identity(), mirrored::gathered(values, index));
    gpu().synchronize();
  };
  const auto runBare = [&] {
    bareGather<<<kCount / kThreads, kThreads>>>(kCount, rawValues.begin(), rawIndex.begin(),
                                                rawOut.begin());
    finish(cudaGetLastError());
  };
  compare({"28. 2²⁶ random elements of 1 GiB on the device, by a new index", 11},
          {{"mirrored", runOurs, {}, renew}, {"bare, unchecked", runBare}});
  require(agree(out, rawOut.begin()), "a gather");
}

}  // namespace

// The sample's matrices are in the global context.
void sparseProducts() {
  compareProducts("a mesh of 4,000,000 rows", samples::makeLaplacian(2000), atMost(1.1));
  compareProducts("a power-law graph of 4,000,000 rows", makePowerLawGraph(4'000'000), {});
}

void gatherToHost() {
  constexpr std::size_t kCount = 20'000;
  Floats values = randomFloats(kLarge, 10);
  mirrored::MirroredVector<Index> index(kCount, gpu());
  Floats out(kCount, gpu());
  std::uint64_t seed = 0;
  const auto change = [&] {
    mirrored::map(values, AddOne{}, values);
    gpu().synchronize();
    const auto fresh = index.hostWrite();
    const RandomIndex random{++seed, kLarge};
    for (std::size_t i = 0; i < kCount; ++i) fresh[i] = random(i);
  };
  const auto runOurs = [&] {
    mirrored::map(out, std::identity(), mirrored::gathered(values, index));
    out.copyDeviceToHost();
  };
  compare({"28. 20,000 random elements of a device-changed 1 GiB, to the host", 15},
          {{"mirrored", runOurs, {}, change},
           {"a whole download", [&] { values.copyDeviceToHost(); }, fasterBy(50), change}});
  change();
  runOurs();
  const auto isNamed = [&](float value, Index i) { return value == values.get(i); };
  values.copyDeviceToHost();
  require(std::ranges::equal(std::as_const(out), std::as_const(index), isNamed),
          "a gather to the host");
  gatherByANewIndex(values);
}

}  // namespace bench
