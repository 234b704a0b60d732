#pragma once

#include "twin.hpp"

namespace model {

/// The most bytes that a program may move, from what it tells of its accesses. Nothing is uploaded
/// that a device has, nothing is downloaded that the host has, and what a device writes is
/// downloaded at most once, even under eviction.
class Budget {
 public:
  explicit Budget(const Context& context)
      : context_(context), devices_(static_cast<std::size_t>(context.deviceCount())) {
    context.resetStats();
  }

  bool evicts = false;
  bool lacksLinks = false;

  void hostReads(const Part& part) {
    allowed_.down += bytesWhere(part, &Doubt::onlyOnDevices);
    for (Doubt& doubt : part.doubts) doubt.onlyOnDevices = false;
  }

  /// A block that is missing may be read ahead of.
  void hostReadsElement(const Part& part, std::size_t i) {
    if (bytesWhere(part.blockOf(i), &Doubt::onlyOnDevices) != 0) hostReadsAhead(*part.twin);
    hostReads(part.element(i));
  }

  void hostReadsAhead(Twin& twin) {
    allowed_.down += bytesWhere(Part(twin), &Doubt::onlyOnDevices);
  }

  /// Appending to `size` elements may mark what the host has of their last block.
  static void mayClaimLastBlock(Twin& twin, std::size_t size) {
    mayLeaveDevices(Part(twin).blockOf(size - 1));
  }

  static void hostWrites(const Part& part) {
    std::ranges::fill(part.doubts, Doubt{.onlyOnHost = true});
  }

  static void hostWritesElement(const Part& part, std::size_t i) {
    mayLeaveDevices(part.blockOf(i));
    hostWrites(part.element(i));
  }

  void hostChanges(const Part& part) {
    hostReads(part);
    hostWrites(part);
  }

  /// `chunks` is how often one device may need an element if the work is streamed.
  void devicesRead(const Part& part, std::size_t chunks = 1) {
    const std::size_t bytes = part.model.size_bytes();
    allowed_.up += evicts || lacksLinks ? bytes * devices_ * (evicts ? chunks : 1)
                                        : bytesWhere(part, &Doubt::onlyOnHost);
    allowed_.across += bytes * (evicts ? devices_ * chunks : devices_ - 1);
    if (lacksLinks) allowed_.down += bytesWhere(part, &Doubt::onlyOnDevices);
    for (Doubt& doubt : part.doubts) doubt.onlyOnHost = false;
  }

  /// Devices read some of a part, in place or as `packed` elements in all. So it may stay where it
  /// is.
  void devicesPick(const Part& part, std::size_t packed, std::size_t chunks = 1) {
    const std::vector<Doubt> before(part.doubts.begin(), part.doubts.end());
    devicesRead(part, chunks);
    std::ranges::copy(before, part.doubts.begin());
    if (packed == 0) return;
    // Each device may be sent all that lies in the blocks of its elements, or its own copy of it.
    const std::size_t bytes = devices_ * part.model.size_bytes() * (evicts ? chunks : 1);
    allowed_.up += bytes, allowed_.across += bytes;
    if (evicts || lacksLinks) allowed_.down += bytes, undownloaded_ += bytes;
  }

  /// Devices write some of a part, and may take over the rest.
  void devicesUpdate(const Part& part) {
    devicesPick(part, 0);
    for (Doubt& doubt : part.doubts) doubt.onlyOnDevices = true;
    undownloaded_ += part.model.size_bytes();
    maySendHome(part);
  }

  void devicesWrite(const Part& part) {
    std::ranges::fill(part.doubts, Doubt{.onlyOnDevices = true});
    undownloaded_ += part.model.size_bytes();
    maySendHome(part);
  }

  /// An algorithm sends `count` elements of its own to other devices: through the host if there is
  /// no link, and under eviction in several passes.
  void exchanges(std::size_t count) {
    constexpr std::size_t kPasses = 8;
    const std::size_t bytes = count * sizeof(unsigned) * (evicts ? kPasses : 1);
    allowed_.across += devices_ == 1 ? 0 : bytes;
    if (evicts || lacksLinks) allowed_.up += bytes, passing_ += bytes;
  }

  void uploads(std::size_t bytes) { allowed_.up += bytes; }

  void deviceReleases(const Part& part) {
    allowed_.down += bytesWhere(part, &Doubt::onlyOnDevices);
    mayLeaveDevices(part);
  }

  void copies(const Twin& from, Twin& to) {
    to.doubts = from.doubts;
    undownloaded_ += bytesWhere(Part(to), &Doubt::onlyOnDevices);
  }

  static void mayLeaveDevices(const Part& part) {
    for (Doubt& doubt : part.doubts) doubt.onlyOnHost = true;
  }

  /// Checks what has moved since the last call.
  void settle() {
    const Traffic moved = takeTraffic(context_);
    if (evicts) allowed_.down = undownloaded_;
    allowed_.down = std::min(allowed_.down, undownloaded_) + passing_;
    if (moved.up > allowed_.up || moved.down > allowed_.down || moved.across > allowed_.across) {
      BOOST_FAIL("moved " << moved << ", where at most " << allowed_ << " may");
    }
    undownloaded_ -= moved.down - std::min(moved.down, std::exchange(passing_, 0));
    allowed_ = {};
  }

 private:
  /// Results go to the user's device memory, along with what the host has changed between them.
  void maySendHome(const Part& part) {
    if (!part.twin->isOverDeviceMemory()) return;
    devicesPick(part, 0);
    allowed_.up += bytesWhere(part, &Doubt::onlyOnHost);
  }

  static std::size_t bytesWhere(const Part& part, bool Doubt::* where) {
    return static_cast<std::size_t>(std::ranges::count(part.doubts, true, where)) *
           sizeof(unsigned);
  }

  Context context_;
  std::size_t devices_;
  Traffic allowed_;
  std::size_t undownloaded_ = 0;
  std::size_t passing_ = 0;  // what this step may download that is no container's
};

}  // namespace model
