#include "device/cpu_backend.hpp"
#include "device/device_block.hpp"
#include "device/texel_array.hpp"

namespace mirrored::detail {
namespace {

/// Texels in ordinary memory, on a device whose users' stream is the calling thread.
class LinearArray final : public TexelArray {
 public:
  LinearArray(Backend& backend, std::unique_ptr<DeviceBlock> block, std::size_t texelBytes)
      : backend_(backend), block_(std::move(block)), texelBytes_(texelBytes) {}

  void write(Route route, const std::byte* from, Stream& user) override {
    backend_.copyOn(user, route, {block_->data(), from, block_->bytes()});
  }
  void read(std::byte* to, Stream& user) override {
    backend_.copyOn(user, Route::download, {to, block_->data(), block_->bytes()});
  }
  void readOne(std::size_t index, std::byte* to, Stream& user) override {
    backend_.copyOn(user, Route::download, {to, block_->data() + index * texelBytes_, texelBytes_});
  }
  [[nodiscard]] const std::byte* hostAddress() const override { return block_->data(); }

 private:
  Backend& backend_;
  std::unique_ptr<DeviceBlock> block_;
  std::size_t texelBytes_;
};

}  // namespace

std::unique_ptr<TexelArray> CpuBackend::allocateArray(const TexelLayout& layout, Lane lane) {
  auto block = DeviceBlock::tryMake(*this, layout.bytes(), lane);
  return block ? std::make_unique<LinearArray>(*this, std::move(block), layout.format.bytes)
               : nullptr;
}

// Those of current GPUs, so that what passes here passes there.
TextureExtents CpuBackend::largestTexture(int rank) const {
  if (rank == 3) return {16384, 16384, 16384};
  return {131072, rank == 2 ? 65536U : 0U, 0};
}

}  // namespace mirrored::detail
