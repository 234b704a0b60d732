#pragma once

#include "support.hpp"

namespace model {

/// What a user does with device views: on a GPU, kernels on the default stream and on two others.
/// The tests on the fake CUDA runtime have their own definitions of its members.
class OwnKernels {
 public:
  static constexpr std::size_t kStreams = 3;

  explicit OwnKernels(const Context& context);

  [[nodiscard]] CUstream_st* stream(std::size_t number) const { return streams_.at(number); }

  /// Queues `out[i] = 5 * in[i] + 1`.
  void affine(unsigned* out, std::span<const unsigned> in, CUstream_st* stream) const;

  static void affineOnHost(unsigned* out, std::span<const unsigned> in) {
    std::ranges::transform(in, out, [](unsigned x) { return 5 * x + 1; });
  }

 private:
  std::array<CUstream_st*, kStreams> streams_{};
  std::shared_ptr<void> owner_;  // of the streams, on a GPU
};

}  // namespace model
