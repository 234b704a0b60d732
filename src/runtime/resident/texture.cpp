#include "runtime/resident/texture.hpp"

#include "device/memory_name.hpp"
#include "device/software_sampler.hpp"
#include "mirrored/device/message.hpp"
#include "mirrored/runtime/memory_manager.hpp"
#include "mirrored/runtime/views.hpp"
#include "runtime/mirror/mirror.hpp"
#include "runtime/resident/buffer.hpp"
#include "runtime/resident/texture_uses.hpp"

namespace mirrored::detail {
namespace {

constexpr const char* kTexture = "TextureArray";
constexpr const char* kAssign = "TextureArray::assign";

std::string describe(const TextureExtents& extents) {
  return "{width " + std::to_string(extents.width) + ", height " + std::to_string(extents.height) +
         ", depth " + std::to_string(extents.depth) + '}';
}

void checkExtents(const TextureExtents& extents, const Device& device) {
  if (extents.width == 0 || (extents.depth != 0 && extents.height == 0)) {
    refuse(kTexture, describe(extents), " is no shape: it needs a width, and a height if it has a ",
           "depth");
  }
  const TextureExtents most = device.backend.largestTexture(rankOf(extents));
  if (extents.width > most.width || extents.height > most.height || extents.depth > most.depth) {
    throw std::length_error(message(kTexture, describe(extents), " exceeds the largest on ",
                                    nameOf(device.index), ", ", describe(most)));
  }
}

bool isOnlyOnHost(Mirror& mirror, Range range) {
  const Lock lock = mirror.runtime().lock();
  mirror.collectHostWrites(range);
  return notHostOnly(mirror.validity(), range).empty();
}

// Makes a range the last to be evicted from a device.
void noteUse(Mirror& mirror, Memory device, Range range) {
  const Lock lock = mirror.runtime().lock();
  mirror.devices().forEach(device, range,
                           [](Range, Allocation& allocation) { allocation.noteUse(); });
}

// Gives no data if the range is better read on the host.
OpenedView tryOpenOnDevice(Storage& storage, Range range, Memory device, StreamRef stream) {
  if (isOnlyOnHost(storage.mirror(), range)) return {};
  try {
    return openDeviceView(storage, range, Access::read, device, stream);
  } catch (const OutOfMemory&) {
    return {};
  }
}

/// A view that closes with its scope.
struct ScopedView {
  Storage& storage;
  OpenedView opened;

