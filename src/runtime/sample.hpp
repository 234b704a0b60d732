#pragma once

#include <vector>

#include "device/host_memory.hpp"
#include "device/pending_uses.hpp"
#include "mirrored/runtime/number_format.hpp"

namespace mirrored::detail {

/// A few runs of at most `length` indices that are spread over `all` and include both its ends, or
/// `all` itself if it is short. `turn` moves the inner ones, so that repeated calls see others.
std::vector<Range> spreadRuns(Range all, std::size_t length, std::size_t turn);

/// Some values of one result of a skeleton, as the host has computed them and as a device has.
///
/// What rounding can do to a value has no bound in general: a difference of large terms may be all
/// noise. So it can be measured, by computing the values again in another rounding.
class Sample {
 public:
  Sample(const char* operation, const NumberFormat& format)
      : operation_(operation), format_(format) {}
  Sample(const Sample&) = delete;
  Sample& operator=(const Sample&) = delete;
  ~Sample() { arrival.waitForAll(); }

  /// Adds `count` of the host's `values`, from the index `first` on. `isExact` says that it rounded
  /// nothing. Returns where the device's values are to be put.
  std::byte* add(std::size_t first, std::size_t count, const std::byte* values, bool isExact);

  /// Notes what the host gives in another rounding for `count` values, of which `add` was given the
  /// first after `skipped` others.
  void noteOtherRounding(std::size_t skipped, std::size_t count, const std::byte* values);

  [[nodiscard]] std::size_t size() const { return scalars_.size() / format_.count; }
  [[nodiscard]] std::size_t valueBytes() const { return format_.valueBytes(); }

  /// The copies that bring the device's values.
  PendingUses arrival;

  /// Blocks until they are done.
  void wait();

  /// Whether the device's values, which have arrived, differ, and rounding might explain that.
  [[nodiscard]] bool needsOtherRounding() const { return !isExact_ && !differences().empty(); }

  /// Throws `WrongResult` if they differ beyond rounding.
  void check() const;

 private:
  struct Scalar {
    std::size_t index;  ///< Of the value that it is part of.
    long double expected;
    long double spread;  ///< How far rounding moved it.
    const std::byte* actual;
  };

  /// For each scalar of a value, the difference that is excused wherever it occurs.
  [[nodiscard]] std::vector<long double> noiseFloors() const;
  [[nodiscard]] bool agrees(const Scalar& scalar, long double floor) const;
  /// The first scalar of each value that differs; none if they are few enough to be chance.
  [[nodiscard]] std::vector<const Scalar*> differences() const;

  const char* operation_;
  const NumberFormat& format_;
  std::vector<Scalar> scalars_;
  std::vector<HostMemory> actual_;
  bool isExact_ = true;
  bool hasOtherRounding_ = false;
};

}  // namespace mirrored::detail
