#include <mirrored/skeletons/scan.hpp>

#include "affine.hpp"
#include "support.hpp"

using mirrored::exclusiveScan;
using mirrored::inclusiveScan;

namespace {

using Wide = std::array<int, 21>;

struct AddWide {
  MIRRORED_FN Wide operator()(Wide a, const Wide& b) const {
    for (std::size_t k = 0; k < a.size(); ++k) a[k] += b[k];
    return a;
  }
};

}  // namespace

BOOST_FIXTURE_TEST_SUITE(scans, Fresh)

BOOST_AUTO_TEST_CASE(composesFromTheLeft) {
  MirroredVector<Affine> v{{2, 1}, {3, 0}, {1, 5}};
  v.distribute(uneven());
  inclusiveScan(v, v, Compose{});
  CHECK_SAME(v, (std::vector<Affine>{{2, 1}, {6, 3}, {6, 8}}));
}

BOOST_AUTO_TEST_CASE(agreeWithASerialLoopInPlaceOrNot) {
  for (const std::size_t size : kAwkwardSizes) {
    BOOST_TEST_INFO_SCOPE("size " << size);
    const std::vector<Affine> maps = randomMaps(size);
    std::vector<Affine> expected(size);
    for (const Distribution& distribution :
         {Distribution::blocks(), uneven(), Distribution::replicated()}) {
      MirroredVector<Affine> v(maps);
      MirroredVector<Affine> out(size);
      v.distribute(distribution);
      out.distribute(distribution);
      exclusiveScan(out, v, Affine{3, 5}, Compose{});
      std::exclusive_scan(maps.begin(), maps.end(), expected.begin(), Affine{3, 5}, Compose{});
      CHECK_SAME(out, expected);
      inclusiveScan(v.slice(1, size - 1), v.slice(1, size - 1), Compose{});
      expected[0] = maps[0];
      std::inclusive_scan(maps.begin() + 1, maps.end(), expected.begin() + 1, Compose{});
      CHECK_SAME(v, expected);
    }
  }
}

BOOST_AUTO_TEST_CASE(fillEveryCopyOfAReplicatedVector) {
  Ints v(1000);
  v.distribute(Distribution::replicated());
  deviceFill(v, 1);
  inclusiveScan(v, v, mirrored::Plus{});
  deviceAdd(v, -1);
  CHECK_TRAFFIC();
  CHECK_SAME(v, counting(1000));
}

BOOST_AUTO_TEST_CASE(accumulateInAWiderTypeAndStayOnTheDevices) {
  // More tiles than two levels of the GPU's look-back hold.
  constexpr std::size_t kCount = 9'000'001;
  const MirroredVector<std::uint8_t> ones(kCount, 1);
  Ints out(kCount, 7);
  exclusiveScan(out, ones, 0, mirrored::Plus{});
  CHECK_TRAFFIC(.up = kCount);
  CHECK_SAME(out, counting(kCount));
}

BOOST_AUTO_TEST_CASE(aLargeAccumulatorWorks) {
  Wide ones;
  ones.fill(1);
  MirroredVector<Wide> v(40'000, ones);
  inclusiveScan(v, v, AddWide{});
  BOOST_CHECK(std::ranges::equal(
      v, counting(v.size()), [](const Wide& w, int i) { return w[0] == i + 1 && w[20] == i + 1; }));
}

BOOST_AUTO_TEST_CASE(emptyAndBadOperands) {
  MirroredVector<Affine> v{{2, 1}, {3, 0}, {1, 5}};
  inclusiveScan(v.slice(3, 0), MirroredVector<Affine>(), Compose{});
  BOOST_CHECK_THROW(inclusiveScan(v, v.slice(0, 2), Compose{}), std::invalid_argument);
  BOOST_CHECK_THROW(inclusiveScan(v.slice(1, 2), v.slice(0, 2), Compose{}), std::invalid_argument);
  BOOST_CHECK(v[2] == (Affine{1, 5}));
  CHECK_TRAFFIC();
}

BOOST_AUTO_TEST_SUITE_END()
