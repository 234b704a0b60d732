#pragma once

#include <cstddef>
#include <memory>

#include "device/backend.hpp"
#include "mirrored/coherence/range.hpp"

namespace mirrored::detail {

[[noreturn]] void throwNoHostRoom(std::size_t bytes);

/// Zeroed host memory. A large piece is only address space until it is touched, and can be pinned
/// later, as a whole.
class HostMemory {
 public:
  /// Smaller pieces come from the heap. They share pages with strangers, so they are never pinned.
  static constexpr std::size_t kLeastPinned = std::size_t{128} << 10;

  HostMemory() = default;
  /// Throws `OutOfMemory`.
  explicit HostMemory(std::size_t bytes);
  HostMemory(HostMemory&& other) noexcept { swap(other); }
  HostMemory& operator=(HostMemory other) noexcept {
    swap(other);
    return *this;
  }
  ~HostMemory();

  [[nodiscard]] std::byte* data() const { return data_; }
  [[nodiscard]] bool pinned() const { return mapping_ && mapping_->pinnedBy != nullptr; }

  /// Announces that all of these bytes are about to be used.
  void noteUse(Range bytes);
  /// Takes the page faults of a small range now. It changes no value.
  void prefault(Range bytes);
  /// Takes the page faults of all its huge pages, on all threads. Pinning would take them on one.
  void touchAll();
  /// Announces copies to or from this memory, and pins it once the traffic has earned that.
  void noteTraffic(Backend& backend, std::size_t bytes, std::size_t copies);

  /// Pins it now if that many bytes, which will be announced in parts, are going to earn that.
  void expectTraffic(Backend& backend, std::size_t bytes);
  /// Pins it now, whatever the traffic.
  void pinNow(Backend& backend) { expectTraffic(backend, pinPrice()); }

 private:
  struct Mapping {
    std::size_t bytes = 0;
    Range huge;  // the bytes for which huge pages were asked
    std::size_t traffic = 0;
    Backend* pinnedBy = nullptr;
  };

  [[nodiscard]] std::size_t mappedBytes() const { return mapping_ ? mapping_->bytes : 0; }
  [[nodiscard]] std::size_t pinPrice() const;
  void swap(HostMemory& other) noexcept;

  std::byte* data_ = nullptr;
  std::unique_ptr<Mapping> mapping_;  // null for memory from the heap
};

}  // namespace mirrored::detail
