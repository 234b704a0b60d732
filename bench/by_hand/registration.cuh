#pragma once

// The registration sample by hand. A trial is one kernel, whose last block hands the bins to the
// host and clears them for the next.

#include "gpu.cuh"
#include "registration.hpp"

namespace bench::by_hand {

inline constexpr unsigned kBins = samples::kGreys * samples::kGreys;
inline constexpr unsigned kMostDepth = 32;  // of a block's voxels

static __global__ void halveKernel(unsigned side, const float* __restrict__ fine, float* coarse) {
  const std::size_t x = blockIdx.x * blockDim.x + threadIdx.x;
  const std::size_t y = blockIdx.y * blockDim.y + threadIdx.y;
  const std::size_t z = blockIdx.z;
  if (x >= side || y >= side) return;
  float sum = 0;
  for (unsigned k = 0; k < 8; ++k)
    sum += fine[((2 * z + k / 4) * 2 * side + 2 * y + k / 2 % 2) * 2 * side + 2 * x + k % 2];
  coarse[(z * side + y) * side + x] = sum / 8;
}

// The count of finished blocks follows the bins.
static __global__ void trialKernel(unsigned side, unsigned depth, const float* __restrict__ fixed,
                                   cudaTextureObject_t moving, samples::Motion motion,
                                   unsigned* bins, unsigned* onHost) {
  __shared__ unsigned own[kBins];
  const unsigned thread = threadIdx.y * blockDim.x + threadIdx.x;
  for (unsigned k = thread; k < kBins; k += kThreads) own[k] = 0;
  __syncthreads();
  const unsigned x = blockIdx.x * blockDim.x + threadIdx.x;
  const unsigned y = blockIdx.y * blockDim.y + threadIdx.y;
  const unsigned end = x < side && y < side ? min(side, (blockIdx.z + 1) * depth) : 0;
#pragma unroll 4
  for (unsigned z = blockIdx.z * depth; z < end; ++z) {
    const samples::Point at = motion(samples::centreOf({z, y, x}));
    const float value = fixed[(std::size_t{z} * side + y) * side + x];
    atomicAdd(own + samples::jointBin(value, tex3D<float>(moving, at.x, at.y, at.z)), 1);
  }
  __syncthreads();
  for (unsigned k = thread; k < kBins; k += kThreads) {
    if (own[k] != 0) atomicAdd(bins + k, own[k]);
  }
  __threadfence();
  __syncthreads();
  const unsigned last = gridDim.x * gridDim.y * gridDim.z - 1;
  if (__syncthreads_or(static_cast<int>(thread == 0 && atomicInc(bins + kBins, last) == last)) == 0)
    return;
  for (unsigned k = thread; k < kBins; k += kThreads) onHost[k] = atomicExch(bins + k, 0);
}

class Texture {
 public:
  Texture(const float* volume, unsigned side) {
    const cudaChannelFormatDesc format = cudaCreateChannelDesc<float>();
    cudaMemcpy3DParms copy{};
    copy.extent = make_cudaExtent(side, side, side);
    check(cudaMalloc3DArray(&array_, &format, copy.extent));
    copy.srcPtr = make_cudaPitchedPtr(const_cast<float*>(volume), side * sizeof(float), side, side);
    copy.dstArray = array_;
    copy.kind = cudaMemcpyDeviceToDevice;
    check(cudaMemcpy3DAsync(&copy));
    cudaResourceDesc resource{};
    resource.resType = cudaResourceTypeArray;
    resource.res.array.array = array_;
    cudaTextureDesc sampling{};
    std::ranges::fill(sampling.addressMode, cudaAddressModeBorder);
    sampling.filterMode = cudaFilterModeLinear;
    check(cudaCreateTextureObject(&handle, &resource, &sampling, nullptr));
  }
  Texture(const Texture&) = delete;
  Texture& operator=(const Texture&) = delete;
  ~Texture() { cudaDestroyTextureObject(handle), cudaFreeArray(array_); }

  cudaTextureObject_t handle = 0;

 private:
  cudaArray_t array_ = nullptr;
};

/// For cubes whose side is a power of two.
class Registration {
 public:
  explicit Registration(std::size_t side) : coarser_(side * side * side / 3) {
    finish(cudaMemset(bins_.begin(), 0, bins_.bytes()));
  }

  samples::Pose align(const float* fixed, const float* moving, unsigned side,
                      std::size_t used = 0) {
    const dim3 block(32, kThreads / 32);
    const auto gridFor = [&](unsigned length, unsigned depth) {
      return dim3((length + block.x - 1) / block.x, (length + block.y - 1) / block.y,
                  length / depth);
    };
    samples::Pose rough{};
    if (side >= 2 * samples::kCoarsestSide) {
      const unsigned half = side / 2;
      const std::size_t voxels = std::size_t{half} * half * half;
      float* const halves = coarser_.begin() + used;
      halveKernel<<<gridFor(half, 1), block>>>(half, fixed, halves);
      halveKernel<<<gridFor(half, 1), block>>>(half, moving, halves + voxels);
      rough = align(halves, halves + voxels, half, used + 2 * voxels);
    }
    const Texture texture(moving, side);
    const unsigned depth = std::min(side / 8, kMostDepth);
    auto* const onHost = reinterpret_cast<unsigned*>(onHost_.data());
    return samples::climb(rough, side, [&](const samples::Pose& pose) {
      trialKernel<<<gridFor(side, depth), block>>>(side, depth, fixed, texture.handle, {pose, side},
                                                   bins_.begin(), onHost);
      finish(cudaGetLastError());
      return samples::mutualInformation({onHost, kBins});
    });
  }

 private:
  Raw<float> coarser_;
  Raw<unsigned> bins_{kBins + 1};
  Pinned onHost_{kBins};
};

}  // namespace bench::by_hand
