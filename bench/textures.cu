#include "gpu.cuh"
#include "resample.hpp"
#include "rows.hpp"

namespace bench {
namespace {

constexpr unsigned kSide = 512;
constexpr std::size_t kVoxels = std::size_t{kSide} * kSide * kSide;

/// A cube with linear filtering and a border, made by CUDA's calls alone.
template <std::regular T>
class PlainTexture {
 public:
  PlainTexture() {
    const cudaChannelFormatDesc format = cudaCreateChannelDesc<T>();
    check(cudaMalloc3DArray(&array_, &format, {kSide, kSide, kSide}));
    cudaResourceDesc resource{};
    resource.res.array.array = array_;
    cudaTextureDesc description{};
    std::ranges::fill(description.addressMode, cudaAddressModeBorder);
    description.filterMode = cudaFilterModeLinear;
    description.readMode = std::integral<T> ? cudaReadModeNormalizedFloat : cudaReadModeElementType;
    check(cudaCreateTextureObject(&object, &resource, &description, nullptr));
  }
  PlainTexture(const PlainTexture&) = delete;
  PlainTexture& operator=(const PlainTexture&) = delete;
  ~PlainTexture() {
    cudaDestroyTextureObject(object);
    cudaFreeArray(array_);
  }

  void assign(const Raw<T>& source) {
    cudaMemcpy3DParms copy{};
    copy.srcPtr = {source.begin(), kSide * sizeof(T), kSide, kSide};
    copy.dstArray = array_;
    copy.extent = {kSide, kSide, kSide};
    copy.kind = cudaMemcpyDeviceToDevice;
    check(cudaMemcpy3DAsync(&copy));
  }

  cudaTextureObject_t object = 0;

 private:
  cudaArray_t array_ = nullptr;
};

template <std::regular T>
struct PlainSampler {
  cudaTextureObject_t object;

  __device__ float operator()(float z, float y, float x) const {
    return tex3D<float>(object, x, y, z) * (std::integral<T> ? std::numeric_limits<T>::max() : 1);
  }
};

template <std::copyable Sample>
__global__ void rotateKernel(float* out, Sample sample, samples::Rotation rotation) {
  const unsigned x = blockIdx.x * blockDim.x + threadIdx.x;
  const unsigned y = blockIdx.y * blockDim.y + threadIdx.y;
  const unsigned z = blockIdx.z * blockDim.z + threadIdx.z;
  const samples::Point from = rotation.origin({z, y, x});
  out[(z * kSide + y) * kSide + x] = sample(from.z, from.y, from.x);
}

template <std::copyable Sample>
void rotate(float* out, const Sample& sample, const samples::Rotation& rotation, dim3 block) {
  const dim3 grid(kSide / block.x, kSide / block.y, kSide / block.z);
  rotateKernel<<<grid, block>>>(out, sample, rotation);
  check(cudaStreamSynchronize(nullptr));
}

template <std::regular T>
struct RotateVoxel {
  mirrored::Sampler<T> sample;
  samples::Rotation rotation;

  MIRRORED_FN float operator()(mirrored::Coordinates<3> voxel) const {
    const samples::Point from = rotation.origin(voxel);
    return sample(from.z, from.y, from.x);
  }
};

template <std::regular T>
struct RandomTexel {
  MIRRORED_FN T operator()(std::size_t i) const { return static_cast<T>(256 * RandomFloat{12}(i)); }
};

template <std::regular T>
void compareSampling(const std::string& texels) {
  mirrored::MirroredVector<T> values(kVoxels, gpu());
  mirrored::map(values, RandomTexel<T>{}, mirrored::indices(kVoxels));
  const Raw<T> rawValues(values);
  mirrored::TextureArray<T> ours({kSide, kSide, kSide}, gpu());
  PlainTexture<T> theirs;
  const auto assignOurs = [&] {
    ours.assign(values);
    check(cudaStreamSynchronize(nullptr));
  };
  const auto assignPlain = [&] {
    theirs.assign(rawValues);
    check(cudaStreamSynchronize(nullptr));
  };
  compare({"texture from a vector, 512³ " + texels, 31},
          {{"mirrored", assignOurs}, {"cudaMemcpy3DAsync", assignPlain, atMost(1.05)}});

  const samples::Rotation rotation(kSide, 30);
  const auto sample = ours.sampler(mirrored::Filter::linear, mirrored::Address::border);
  const Raw<float> ourOut(kVoxels);
  const Raw<float> theirOut(kVoxels);
  const auto plain = [&](dim3 block) {
    return
        [&, block] { rotate(theirOut.begin(), PlainSampler<T>{theirs.object}, rotation, block); };
  };
  const dim3 tile(16, 4, 4);
  compare({"rotation in own kernel, 512³ " + texels, 31},
          {{"mirrored", [&] { rotate(ourOut.begin(), sample, rotation, tile); }},
           {"tex3D", plain(tile), atMost(1.05)}});

  samples::Volume mapped({kSide, kSide, kSide}, gpu());
  const auto runMap = [&] {
    mirrored::map(mapped, RotateVoxel<T>{sample, rotation}, mirrored::indices(mapped));
    gpu().synchronize();
  };
  compare({"rotation by map, 512³ " + texels, 31}, {{"mirrored", runMap},
                                                    {"tex3D, tiles", plain(tile), atMost(1.05)},
                                                    {"tex3D, rows", plain(kThreads)}});
  const auto view = mapped.deviceRead();
  require(sumOver(kVoxels, Differ<float>{ourOut.begin(), theirOut.begin()}) == 0, "own rotation");
  require(sumOver(kVoxels, Differ<float>{view.data(), theirOut.begin()}) == 0, "rotation by map");
}

}  // namespace

void textureSampling() {
  compareSampling<float>("floats");
  compareSampling<std::uint8_t>("bytes");
}

}  // namespace bench
