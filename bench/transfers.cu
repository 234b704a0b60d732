#include <numeric>

#include "rows.hpp"
#include "whole_array.cuh"

namespace bench {
namespace {

void addOne(Floats& values) { mirrored::map(values, AddOne{}, values); }

void addOneAndWait(Floats& values) {
  addOne(values);
  gpu().synchronize();
}

__global__ void bareAddOne(float4* values) {
  float4& a = values[blockIdx.x * blockDim.x + threadIdx.x];
  a = {a.x + 1, a.y + 1, a.z + 1, a.w + 1};
}

// Chunks take turns on three streams, so that both directions of the link are busy.
void roundTripByHand(WholeArray& array) {
  constexpr std::size_t kChunk = std::size_t{4} << 20;
  constexpr std::size_t kBytes = kChunk * sizeof(float);
  const auto view = array.device.deviceWrite();
  const OwnStream streams[3];
  for (std::size_t first = 0; first < kLarge; first += kChunk) {
    const cudaStream_t stream = streams[first / kChunk % 3].handle;
    float* const chunk = view.data() + first;
    check(cudaMemcpyAsync(chunk, array.host + first, kBytes, cudaMemcpyHostToDevice, stream));
    bareAddOne<<<kChunk / 4 / kThreads, kThreads, 0, stream>>>(reinterpret_cast<float4*>(chunk));
    check(cudaMemcpyAsync(array.host + first, chunk, kBytes, cudaMemcpyDeviceToHost, stream));
  }
  check(cudaDeviceSynchronize());
}

}  // namespace

void scatteredWritesThenSum() {
  Twins twins(1);
  twins.compareScatteredWrites({"1. 1,000 random `v[i] = x`, then a sum, 1 GiB", 21}, fasterBy(30),
                               1000);
  requireClose(mirrored::reduce(twins.ours),
               std::accumulate(twins.whole.host, twins.whole.host + kLarge, 0.0),
               "sum against the host's");
}

void mapThenReadOne() {
  Floats ours = randomFloats(kLarge, 2);
  Floats alone = ours;
  WholeArray whole(ours);
  std::size_t reads = 0;
  std::size_t index = 0;
  float one = 0;
  const auto runOurs = [&] {
    addOne(ours);
    index = RandomBits{9}(reads++) % kLarge;
    one = ours[index];
  };
  compare({"2. map in place, then read one `v[i]`, 1 GiB", 21},
          {{"mirrored", runOurs},
           {"the map alone", [&] { addOneAndWait(alone); }, atMost(1.1)},
           {"whole-array", [&] { addOne(whole.device), whole.download(); }}});
  require(one == whole.host[index], "element after a map");
  requireClose(one, RandomFloat{2}(index) + static_cast<double>(reads),
               "element against the host's");
}

void roundTrip() {
  Twins twins(3);
  Floats& ours = twins.ours;
  WholeArray& whole = twins.whole;
  WholeArray byHand(ours);
  const auto change = [](float* values) {
    for (std::size_t i = 0; i < kLarge; i += 1024) values[i] *= 0.5F;
  };
  compare({"3. map of a host-changed 1 GiB, then `copyDeviceToHost`", 11},
          {{"mirrored",
            [&] { addOne(ours), ours.copyDeviceToHost(); },
            {},
            [&] { change(ours.hostReadWrite().data()); }},
           {"whole-array", [&] { whole.upload(), addOne(whole.device), whole.download(); },
            fasterBy(1.15), [&] { change(whole.host); }},
           {"by hand, in 16 MiB chunks",
            [&] { roundTripByHand(byHand); },
            {},
            [&] { change(byHand.host); }}});
  require(std::equal(ours.cbegin(), ours.cend(), whole.host), "values after a round trip");
  require(agree(ours, byHand.host), "values after a round trip by hand");
}

void readAfterDevice() {
  Floats ours = randomFloats(kLarge, 11);
  Floats copied = ours;
  float ourSum = 0;
  float plainSum = 0;
  const auto runPlain = [&] {
    copied.copyDeviceToHost();
    plainSum = sumByIndex(std::span(std::as_const(copied).data(), kLarge));
  };
  compare(
      {"11. read all of a device-changed 1 GiB by `v[i]`", 3},
      {{"mirrored", [&] { ourSum = sumByIndex(ours); }, {}, [&] { addOneAndWait(ours); }},
       {"`copyDeviceToHost` and a loop", runPlain, atMost(1.5), [&] { addOneAndWait(copied); }}});
  require(ourSum == plainSum && std::as_const(ours) == copied, "values read through v[i]");
}

}  // namespace bench
