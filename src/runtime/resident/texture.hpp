#pragma once

#include "device/host_memory.hpp"
#include "device/texel_array.hpp"
#include "mirrored/runtime/texture.hpp"
#include "runtime/resident/resident.hpp"

namespace mirrored::detail {

class ResidentTexture final : public Texture, public Resident {
 public:
  ResidentTexture(const Context& context, int device, const TexelLayout& layout);
  ~ResidentTexture() override;

  /// Called once. Apart from the constructor, so that the destructor frees what a failure leaves.
  void allocate();
  /// The texels, where the host can read them. A GPU's are downloaded once for each assignment.
  const std::byte* hostTexels();

  [[nodiscard]] std::uint64_t id() const override { return id_; }
  std::string& name() override { return label.name; }
  cudaArray* native(Access access) override;
  void upload(const void* texels, std::size_t count, StreamRef stream) override;
  void assign(const DeviceMemory& source, StreamRef stream) override;
  void assign(const Operand& source, StreamRef stream) override;
  void download(void* texels, std::size_t count, StreamRef stream) override;
  void readTexel(int rank, const std::array<std::size_t, 3>& position, void* texel) override;
  std::uint64_t objectFor(const SamplingMode& mode) override;
  void sampleOnHost(const SamplingMode& mode, const std::array<float, 3>& position,
                    float* values) override;

 private:
  void copyFromDevice(const void* texels, StreamRef stream, Resident* source = nullptr);
  Work writing(Route route, const void* texels);
  void forgetHostCopy();

  const TexelLayout layout_;
  const std::uint64_t id_;
  std::shared_ptr<TexelArray> array_;

  std::mutex hostCopyMutex_;
  HostMemory hostCopy_;
  std::atomic<const std::byte*> hostTexels_ = nullptr;
};

}  // namespace mirrored::detail
