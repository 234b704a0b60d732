// The model's own kernels, on the two default streams of the card that holds their memory.

#include "model/own_kernels.hpp"

#include "fake_cuda.hpp"

namespace model {

OwnKernels::OwnKernels(const Context& /*context*/)
    : streams_{nullptr, cudaStreamLegacy, cudaStreamPerThread} {}

void OwnKernels::affine(unsigned* out, std::span<const unsigned> in, CUstream_st* stream) const {
  BOOST_REQUIRE_EQUAL(cudaSetDevice(fake::cardOf(out)), cudaSuccess);
  BOOST_REQUIRE_EQUAL(fake::launch(stream, {out, in.data()}, [=] { affineOnHost(out, in); }),
                      cudaSuccess);
}

}  // namespace model
