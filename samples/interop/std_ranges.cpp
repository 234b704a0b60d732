// Passes host views to std::ranges and std::span. Only the part that a view covers moves.

#include <algorithm>
#include <numeric>
#include <ranges>
#include <span>
#include <vector>

#include <mirrored/containers/device_buffer.hpp>
#include <mirrored/containers/vector.hpp>

#include "checks.hpp"

namespace {

using mirrored::MirroredVector;

constexpr std::size_t kLength = 100'000;
constexpr std::size_t kHead = 1000;

// [ranges]
void sortHead(MirroredVector<int>& values, std::size_t count) {
  std::ranges::sort(values.slice(0, count).hostReadWrite());
}

int sumOfOdd(std::span<const int> values) {
  auto odd = values | std::views::filter([](int value) { return value % 2 != 0; });
  return std::accumulate(odd.begin(), odd.end(), 0);
}

int sumOfOddInHead(const MirroredVector<int>& values, std::size_t count) {
  const auto view = values.slice(0, count).hostRead();
  return sumOfOdd(view);
}
// [ranges]

std::vector<int> scrambledValues() {
  std::vector<int> values(kLength);
  for (std::size_t i = 0; i < kLength; ++i) values[i] = static_cast<int>(i * i % 10'007);
  return values;
}

MirroredVector<int> onlyOnDevice(std::span<const int> values) {
  MirroredVector<int> vector(values.size(), mirrored::uninitialized);
  const auto view = vector.deviceWrite();
  mirrored::DeviceBuffer<int>(values).copyToDevice(view.data(), view.size());
  return vector;
}

std::vector<int> deviceCopyOf(const MirroredVector<int>& vector) {
  const auto view = vector.deviceRead();
  mirrored::DeviceBuffer<int> buffer(view.size());
  buffer.copyFromDevice(view.data(), view.size());
  std::vector<int> values(view.size());
  buffer.copyToHost(values);
  return values;
}

void useHead() {
  std::vector<int> expected = scrambledValues();
  const std::span<int> head = std::span(expected).first(kHead);
  MirroredVector<int> values = onlyOnDevice(expected);
  values.context().resetStats();

  samples::report("sum of a slice", sumOfOddInHead(values, kHead) == sumOfOdd(head),
                  {.toHost = head.size_bytes()});

  sortHead(values, kHead);
  std::ranges::sort(head);
  samples::report("sort a slice, then read the device's copy", deviceCopyOf(values) == expected,
                  {.toDevice = head.size_bytes(), .toHost = kLength * sizeof(int)});
}

}  // namespace

int main() { return samples::runChecked(samples::Needs::anyDevice, useHead); }
