#include "gpu.cuh"
#include "rows.hpp"

namespace bench {
namespace {

using Buffer = mirrored::DeviceBuffer<float>;

void copyAndWait(void* to, const void* from, std::size_t bytes, cudaMemcpyKind kind) {
  finish(cudaMemcpyAsync(to, from, bytes, kind));
}

void compareWithHost(const std::string& what, int rounds, std::span<float> host, Buffer& ours,
                     const Raw<float>& theirs) {
  const std::vector<float> expected = theirs.download();
  std::ranges::copy(expected, host.begin());
  ours.zeroMemory();
  const auto upload = [&] {
    copyAndWait(theirs.begin(), host.data(), theirs.bytes(), cudaMemcpyHostToDevice);
  };
  const auto download = [&] {
    copyAndWait(host.data(), theirs.begin(), theirs.bytes(), cudaMemcpyDeviceToHost);
  };
  compare({"buffer upload, " + what, rounds}, {{"mirrored", [&] { ours.copyFromHost(host); }},
                                               {"cudaMemcpyAsync", upload, atMost(1.05)}});
  compare({"buffer download, " + what, rounds}, {{"mirrored", [&] { ours.copyToHost(host); }},
                                                 {"cudaMemcpyAsync", download, atMost(1.05)}});
  std::ranges::fill(host, 0.F);
  ours.copyToHost(host);
  require(std::ranges::equal(host, expected), "buffer round trip");
}

void compareCopies(const std::string& size, std::size_t count, int rounds) {
  const Raw<float> theirs(randomFloats(count, 11));
  Buffer ours(count, gpu());
  const Pinned pinned(count);
  std::vector<float> pageable(count);
  compareWithHost("pinned, " + size, rounds, {pinned.data(), count}, ours, theirs);
  compareWithHost("pageable, " + size, rounds, pageable, ours, theirs);

  Buffer ourCopy(count, gpu());
  const Raw<float> theirCopy(count);
  const auto runOurs = [&] {
    ourCopy.copyFromDevice(ours);
    check(cudaStreamSynchronize(nullptr));
  };
  const auto runPlain = [&] {
    copyAndWait(theirCopy.begin(), theirs.begin(), theirs.bytes(), cudaMemcpyDeviceToDevice);
  };
  compare({"buffer to buffer, " + size, rounds},
          {{"mirrored", runOurs}, {"cudaMemcpyAsync", runPlain, atMost(1.05)}});
  ourCopy.copyToHost(pageable);
  require(pageable == theirCopy.download(), "buffer to buffer");
}

}  // namespace

void bufferCopies() {
  compareCopies("256 MiB", kLarge / 4, 11);
  compareCopies("4 KiB", 1024, 1001);
}

}  // namespace bench
