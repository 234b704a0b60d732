#include "own_kernels.hpp"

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

OwnKernels::OwnKernels([[maybe_unused]] const Context& context) {
#ifdef __CUDACC__
  if (!context.isCuda()) return;
  const auto own = std::make_shared<std::array<UserStream, kStreams - 1>>();
  std::ranges::transform(*own, streams_.begin() + 1, &UserStream::handle);
  owner_ = own;
#endif
}

void OwnKernels::affine(unsigned* out, std::span<const unsigned> in,
                        [[maybe_unused]] CUstream_st* stream) const {
#ifdef __CUDACC__
  if (owner_) {
    const auto blocks = static_cast<unsigned>(in.size() / 128 + 1);
    affineKernel<<<blocks, 128, 0, stream>>>(out, in.data(), in.size());
    REQUIRE_CUDA(cudaGetLastError());
    return;
  }
#endif
  affineOnHost(out, in);
}

}  // namespace model
