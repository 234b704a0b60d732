#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <span>

#include "device/batch/command.hpp"
#include "device/stream.hpp"
#include "mirrored/device/allocator.hpp"
#include "mirrored/device/stream_ref.hpp"
#include "mirrored/device/texture_options.hpp"

namespace mirrored::detail {

class CommandList;
class Graph;
class HostMemory;
class TexelArray;
struct TexelLayout;

enum class DeviceKind : std::uint8_t { cpu, emulated, cuda };

/// The streams of a device. Kernels, fills and copies between devices run on `work`.
enum class Lane : std::uint8_t { work, upload, download };
inline constexpr Lane kLanes[] = {Lane::work, Lane::upload, Lane::download};

/// Where a batch of copies goes. `zero` has no source.
enum class Route : std::uint8_t { upload, download, local, zero };

struct Copy {
  std::byte* to;
  const std::byte* from;
  std::size_t bytes;
};

/// The alignment of every host and device allocation.
inline constexpr std::size_t kAlignment = 256;

/// The most that `Backend::sendInline` takes.
inline constexpr std::size_t kMaxInlineBytes = 256;

/// The farthest that `Backend::shift` moves memory.
inline constexpr std::size_t kMostShiftBytes = std::size_t{2} << 10;
/// What the addresses and the length of such a move must be multiples of.
inline constexpr std::size_t kShiftUnit = 4;
/// The working memory that a GPU needs for it.
inline constexpr std::size_t kShiftScratchBytes = std::size_t{2} << 20;

/// The most copies that a launch batch holds for one transfer.
inline constexpr std::size_t kMostHeldCopies = 128;

/// Whether a launch batch may hold these copies, which are for the work lane.
inline bool mayBeHeld(Route route, std::span<const Copy> copies) {
  return (route == Route::local || route == Route::zero) && copies.size() <= kMostHeldCopies;
}

/// The refusals of `Backend::checkIsOwn` that all devices word alike.
[[noreturn]] void refuseHostPointer(const char* operation, const void* address);
[[noreturn]] void refuseOverrun(const char* operation, std::span<const std::byte> memory);

/// What emulated devices put in memory that has no defined value.
inline constexpr int kPoison = 0xFB;

/// One device: its memory, its streams and the copies that it can do. Callers hold one lock for
/// all the devices of a context, except to wait or to work on a user's stream.
class Backend {
 public:
  virtual ~Backend() = default;

  /// What `DeviceBlock` uses instead of `allocate` and `deallocate`, if the user has set one.
  std::shared_ptr<Allocator> allocator;

  /// Whether it has had memory from the user, which other cards' kernels may not reach.
  bool hasForeignMemory = false;

  /// Makes it the device `index` of a context, whose launch batches `batcher` serves.
  void attach(Batcher& batcher, int index);
  /// Null unless it is attached.
  [[nodiscard]] Batcher* batcher() const { return batcher_; }
  [[nodiscard]] int index() const { return index_; }

  [[nodiscard]] virtual DeviceKind kind() const = 0;
  /// The CUDA ordinal, or -1.
  [[nodiscard]] virtual int ordinal() const { return -1; }
  /// As in `Gpu`.
  [[nodiscard]] virtual std::uint64_t contextId() const { return 0; }
  /// Whether the device can still be called on.
  [[nodiscard]] virtual bool isAlive() const { return true; }
  /// Whether `address`, which may be any bits, lies in the memory of this device or of a like one.
  [[nodiscard]] virtual bool isDeviceAddress(const void* /*address*/) { return false; }
  /// Throws `std::invalid_argument` if it can tell that some of `memory` is not this device's.
  virtual void checkIsOwn(std::span<const std::byte> memory, const char* operation) = 0;
  [[nodiscard]] virtual std::size_t totalBytes() const { return SIZE_MAX; }
  /// An estimate of what could be allocated now.
  [[nodiscard]] virtual std::size_t freeBytes() const { return SIZE_MAX; }

