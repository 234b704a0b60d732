#pragma once

#include <mirrored/mirrored.hpp>

#include "harness.hpp"

namespace bench {

inline constexpr unsigned kThreads = 256;

/// The blocks of `kThreads` that have a thread for each of `count` things.
inline unsigned blocksFor(std::size_t count) {
  return static_cast<unsigned>((count + kThreads - 1) / kThreads);
}

/// The GPU that all parts use.
const mirrored::Context& gpu();

void check(cudaError_t code);

/// Checks a call that queued work on the default stream, and waits for that.
void finish(cudaError_t queued);

Floats randomFloats(std::size_t count, std::uint64_t seed);

/// Device memory for a peer or a baseline.
template <std::semiregular T>
class Raw {
 public:
  explicit Raw(std::size_t count) : count_(count) { check(cudaMalloc(&data_, bytes())); }
  explicit Raw(const mirrored::MirroredVector<T>& values) : Raw(values.size()) {
    const auto view = values.deviceRead();
    check(cudaMemcpy(data_, view.data(), bytes(), cudaMemcpyDeviceToDevice));
  }
  Raw(const Raw&) = delete;
  Raw& operator=(const Raw&) = delete;
  ~Raw() { cudaFree(data_); }

  [[nodiscard]] T* begin() const { return data_; }
  [[nodiscard]] T* end() const { return data_ + count_; }
  [[nodiscard]] std::size_t bytes() const { return count_ * sizeof(T); }

  [[nodiscard]] std::vector<T> download() const {
    std::vector<T> values(count_);
    check(cudaMemcpy(values.data(), data_, bytes(), cudaMemcpyDeviceToHost));
    return values;
  }

 private:
  T* data_ = nullptr;
  std::size_t count_;
};

/// Pinned host memory for a peer or a baseline.
class Pinned {
 public:
  explicit Pinned(std::size_t count) { check(cudaMallocHost(&data_, count * sizeof(float))); }
  Pinned(const Pinned&) = delete;
  Pinned& operator=(const Pinned&) = delete;
  ~Pinned() { cudaFreeHost(data_); }

  [[nodiscard]] float* data() const { return data_; }

 private:
  float* data_ = nullptr;
};

/// A stream of a baseline's own.
struct OwnStream {
  OwnStream() { check(cudaStreamCreateWithFlags(&handle, cudaStreamNonBlocking)); }
  OwnStream(const OwnStream&) = delete;
  OwnStream& operator=(const OwnStream&) = delete;
  ~OwnStream() { cudaStreamDestroy(handle); }

  cudaStream_t handle = nullptr;
};

/// A baseline's launches as one CUDA graph.
class CapturedGraph {
 public:
  /// `queue` puts the launches on `stream`.
  CapturedGraph(cudaStream_t stream, const std::function<void()>& queue);
  CapturedGraph(const CapturedGraph&) = delete;
  CapturedGraph& operator=(const CapturedGraph&) = delete;
  ~CapturedGraph() { cudaGraphExecDestroy(graph_); }

  void queue() const;
  /// Launches it, and waits.
  void run() const;

 private:
  cudaStream_t stream_;
  cudaGraphExec_t graph_ = nullptr;
};

/// `run`, within a launch batch of its own.
std::function<void()> inBatch(const mirrored::Context& context, std::function<void()> run);

/// The scratch memory that CUB is given.
struct Scratch {
  Raw<char> memory{std::size_t{64} << 20};
  std::size_t bytes = memory.bytes();
};

/// A term of a dot product, for CUB.
template <std::floating_point T>
struct ProductAt {
  const T* x;
  const T* y;

  MIRRORED_FN T operator()(int i) const { return x[i] * y[i]; }
};

template <std::invocable<std::size_t> Term>
__global__ void sumKernel(std::size_t count, Term term, unsigned long long* total) {
  long long sum = 0;
  for (std::size_t i = std::size_t{blockIdx.x} * blockDim.x + threadIdx.x; i < count;
       i += std::size_t{gridDim.x} * blockDim.x) {
    sum += term(i);
  }
  atomicAdd(total, static_cast<unsigned long long>(sum));
}

/// The sum of the integers `term(i)` below `count`, made without the library, to check it.
template <std::invocable<std::size_t> Term>
long long sumOver(std::size_t count, const Term& term) {
  const Raw<unsigned long long> total(1);
  check(cudaMemset(total.begin(), 0, total.bytes()));
  sumKernel<<<1024, kThreads>>>(count, term, total.begin());
  finish(cudaGetLastError());
  return static_cast<long long>(total.download().front());
}

template <std::regular T>
struct Differ {
  const T* a;
  const T* b;

  MIRRORED_FN bool operator()(std::size_t i) const { return !(a[i] == b[i]); }
};

/// Whether `ours` has the values at `theirs`, which the GPU can read.
template <std::regular T>
bool agree(const mirrored::MirroredVector<T>& ours, const T* theirs) {
  const auto view = ours.deviceRead();
  return sumOver(view.size(), Differ<T>{view.data(), theirs}) == 0;
}

}  // namespace bench
