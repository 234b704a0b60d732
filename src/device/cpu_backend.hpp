#pragma once

#include "device/backend.hpp"

namespace mirrored::detail {

/// The host as a device: heap memory, and work that is done at once.
class CpuBackend : public Backend {
 public:
  [[nodiscard]] DeviceKind kind() const override { return DeviceKind::cpu; }
  void checkIsOwn(std::span<const std::byte> memory, const char* operation) override;
  Stream& stream(Lane /*lane*/) override { return stream_; }
  void finish() override;
  std::byte* allocate(std::size_t bytes, Lane lane) override;
  void deallocate(std::byte* memory, std::size_t bytes) override;
  std::unique_ptr<TexelArray> allocateArray(const TexelLayout& layout, Lane lane) override;
  [[nodiscard]] TextureExtents largestTexture(int rank) const override;
  void copyOn(Stream& user, Route route, const Copy& copy) override;
  void fillOn(Stream& user, std::byte* memory, int value, std::size_t bytes) override;
  void copy(Route route, std::span<const Copy> copies, bool pinned, Lane lane) override;
  void sendInline(const Copy& copy) override;
  void shift(const Copy& copy, std::byte* scratch) override;
  void issue(Command&& command) override { command.body(command.call.arguments); }
  std::unique_ptr<Graph> makeGraph(const CommandList& list) override;

 private:
  InlineStream stream_;
};

/// Does copies, or the fills of `Route::zero`, on the calling thread.
void copyOnHost(Route route, std::span<const Copy> copies);

}  // namespace mirrored::detail
