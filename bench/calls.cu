// What a call costs when its kernel is next to nothing.

#include "gpu.cuh"
#include "rows.hpp"

namespace bench {
namespace {

constexpr int kCalls = 1000;

__global__ void bareSmallSaxpy(const float* x, float* y) {
  const unsigned i = blockIdx.x * blockDim.x + threadIdx.x;
  y[i] = Saxpy{}(x[i], y[i]);
}

template <std::invocable Call>
std::function<void()> queueAndWait(Call call) {
  return [=] {
    for (int k = 0; k < kCalls; ++k) call();
    gpu().synchronize();
  };
}

}  // namespace

void queuedMaps() {
  constexpr unsigned kCount = 1024;
  const Floats x = randomFloats(kCount, 3);
  Floats y = randomFloats(kCount, 4);
  const Raw rawX(x);
  const Raw rawY(y);
  const OwnStream stream;
  const auto runBare = [&] {
    for (int k = 0; k < kCalls; ++k) {
      bareSmallSaxpy<<<kCount / kThreads, kThreads, 0, stream.handle>>>(rawX.begin(), rawY.begin());
    }
    check(cudaStreamSynchronize(stream.handle));
  };
  compare({"7. 1,000 queued maps of 1,024, each", 31, kCalls},
          {{"mirrored", queueAndWait([&] { mirrored::map(y, Saxpy{}, x, y); })},
           {"bare", runBare, atMost(1.25)}});

  require(agree(y, rawY.begin()), "queued maps");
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