  virtual Stream& stream(Lane lane) = 0;
  /// The stream on which the user works with this device's memory.
  virtual std::unique_ptr<Stream> userStream(StreamRef /*stream*/, const char* /*operation*/) {
    return std::make_unique<InlineStream>();
  }
  /// The legacy default stream, if that is what `stream` means; else null. It is the one stream of
  /// the user's that lasts, so its fences need no events.
  virtual Stream* lastingStream(StreamRef /*stream*/) { return nullptr; }
  /// Blocks until all the work on this device is done, the user's too.
  virtual void finish() = 0;

  /// Memory for work queued later on `lane`, or null if the device is full.
  virtual std::byte* allocate(std::size_t bytes, Lane lane) = 0;
  /// Frees the memory once the work queued so far on the work lane is done.
  virtual void deallocate(std::byte* memory, std::size_t bytes) = 0;
  /// A source of memory that other processes can map, or null if any is as good.
  [[nodiscard]] virtual std::shared_ptr<Allocator> exportingAllocator() const { return nullptr; }
  /// Waits for the queued frees, and gives up the memory that is kept for reuse.
  virtual void reclaim();

  /// A texture's memory for work queued later on `lane`, or null if the device is full.
  virtual std::unique_ptr<TexelArray> allocateArray(const TexelLayout& layout, Lane lane) = 0;
  [[nodiscard]] virtual TextureExtents largestTexture(int rank) const = 0;

  /// Queues one copy on a user's stream.
  virtual void copyOn(Stream& user, Route route, const Copy& copy) = 0;
  /// Queues a `memset` on a user's stream.
  virtual void fillOn(Stream& user, std::byte* memory, int value, std::size_t bytes) = 0;
  /// Queues copies that do not overlap. `pinned` tells whether their host side is.
  virtual void copy(Route route, std::span<const Copy> copies, bool pinned, Lane lane) = 0;
  /// Queues a tiny upload on the work lane. Its source is read before this returns.
  virtual void sendInline(const Copy& copy) = 0;
  /// Queues a copy within the device whose ends may overlap, on the work lane. If it throws,
  /// nothing has moved. Only a GPU needs `scratch`.
  virtual void shift(const Copy& copy, std::byte* scratch) = 0;
  /// Prepares copies from `peer` and tells whether they can be direct.
  virtual bool connect(Backend& /*peer*/) { return true; }
  /// Queues copies from a connected peer on the work lane.
  virtual void copyFromPeer(Backend& /*peer*/, std::span<const Copy> copies) {
    copy(Route::local, copies, false, Lane::work);
  }

  /// Page-locks host memory. If it returns true, the caller must `unpin` it.
  virtual bool pin(std::byte* /*memory*/, std::size_t /*bytes*/) { return false; }
  /// Returns false if the memory may still be page-locked.
  virtual bool unpin(std::byte* /*memory*/) noexcept { return true; }
  /// Host memory for the elements of a container. Throws `OutOfMemory`.
  virtual HostMemory allocateHost(std::size_t bytes);
  /// Host memory that kernels can write to, or null if none can be had.
  virtual std::shared_ptr<std::byte> allocateMapped(std::size_t bytes);

  /// Queues a command on the work lane, where a launch batch may hold it for a while. Here and in
  /// `issue`, the device must be current.
  void submit(Command&& command);
  /// Issues what launch batches hold. Any other work for the work lane must call it first.
  void flush();
  /// Queues a command on the work lane at once.
  virtual void issue(Command&& command) = 0;
  /// A graph of a list that begins on this device. Throws `DeviceError` if there can be none.
  virtual std::unique_ptr<Graph> makeGraph(const CommandList& list) = 0;
  /// The time by which a launch batch tells whether calls keep coming.
  [[nodiscard]] virtual Clock::time_point now() const { return Clock::now(); }

  /// A lane's `cudaStream_t`, or null.
  virtual CUstream_st* nativeStream(Lane /*lane*/) { return nullptr; }
  /// Calls `kernel`, which queues work, with this device current.
  virtual void launch(const std::function<void()>& kernel) { kernel(); }
  /// Calls the user's code at once, with this device current.
  virtual void callNow(const std::function<void()>& call) { call(); }

 private:
  Batcher* batcher_ = nullptr;
  int index_ = 0;
};

}  // namespace mirrored::detail
