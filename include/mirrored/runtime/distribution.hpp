#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

namespace mirrored {

namespace detail {

struct Splitter;

}  // namespace detail

/// Where work on a container runs. It does not say where the values are: they follow on demand.
class Distribution {
 public:
  /// Equal consecutive parts, each of at least 16,384 elements. The default.
  static Distribution blocks() { return {Kind::blocks, 0, {}}; }
  /// Consecutive parts in proportion to `weights`, one for each device, at any size. Throws
  /// `std::invalid_argument` unless they are finite, not negative and not all zero.
  static Distribution weighted(std::vector<double> weights);
  /// Everything on one device.
  static Distribution single(int device) { return {Kind::single, device, {}}; }
  /// Every device computes all of an output, and so has it without a transfer.
  static Distribution replicated() { return {Kind::replicated, 0, {}}; }

  /// Whether both were made alike.
  friend bool operator==(const Distribution&, const Distribution&) = default;

 private:
  friend struct detail::Splitter;
  enum class Kind : std::uint8_t { blocks, weighted, single, replicated };

  Distribution(Kind kind, int device, std::vector<double> weights)
      : kind_(kind), device_(device), weights_(std::move(weights)) {}

  Kind kind_;
  int device_;
  std::vector<double> weights_;
};

}  // namespace mirrored
