#pragma once

#include <cstddef>
#include <cstdint>
#include <list>

namespace mirrored::detail {

class Device;

/// A time on one device, counted in uses of its memory. 0 is before the first.
using Moment = std::uint64_t;

/// What a device remembers of an array that it has evicted some of. A sweep is a streamed job.
struct Evicted {
  Moment lastSweep = 0;        ///< When the last one over the array began; at first, its last use.
  std::size_t sweeps = 0;      ///< How many have begun since the latest eviction.
  bool needsOnePiece = false;  ///< Whether its chunks have had to give way to one allocation.

  /// An array that is no longer being evicted stays in chunks until their launches have cost about
  /// as much as uploading it again in one piece would.
  [[nodiscard]] bool suitsChunks() const {
    constexpr std::size_t kSweepsToSettle = 32;
    return !needsOnePiece && sweeps < kSweepsToSettle;
  }
};

/// Memory that counts against a device's limit, and that the device may ask to have back.
class Evictable {
 public:
  Evictable(const Evictable&) = delete;
  Evictable& operator=(const Evictable&) = delete;

  Device& device;

  [[nodiscard]] std::size_t bytes() const { return bytes_; }
  [[nodiscard]] bool held() const { return holds_ != 0; }
  [[nodiscard]] Moment firstUse() const { return firstUse_; }
  [[nodiscard]] Moment lastUse() const { return lastUse_; }
  /// Makes it the last of its device's to be evicted.
  void noteUse();
  /// Counts as a use, and keeps it from being evicted until `release`.
  void hold() {
    ++holds_;
    noteUse();
  }
  void release() { --holds_; }

  /// Whether it is not held, and has no lost elements, which could not be saved.
  [[nodiscard]] virtual bool mayBeEvicted() = 0;
  /// Stops counting as a holder of the lost elements that another memory has too.
  virtual void dropLostCopies() = 0;
  /// Saves what only this holds, and destroys it.
  virtual void evict() = 0;

 protected:
  Evictable(Device& device, std::size_t bytes);
  ~Evictable();

 private:
  std::size_t bytes_;
  std::list<Evictable*>::iterator position_;
  Moment firstUse_;
  Moment lastUse_ = firstUse_;
  int holds_ = 0;
};

}  // namespace mirrored::detail
