#pragma once

#include "support.hpp"
#ifdef __CUDACC__
#include "gpu/user_stream.cuh"
#endif

namespace model {

#ifdef __CUDACC__
static __global__ void affineKernel(unsigned* out, const unsigned* in, std::size_t count) {
  const std::size_t i = std::size_t{blockIdx.x} * blockDim.x + threadIdx.x;
  if (i < count) out[i] = 5 * in[i] + 1;
}
#endif

/// What a user does with device views: on a GPU, kernels on the default stream and on two others.
class OwnKernels {
 public:
  static constexpr std::size_t kStreams = 3;

  explicit OwnKernels([[maybe_unused]] const Context& context) {
#ifdef __CUDACC__
    if (context.isCuda()) streams_ = std::make_unique<std::array<UserStream, kStreams - 1>>();
#endif
  }

  [[nodiscard]] CUstream_st* stream([[maybe_unused]] std::size_t number) const {
#ifdef __CUDACC__
    if (streams_ && number != 0) return streams_->at(number - 1).handle;
#endif
    return nullptr;
  }

  /// Queues `out[i] = 5 * in[i] + 1`.
  void affine(unsigned* out, std::span<const unsigned> in,
              [[maybe_unused]] CUstream_st* stream) const {
#ifdef __CUDACC__
    if (streams_) {
      const auto blocks = static_cast<unsigned>(in.size() / 128 + 1);
      affineKernel<<<blocks, 128, 0, stream>>>(out, in.data(), in.size());
      REQUIRE_CUDA(cudaGetLastError());
      return;
    }
#endif
    affineOnHost(out, in);
  }

  static void affineOnHost(unsigned* out, std::span<const unsigned> in) {
    std::ranges::transform(in, out, [](unsigned x) { return 5 * x + 1; });
  }

#ifdef __CUDACC__
 private:
  std::unique_ptr<std::array<UserStream, kStreams - 1>> streams_;
#endif
};

}  // namespace model
