// The code that the manual shows, and what it says of it.

#include <cmath>
#include <mirrored/mirrored.hpp>

#include "support.hpp"

BOOST_FIXTURE_TEST_SUITE(manual, Fresh)

BOOST_AUTO_TEST_CASE(theFirstExampleMovesWhatItSays) {
  // [first]
  mirrored::MirroredVector<float> x(1'000'000, 1.F);
  mirrored::MirroredVector<float> y(x.size());
  const auto twice = [] MIRRORED_FN(float a) { return 2 * a; };

  mirrored::map(y, twice, x);               // uploads x; y is only written
  x[7] = 3;                                 // on the host, as in a std::vector
  mirrored::map(y, twice, x);               // uploads 4 KiB
  const float total = mirrored::reduce(y);  // uploads nothing
  const float six = y[7];                   // downloads 4 KiB
  // [first]
  BOOST_CHECK_EQUAL(total, 2'000'004);
  BOOST_CHECK_EQUAL(six, 6);
  CHECK_TRAFFIC(.up = 4'000'000 + kBlockBytes, .down = kBlockBytes);
}

BOOST_AUTO_TEST_CASE(skeletonsTakeIndicesTablesAndWindows) {
  // [skeletons]
  using mirrored::Coordinates, mirrored::Span, mirrored::Window;
  mirrored::MirroredGrid<int> image({480, 640});
  mirrored::MirroredGrid<int> edges(image.extents());
  const mirrored::MirroredVector<int> shades{0, 100};

  const auto stripes = [] MIRRORED_FN(Coordinates<2> at, Span<const int> table) {
    return table[at[1] / 64 % table.size()];
  };
  mirrored::map(image, stripes, mirrored::indices(image), mirrored::whole(shades));

  const auto slope = [] MIRRORED_FN(Window<int> w) { return std::abs(w(0, 1) - w(0, 0)); };
  mirrored::stencil(edges, slope, image, 1, mirrored::Edge::clamp());

  const auto isEdge = [] MIRRORED_FN(int step) { return step > 50 ? 1 : 0; };
  const int count = mirrored::mapReduce(0, mirrored::Plus{}, isEdge, edges);
  // [skeletons]
  BOOST_CHECK_EQUAL(count, 480 * 9);
}

BOOST_AUTO_TEST_CASE(aVectorIsUsedAsAStandardOne) {
  // [vector]
  mirrored::MirroredVector<int> v(100'000, 1);
  mirrored::map(v, std::negate<>{}, v);  // now only a device has the values
  v.push_back(5);                        // downloads nothing
  v[10] += 3;                            // downloads one block, and marks it changed
  const auto sum = mirrored::reduce(v);  // uploads that block and the new element
  // [vector]
  BOOST_CHECK_EQUAL(sum, -99'992);
  const Traffic moved = takeTraffic();
  BOOST_CHECK_EQUAL(moved.down, copies() ? kBlockBytes : 0);
  BOOST_CHECK_EQUAL(moved.up, copies() ? 400'004 + kBlockBytes : 0);
}

BOOST_AUTO_TEST_CASE(aContextSharesTheWork) {
  // [context]
  const mirrored::Context three("emulated:3");  // or "cuda:all"
  mirrored::MirroredVector<float> v(3'000'000, 1.F, three);
  mirrored::map(v, std::negate<>{}, v);                       // each device is sent its third
  const std::size_t uploaded = three.stats().toDevice.bytes;  // 12'000'000
  // [context]
  BOOST_CHECK_EQUAL(uploaded, 12'000'000);
  BOOST_CHECK_EQUAL(three.allocatedBytes(2), 4'000'000);
}

BOOST_AUTO_TEST_CASE(aWrongCallThrowsAndChangesNothing) {
  std::string message;
  // [error]
  mirrored::MirroredVector<int> out(3, 7), in(4);
  try {
    mirrored::map(out, std::negate<>{}, in);
  } catch (const std::invalid_argument& error) {
    message = error.what();  // mirrored: map: operands of unequal sizes, 3 and 4
  }
  // [error]
  BOOST_CHECK_EQUAL(message, "mirrored: map: operands of unequal sizes, 3 and 4");
  CHECK_VALUES(out, 7, 7, 7);
}

BOOST_AUTO_TEST_CASE(standardAlgorithmsBecomeSkeletons) {
  const std::vector<int> old{1, 2, 3};
  // [migrate]
  mirrored::MirroredVector<int> v(old);  // from a std::vector
  mirrored::map(v, std::negate<>{}, v);  // was std::transform(v.begin(), v.end(), v.begin(), ...)
  const auto sum = mirrored::reduce(v);  // was std::reduce(v.begin(), v.end())
  // [migrate]
  BOOST_CHECK_EQUAL(sum, -6);
}

BOOST_AUTO_TEST_CASE(whatToWriteInPlaceOfTheProxy) {
  mirrored::MirroredVector<float> v{1e20F, 2, 3};
  // [proxy]
  v[1] += v[2];                                // marks one block
  const float best = std::max(9.F, v.get(1));  // a template needs the number itself
  // [proxy]
  BOOST_CHECK_EQUAL(best, 9);
  BOOST_CHECK_GT(std::pow(v.get(0), 2), 1e39);
  BOOST_CHECK(std::isfinite(std::pow(v.get(0), 2)));
  const auto [low, high] = std::minmax({v.get(2), v.get(1)});
  BOOST_CHECK(low == 3 && high == 5);
  BOOST_CHECK_EQUAL(std::clamp(v.get(1), 0.F, 1.F), 1);
  swap(v[1], v[2]);
  BOOST_CHECK_EQUAL(erase(v, 1e20F), 1);
  CHECK_SAME(v, (std::vector{3.F, 5.F}));
}

BOOST_AUTO_TEST_CASE(aNarrowInitServesAWideOutput) {
  // [accumulator]
  const mirrored::MirroredVector<int> counts(4, 1'000'000'000);
  mirrored::MirroredVector<std::int64_t> offsets(4);
  mirrored::exclusiveScan(offsets, counts, 0);  // adds in 64 bits: offsets[3] is 3'000'000'000
  // [accumulator]
  BOOST_CHECK_EQUAL(offsets.get(3), 3'000'000'000);
}

BOOST_AUTO_TEST_CASE(aSpanWritesBackAtItsEnd) {
  // [span]
  std::vector<int> values{1, 2, 3};
  {
    mirrored::MirroredSpan span(values);
    mirrored::map(span, std::negate<>{}, span);
  }  // downloads what the devices changed
  // [span]
  CHECK_VALUES(values, -1, -2, -3);
}

BOOST_AUTO_TEST_CASE(anEmulatorFailsTheThirdCopy) {
  // [emulator]
  const mirrored::Context context("emulated:2");
  const mirrored::Emulator emulator(context);
  emulator.failOnce(mirrored::Fault::copy, 3);  // the third copy from now throws DeviceError
  // [emulator]
  Ints(10, 1, context).copyHostToDevice();
  Ints(10, 2, context).copyHostToDevice();
  BOOST_CHECK_THROW(Ints(10, 3, context).copyHostToDevice(), mirrored::DeviceError);
}

BOOST_AUTO_TEST_SUITE_END()
