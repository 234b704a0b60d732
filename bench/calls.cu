// What a call costs when its kernel is next to nothing.

#include "gpu.cuh"
#include "rows.hpp"

namespace bench {
namespace {

/// `bareSmallSaxpy` with the cheaper launch that the library uses, where the GPU has it.
__global__ void earlySmallSaxpy(const float* x, float* y) {
#if defined(__CUDA_ARCH__) && __CUDA_ARCH__ >= 900
  cudaGridDependencySynchronize();
#endif
  const unsigned i = blockIdx.x * blockDim.x + threadIdx.x;
  y[i] = Saxpy{}(x[i], y[i]);
}

__global__ void bareSmallSaxpy(const float* x, float* y) {
  const unsigned i = blockIdx.x * blockDim.x + threadIdx.x;
  y[i] = Saxpy{}(x[i], y[i]);
}

constexpr int kCalls = 1000;
constexpr unsigned kSmall = 1024;

template <std::invocable Call>
std::function<void()> queueAndWait(Call call) {
  return [=] {
    for (int k = 0; k < kCalls; ++k) call();
    gpu().synchronize();
  };
}

/// A small saxpy, as the library's call and as an expert's launches. All start from the same
/// values.
struct SmallSaxpy {
  const Floats x = randomFloats(kSmall, 3);
  Floats y = randomFloats(kSmall, 4);
  const Raw<float> rawX{x};
  const Raw<float> bareY{y};
  const Raw<float> tunedY{y};
  const OwnStream stream{};

  std::function<void()> ours() {
    return queueAndWait([this] { mirrored::map(y, Saxpy{}, x, y); });
  }
  void queueBare(float* out) const {
    for (int k = 0; k < kCalls; ++k)
      bareSmallSaxpy<<<kSmall / kThreads, kThreads, 0, stream.handle>>>(rawX.begin(), out);
  }
  void runBare() const {
    queueBare(bareY.begin());
    check(cudaStreamSynchronize(stream.handle));
  }
  void runEarly() const {
    cudaFuncAttributes code{};
    check(cudaFuncGetAttributes(&code, earlySmallSaxpy));
    cudaLaunchAttribute early{};
    early.id = cudaLaunchAttributeProgrammaticStreamSerialization;
    early.val.programmaticStreamSerializationAllowed = code.ptxVersion >= 90 ? 1 : 0;
    const cudaLaunchConfig_t launch{kSmall / kThreads, kThreads, 0, stream.handle, &early, 1};
    for (int k = 0; k < kCalls; ++k)
      check(cudaLaunchKernelEx(&launch, earlySmallSaxpy, rawX.begin(), tunedY.begin()));
    check(cudaStreamSynchronize(stream.handle));
  }
  void checkResults() const {
    require(agree(y, bareY.begin()) && agree(y, tunedY.begin()), "queued maps");
  }
};

}  // namespace

void queuedMaps() {
  SmallSaxpy saxpy;
  compare({"7. 1,000 queued maps of 1,024, each", 31, kCalls},
          {{"mirrored", saxpy.ours()},
           {"bare", [&] { saxpy.runBare(); }, atMost(1.1)},
           {"bare, started early", [&] { saxpy.runEarly(); }}});
  saxpy.checkResults();
}

void batchedMaps() {
  SmallSaxpy saxpy;
  const CapturedGraph graph(saxpy.stream.handle, [&] { saxpy.queueBare(saxpy.tunedY.begin()); });
  compare({"21. 1,000 maps of 1,024 in a batch, each", 31, kCalls},
          {{"mirrored", inBatch(gpu(), saxpy.ours())},
           {"bare", [&] { saxpy.runBare(); }, fasterBy(2.5)},
           {"that as a CUDA graph", [&] { graph.run(); }}});
  saxpy.checkResults();
}

void temporaries() {
  constexpr std::size_t kCount = std::size_t{1} << 20;
  const Floats x = randomFloats(kCount, 3);
  Floats existing(kCount, gpu());
  const auto mapIntoNew = [&] {
    Floats temporary(kCount, gpu());
    mirrored::map(temporary, AddOne{}, x);
    return temporary;
  };
  compare({"10. make, map into and drop a temporary of 2²⁰", 21, kCalls},
          {{"mirrored", queueAndWait(mapIntoNew)},
           {"an existing vector", queueAndWait([&] { mirrored::map(existing, AddOne{}, x); }),
            withinMicroseconds(5)}});
  require(mapIntoNew() == existing && existing[5] == RandomFloat{3}(5) + 1, "a temporary");
}

}  // namespace bench
