// The fast paths of host writes and of large transfers.

#include "support.hpp"

namespace {

constexpr std::size_t kBlock = kBlockBytes / sizeof(int);
/// Enough for each of four devices to work in chunks while it is being uploaded.
constexpr std::size_t kHuge = (std::size_t{17} << 20) + 11;

std::int64_t hostSum(const Ints& v) { return std::accumulate(v.begin(), v.end(), std::int64_t{}); }

}  // namespace

BOOST_FIXTURE_TEST_SUITE(transfers, Fresh)

BOOST_AUTO_TEST_CASE(elementWritesUploadTheirBlocksOnceWhateverCameBetween) {
  Ints v(100 * kBlock);
  v.distribute(Distribution::single(0));
  for (int round = 1; round <= 3; ++round) {
    v[5] += 1;
    BOOST_CHECK_EQUAL(hostSum(Ints(v)), 3 * round - 2);
    v[6] += 1;
    static_cast<void>(v.hostRead());
    v[50 * kBlock] += 1;
    if (round == 3) static_cast<void>(v.data());
    BOOST_CHECK_EQUAL(deviceSum(v), 3 * round);
    CHECK_TRAFFIC(.up = 2 * kBlockBytes);
  }
}

BOOST_AUTO_TEST_CASE(aWrittenBlockThatASliceCutsReachesTheDeviceInTwoParts) {
  Ints v(4 * kBlock, 1);
  BOOST_CHECK_EQUAL(deviceSum(v), 4 * kBlock);
  takeTraffic();
  v[10] = v[kBlock - 10] = 2;
  BOOST_CHECK_EQUAL(deviceSum(v.slice(0, 100)), 101);
  CHECK_TRAFFIC(.up = 400);
  BOOST_CHECK_EQUAL(deviceSum(v), 4 * kBlock + 2);
  CHECK_TRAFFIC(.up = kBlockBytes - 400);
}

BOOST_AUTO_TEST_CASE(settingABlockOfOneElementIsNotLost) {
  Ints v(kBlock + 1);
  deviceFill(v, 1);
  v.set(kBlock, 5);
  BOOST_CHECK_EQUAL(deviceSum(v), kBlock + 5);
}

BOOST_AUTO_TEST_CASE(aPushAfterAPopIsUploaded) {
  Ints v;
  for (std::size_t i = 0; i < 3 * kBlock + 1; ++i) v.push_back(1);
  BOOST_CHECK_EQUAL(deviceSum(v), 3 * kBlock + 1);
  v[0] = 1;  // allows writes to all the blocks
  v.pop_back();
  v.push_back(7);
  BOOST_CHECK_EQUAL(deviceSum(v), 3 * kBlock + 7);
  v.back() = 8;
  v.pop_back();
  BOOST_CHECK_EQUAL(deviceSum(v), 3 * kBlock);
  v.push_back(9);
  BOOST_CHECK_EQUAL(deviceSum(v), 3 * kBlock + 9);
}

BOOST_AUTO_TEST_CASE(aWriteWaitsForTheUploadOfItsBlockThoughANeighbourWasFree) {
  Ints v(100 * kBlock, 1);
  Ints copy(50 * kBlock);
  deviceCopy(copy, v.slice(0, 50 * kBlock));
  v[60 * kBlock] = 2;
  v[0] = 2;
  BOOST_CHECK_EQUAL(deviceSum(copy), 50 * kBlock);
}

BOOST_AUTO_TEST_CASE(aWriteBesideAViewDoesNotOpenTheWayIntoIt) {
  Ints v(100 * kBlock, 1);
  const auto view = v.slice(50 * kBlock + 1, 1).hostRead();
  v[0] = v[50 * kBlock] = v[99 * kBlock] = 2;
  BOOST_CHECK_THROW(v[50 * kBlock + 1] = 2, AccessConflict);
}

BOOST_AUTO_TEST_CASE(aLargeUploadOverlapsItsKernelsAndMovesEachByteOnce) {
  Ints v(counting(kHuge));
  const std::size_t sum = kHuge * (kHuge - 1) / 2;
  deviceAdd(v, 1);
  BOOST_CHECK(!copies() || context.stats().toDevice.copies > static_cast<unsigned>(devices));
  v.copyDeviceToHost();
  CHECK_TRAFFIC(.up = kHuge * sizeof(int), .down = kHuge * sizeof(int));
  BOOST_CHECK_EQUAL(hostSum(v), sum + kHuge);

  for (std::size_t i = 0; i < kHuge; i += kBlock) v[i] -= 1;
  BOOST_CHECK_EQUAL(deviceSum(v), sum + kHuge - (kHuge / kBlock + 1));
  CHECK_TRAFFIC(.up = kHuge * sizeof(int));
}

BOOST_AUTO_TEST_CASE(scatteredDeviceWritesComeBackExactly) {
  MirroredVector<int> v(kLarge, 1);
  for (std::size_t k = 1; k <= 300; ++k) deviceAdd(v.slice(k * 997, k), 1);
  takeTraffic();
  v.copyDeviceToHost();
  CHECK_TRAFFIC(.down = 300 * 301 / 2 * sizeof(int));
  std::vector<int> expected(kLarge, 1);
  for (std::size_t k = 1; k <= 300; ++k) std::fill_n(&expected[k * 997], k, 2);
  CHECK_SAME(std::as_const(v), expected);
}

BOOST_AUTO_TEST_CASE(veryManyLoneReadsBringTheRestInLargePieces) {
  constexpr std::size_t kBlocks = 8000;
  Ints v(kBlocks * kBlock);
  deviceFill(v, 1);
  int sum = 0;
  for (std::size_t k = 0; k < 1000; ++k) sum += v[2 * k * kBlock];
  CHECK_TRAFFIC(.down = 1000 * kBlockBytes);
  for (std::size_t k = 1000; k < kBlocks / 2; ++k) sum += v[2 * k * kBlock];
  BOOST_CHECK_EQUAL(sum, kBlocks / 2);
  BOOST_CHECK(v.hostValid());
  CHECK_TRAFFIC(.down = (kBlocks - 1000) * kBlockBytes);
}

BOOST_AUTO_TEST_SUITE_END()
