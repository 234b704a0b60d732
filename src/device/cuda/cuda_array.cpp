#include "device/cuda/cuda_array.hpp"

#include <cstring>
#include <utility>

#include "device/cuda/cuda_stream.hpp"
#include "device/host_memory.hpp"

namespace mirrored::detail {
namespace {

cudaChannelFormatDesc describe(const TexelFormat& format) {
  const auto bits = [&](std::size_t channel) {
    return channel < format.channels ? static_cast<int>(8 * format.bytes / format.channels) : 0;
  };
  const bool isSigned = format.type == ChannelType::int8 || format.type == ChannelType::int16;
  return {bits(0), bits(1), bits(2), bits(3),
          format.type == ChannelType::float32 ? cudaChannelFormatKindFloat
          : isSigned                          ? cudaChannelFormatKindSigned
                                              : cudaChannelFormatKindUnsigned};
}

// Integers can be blended only as fractions of their largest value; `Sampler` scales them back.
cudaTextureDesc describe(const SamplingMode& mode, const TexelLayout& layout) {
  constexpr cudaTextureAddressMode kAddresses[] = {cudaAddressModeClamp, cudaAddressModeWrap,
                                                   cudaAddressModeMirror, cudaAddressModeBorder};
  const bool linear = mode.filter == Filter::linear;
  cudaTextureDesc description{};
  // A 1D texture is sampled at the edge of its one row, where a border along y would halve it.
  for (int axis = 0; axis < 3; ++axis) {
    const Address address = axis < rankOf(layout.extents) ? mode.address : Address::clamp;
    description.addressMode[axis] = kAddresses[static_cast<std::size_t>(address)];
  }
  description.filterMode = linear ? cudaFilterModeLinear : cudaFilterModePoint;
  description.readMode = linear && layout.format.type != ChannelType::float32
                             ? cudaReadModeNormalizedFloat
                             : cudaReadModeElementType;
  description.normalizedCoords = mode.scale == Scale::normalized ? 1 : 0;
  return description;
}

class CudaArray final : public TexelArray {
 public:
  CudaArray(const CudaContext& context, const TexelLayout& layout)
      : context_(context), layout_(layout) {}
  CudaArray(const CudaArray&) = delete;
  CudaArray& operator=(const CudaArray&) = delete;

  ~CudaArray() override {
    release(context_, [&] {
      for (const Object& object : objects_) succeeded(cudaDestroyTextureObject(object.handle));
      return cudaFreeArray(array_);
    });
  }

  bool tryAllocate() {
    const CudaScope scope(context_);
    const cudaChannelFormatDesc format = describe(layout_.format);
    const auto [width, height, depth] = layout_.extents;
    return allocated(cudaMalloc3DArray(&array_, &format, {width, height, depth}),
                     "cudaMalloc3DArray");
  }

  void write(Route route, const std::byte* from, Stream& user) override {
    cudaMemcpy3DParms parameters{};
    parameters.srcPtr = unpadded(from, allTexels());
    parameters.dstArray = array_;
    parameters.extent = allTexels();
    parameters.kind = route == Route::upload ? cudaMemcpyHostToDevice : cudaMemcpyDeviceToDevice;
    copy(parameters, user);
  }

  void read(std::byte* to, Stream& user) override { download({}, allTexels(), to, user); }

  void readOne(std::size_t index, std::byte* to, Stream& user) override {
    const auto [width, height, depth] = layout_.sizes();
    download({index % width, index / width % height, index / width / height}, {1, 1, 1}, to, user);
  }

  std::uint64_t textureObject(const SamplingMode& mode) override {
    const auto known = std::ranges::find(objects_, mode, &Object::mode);
    if (known != objects_.end()) return known->handle;

    const CudaScope scope(context_);
    cudaResourceDesc resource{};
    resource.resType = cudaResourceTypeArray;
    resource.res.array.array = array_;
    const cudaTextureDesc description = describe(mode, layout_);
    cudaTextureObject_t handle = 0;
    checkCuda(cudaCreateTextureObject(&handle, &resource, &description, nullptr),
              "cudaCreateTextureObject");
    objects_.push_back({mode, handle});
    return handle;
  }

  [[nodiscard]] cudaArray* native() const override { return array_; }

 private:
  struct Object {
    SamplingMode mode;
    cudaTextureObject_t handle;
  };

  [[nodiscard]] cudaExtent allTexels() const {
    const auto [width, height, depth] = layout_.sizes();
    return {width, height, depth};
  }

  [[nodiscard]] cudaPitchedPtr unpadded(const std::byte* texels, cudaExtent extent) const {
    return {const_cast<std::byte*>(texels), extent.width * layout_.format.bytes, extent.width,
            extent.height};
  }

  void download(cudaPos first, cudaExtent extent, std::byte* to, Stream& user) const {
    cudaMemcpy3DParms parameters{};
    parameters.srcArray = array_;
    parameters.srcPos = first;
    parameters.dstPtr = unpadded(to, extent);
    parameters.extent = extent;
    parameters.kind = cudaMemcpyDeviceToHost;
    copy(parameters, user);
  }

  // CUDA refuses a copy across the edge of memory that the user pinned, so that one is staged.
  void copy(cudaMemcpy3DParms parameters, Stream& user) const {
    const CudaScope scope(context_);
    const cudaError_t code = cudaMemcpy3DAsync(&parameters, handleOf(user));
    if (code != cudaErrorInvalidValue || parameters.kind == cudaMemcpyDeviceToDevice) {
      checkCuda(code, "cudaMemcpy3DAsync");
      return;
    }
    succeeded(code);
    const bool uploads = parameters.kind == cudaMemcpyHostToDevice;
    cudaPitchedPtr& host = uploads ? parameters.srcPtr : parameters.dstPtr;
    const std::size_t bytes = host.pitch * host.ysize * parameters.extent.depth;
    const HostMemory staged(bytes);
    void* const users = std::exchange(host.ptr, staged.data());
    user.synchronize();
    if (uploads) std::memcpy(staged.data(), users, bytes);
    checkCuda(cudaMemcpy3DAsync(&parameters, handleOf(user)), "cudaMemcpy3DAsync");
    user.synchronize();
    if (!uploads) std::memcpy(users, staged.data(), bytes);
  }

  CudaContext context_;
  TexelLayout layout_;
  cudaArray* array_ = nullptr;
  std::vector<Object> objects_;
};

}  // namespace

std::unique_ptr<TexelArray> allocateCudaArray(const CudaContext& context,
                                              const TexelLayout& layout) {
  auto array = std::make_unique<CudaArray>(context, layout);
  return array->tryAllocate() ? std::move(array) : nullptr;
}

TextureExtents largestCudaArray(int ordinal, int rank) {
  const auto limit = [=](cudaDeviceAttr attribute) {
    int value = 0;
    checkCuda(cudaDeviceGetAttribute(&value, attribute, ordinal), "cudaDeviceGetAttribute");
    return static_cast<std::size_t>(value);
  };
  if (rank == 1) return {limit(cudaDevAttrMaxTexture1DWidth), 0, 0};
  if (rank == 2) {
    return {limit(cudaDevAttrMaxTexture2DWidth), limit(cudaDevAttrMaxTexture2DHeight), 0};
  }
  return {limit(cudaDevAttrMaxTexture3DWidth), limit(cudaDevAttrMaxTexture3DHeight),
          limit(cudaDevAttrMaxTexture3DDepth)};
}

}  // namespace mirrored::detail
