// Sorts with Thrust and drops repeats with CUB. Only the distinct keys come back to the host.

#include <thrust/sort.h>
#include <thrust/system/cuda/execution_policy.h>

#include <algorithm>
#include <cub/device/device_select.cuh>
#include <vector>

#include <mirrored/containers/device_buffer.hpp>
#include <mirrored/containers/vector.hpp>

#include "checks.hpp"
#include "cuda_calls.hpp"

namespace {

using mirrored::MirroredVector;
using samples::check;

// [sort]
void sortKeys(MirroredVector<int>& keys, cudaStream_t stream) {
  const auto view = keys.deviceReadWrite(0, stream);
  thrust::sort(thrust::cuda::par_nosync.on(stream), view.begin(), view.end());
}
// [sort]

// [unique]
MirroredVector<int> withoutRepeats(const MirroredVector<int>& keys, cudaStream_t stream) {
  MirroredVector<int> distinct(keys.size(), mirrored::uninitialized);
  MirroredVector<int> count(1);
  {
    const auto in = keys.deviceRead(0, stream);
    const auto out = distinct.deviceWrite(0, stream);
    const auto selected = count.deviceWrite(0, stream);
    std::size_t bytes = 0;
    const auto unique = [&](void* scratch) {
      check(cub::DeviceSelect::Unique(scratch, bytes, in.data(), out.data(), selected.data(),
                                      static_cast<int>(in.size()), stream));
    };
    unique(nullptr);  // only sets bytes
    mirrored::DeviceBuffer<std::byte> scratch(bytes);
    unique(scratch.data());
  }
  distinct.resize(count.get(0));
  return distinct;
}
// [unique]

std::vector<int> scrambledKeys() {
  std::vector<int> keys(200'000);
  for (std::size_t i = 0; i < keys.size(); ++i) keys[i] = static_cast<int>(i * i % 10'007) - 5'000;
  return keys;
}

std::vector<int> distinctOnHost(std::vector<int> keys) {
  std::sort(keys.begin(), keys.end());
  keys.erase(std::unique(keys.begin(), keys.end()), keys.end());
  return keys;
}

void findDistinctKeys() {
  samples::useDevice(0);
  const samples::Stream stream;
  MirroredVector<int> keys(scrambledKeys());
  sortKeys(keys, stream.get());
  const MirroredVector<int> distinct = withoutRepeats(keys, stream.get());

  const std::vector<int> expected = distinctOnHost(scrambledKeys());
  samples::report(
      "sort, then unique", std::ranges::equal(distinct.hostRead(), expected),
      {.toDevice = keys.size() * sizeof(int), .toHost = (expected.size() + 1) * sizeof(int)});
}

}  // namespace

int main() { return samples::runChecked(samples::Needs::gpu, findDistinctKeys); }
