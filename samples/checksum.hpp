#pragma once

#include <cstdint>

#include <mirrored/mirrored.hpp>

namespace samples {

/// What a run of bytes adds to Adler-32's two sums, and its length, all modulo 65521.
struct AdlerRun {
  std::uint32_t sum;
  std::uint32_t sumOfSums;
  std::uint32_t length;
};

struct OneByte {
  MIRRORED_FN AdlerRun operator()(std::uint8_t byte) const { return {byte, byte, 1}; }
};

/// Joins two runs. It does not commute: the left sum is counted again at each byte on the right.
struct JoinRuns {
  MIRRORED_FN AdlerRun operator()(const AdlerRun& left, const AdlerRun& right) const {
    constexpr std::uint32_t kModulus = 65521;
    return {(left.sum + right.sum) % kModulus,
            (left.sumOfSums + left.sum * right.length + right.sumOfSums) % kModulus,
            (left.length + right.length) % kModulus};
  }
};

inline std::uint32_t adler32(const mirrored::MirroredVector<std::uint8_t>& bytes) {
  const AdlerRun all = mirrored::mapReduce(AdlerRun{1, 0, 0}, JoinRuns{}, OneByte{}, bytes);
  return all.sumOfSums << 16U | all.sum;
}

}  // namespace samples