  ~ScopedView() { closeView(storage, opened.view); }
};

}  // namespace

std::unique_ptr<Texture> Texture::create(const Context& context, int device,
                                         const TextureExtents& extents, const TexelFormat& format) {
  auto texture = std::make_unique<ResidentTexture>(context, device, TexelLayout{extents, format});
  texture->allocate();
  return texture;
}

std::unique_ptr<Texture> Texture::create(const Operand& source, int device,
                                         const TexelFormat& format) {
  auto texture = std::make_unique<ResidentTexture>(source.storage->context(), device,
                                                   TexelLayout{textureExtentsOf(source), format});
  noteUse(source.storage->mirror(), device, source.range);
  texture->allocate();
  texture->assign(source, {});
  texture->waitForWrites();
  return texture;
}

TextureExtents textureExtentsOf(const Operand& container) {
  const auto& [rank, extents] = container.shape;
  if (container.range.empty()) refuse(kTexture, "the source has no elements");
  if (rank == 0) return {container.range.size(), 0, 0};
  if (rank > 3) refuse(kTexture, "a grid of rank ", rank, " is no texture");
  return {extents[rank - 1], extents[rank - 2], rank == 3 ? extents[0] : 0};
}

void throwMovedTexture() { refuse(kTexture, "it was moved from, and has no texels"); }

ResidentTexture::ResidentTexture(const Context& context, int device, const TexelLayout& layout)
    : Resident(context, device, kTexture), layout_(layout), id_(registerTexture(*this)) {}

ResidentTexture::~ResidentTexture() {
  deallocate(std::move(array_));
  unregisterTexture(id_);
}

void ResidentTexture::allocate() {
  checkExtents(layout_.extents, device);
  Resident::allocate(layout_.bytes(), kTexture, [&](Lane lane) {
    array_ = device.backend.allocateArray(layout_, lane);
    return array_ != nullptr;
  });
  hostTexels_ = array_->hostAddress();
}

cudaArray* ResidentTexture::native(Access access) {
  if (writes(access)) forgetHostCopy();
  return array_->native();
}

void ResidentTexture::upload(const void* texels, std::size_t count, StreamRef stream) {
  checkSize(kAssign, "the source", count, layout_.count());
  checkPointer(kAssign, texels, layout_.bytes());
  forgetHostCopy();
  transfer(stream, kAssign, writing(Route::upload, texels));
}

void ResidentTexture::assign(const DeviceMemory& source, StreamRef stream) {
  checkSize(kAssign, "the source", source.size() / layout_.format.bytes, layout_.count());
  checkSameContext(kAssign, context.runtime(), source.context().runtime());
  if (source.device() == device.index) {
    copyFromDevice(source.data(), stream, source.buffer());
  } else {
    assign(context.memoryManager(device.index).copyDeviceToDevice(source, stream), stream);
  }
}

void ResidentTexture::assign(const Operand& source, StreamRef stream) {
  const Cause cause(context.runtime().tracer(), kAssign);
  Storage& storage = *source.storage;
  checkSameContext(kAssign, context.runtime(), storage.context().runtime());
  if (source.shape.rank != 0 && textureExtentsOf(source) != layout_.extents) {
    refuse(kAssign, "the grid is ", describe(textureExtentsOf(source)), ", but the texture ",
           describe(layout_.extents));
  }
  checkSize(kAssign, "the source", source.range.size(), layout_.count());
  const ScopedView onDevice{storage, tryOpenOnDevice(storage, source.range, device.index, stream)};
  if (onDevice.opened.data != nullptr) {
    copyFromDevice(onDevice.opened.data, stream);
  } else {
    const ScopedView onHost{storage, openHostView(storage, source.range, Access::read)};
    upload(onHost.opened.data, layout_.count(), stream);
  }
}

void ResidentTexture::copyFromDevice(const void* texels, StreamRef stream, Resident* source) {
  forgetHostCopy();
  queue(Access::write, stream, kAssign, writing(Route::local, texels), source);
}

Resident::Work ResidentTexture::writing(Route route, const void* texels) {
  return {route, {0, layout_.bytes()}, [this, texels](Stream& user, Route way) {
            array_->write(way, static_cast<const std::byte*>(texels), user);
          }};
}

void ResidentTexture::download(void* texels, std::size_t count, StreamRef stream) {
  const char* const operation = "TextureArray::copyToHost";
  checkSize(operation, "the target", count, layout_.count());
  checkPointer(operation, texels, layout_.bytes());
  const auto read = [&](Stream& user, Route /*route*/) {
    array_->read(static_cast<std::byte*>(texels), user);
  };
  transfer(stream, operation, {Route::download, {0, layout_.bytes()}, read});
}

void ResidentTexture::readTexel(int rank, const std::array<std::size_t, 3>& position, void* texel) {
  const char* const operation = "texel access";
  if (rank != rankOf(layout_.extents)) {
    refuse(operation, rank, " coordinates for a texture of rank ", rankOf(layout_.extents));
  }
  const std::array<std::size_t, 3> sizes = layout_.sizes();
  for (std::size_t axis = 0; axis < sizes.size(); ++axis) {
    checkIndex(operation, position[axis], sizes[axis]);
  }
  const std::size_t index = (position[2] * sizes[1] + position[1]) * sizes[0] + position[0];
  const std::size_t bytes = layout_.format.bytes;
  const auto read = [&](Stream& user, Route /*route*/) {
    array_->readOne(index, static_cast<std::byte*>(texel), user);
  };
  transfer({}, operation, {Route::download, {index * bytes, (index + 1) * bytes}, read});
}

std::uint64_t ResidentTexture::objectFor(const SamplingMode& mode) {
  if (mode.filter > Filter::linear || mode.address > Address::border ||
      mode.scale > Scale::normalized) {
    refuse("sampler", "an option is none of its enumerators");
  }
  if ((mode.address == Address::wrap || mode.address == Address::mirror) &&
      mode.scale != Scale::normalized) {
    refuse("sampler", "Address::wrap and Address::mirror need Scale::normalized; without it CUDA ",
           "would clamp");
  }
  const Lock lock = context.runtime().lock();
  return array_->textureObject(mode);
}

void ResidentTexture::sampleOnHost(const SamplingMode& mode, const std::array<float, 3>& position,
                                   float* values) {
  sampleInSoftware(hostTexels(), layout_, mode, position, values);
}

const std::byte* ResidentTexture::hostTexels() {
  if (const std::byte* const texels = hostTexels_) return texels;
  const std::scoped_lock lock(hostCopyMutex_);
  if (hostTexels_ == nullptr) {
    const Cause cause(context.runtime().tracer(), "sampling on the host");
    hostCopy_ = context.runtime().allocateHost(layout_.bytes());
    download(hostCopy_.data(), layout_.count(), {});
    hostTexels_ = hostCopy_.data();
  }
  return hostTexels_;
}

void ResidentTexture::forgetHostCopy() {
  hostTexels_ = array_->hostAddress();
  hostCopy_ = HostMemory();
}

}  // namespace mirrored::detail
