#include "gpu.cuh"
#include "rows.hpp"

namespace bench {

const mirrored::Context& gpu() {
  static const mirrored::Context context("cuda:0");
  return context;
}

void check(cudaError_t code) {
  if (code != cudaSuccess) throw std::runtime_error(cudaGetErrorString(code));
}

void finish(cudaError_t queued) {
  check(queued);
  check(cudaStreamSynchronize(nullptr));
}

Floats randomFloats(std::size_t count, std::uint64_t seed) {
  Floats values(count, gpu());
  mirrored::map(values, RandomFloat{seed}, mirrored::indices(count));
  return values;
}

CapturedGraph::CapturedGraph(cudaStream_t stream, const std::function<void()>& queue)
    : stream_(stream) {
  cudaGraph_t captured = nullptr;
  check(cudaStreamBeginCapture(stream, cudaStreamCaptureModeThreadLocal));
  queue();
  check(cudaStreamEndCapture(stream, &captured));
  check(cudaGraphInstantiate(&graph_, captured));
  check(cudaGraphDestroy(captured));
}

void CapturedGraph::queue() const { check(cudaGraphLaunch(graph_, stream_)); }

void CapturedGraph::run() const {
  queue();
  check(cudaStreamSynchronize(stream_));
}

std::function<void()> inBatch(const mirrored::Context& context, std::function<void()> run) {
  return [context, run = std::move(run)] {
    const mirrored::LaunchBatch batch(context);
    run();
  };
}

std::string describeGpu() {
  cudaDeviceProp card{};
  if (cudaGetDeviceProperties(&card, 0) != cudaSuccess) return "no GPU";
  return std::string(card.name) + ", CUDA " + std::to_string(CUDART_VERSION / 1000) + '.' +
         std::to_string(CUDART_VERSION % 1000 / 10);
}

}  // namespace bench
