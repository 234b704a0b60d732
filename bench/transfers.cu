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
  const auto change = [](float* values) {
    for (std::size_t i = 0; i < kLarge; i += 1024) values[i] *= 0.5F;
  };
  compare({"3. map of a host-changed 1 GiB, then `copyDeviceToHost`", 11},
          {{"mirrored",
            [&] { addOne(ours), ours.copyDeviceToHost(); },
            {},
            [&] { change(ours.hostReadWrite().data()); }},
           {"whole-array", [&] { whole.upload(), addOne(whole.device), whole.download(); },
            fasterBy(1.15), [&] { change(whole.host); }}});
  require(std::equal(ours.cbegin(), ours.cend(), whole.host), "values after a round trip");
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
