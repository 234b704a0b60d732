#include <mirrored/mirrored.hpp>
#include <random>

#include "support.hpp"

namespace {

using Floats = MirroredVector<float>;

std::vector<float> randomFloats(std::size_t count) {
  std::mt19937 random(count);
  std::uniform_real_distribution<float> value(-1, 1);
  std::vector<float> values(count);
  for (float& x : values) x = value(random);
  return values;
}

/// The documented order, written as plainly as it can be.
float treeSum(std::span<const float> values) {
  if (values.size() == 1) return values[0];
  const std::size_t left = std::bit_floor(values.size() - 1);
  return treeSum(values.first(left)) + treeSum(values.subspan(left));
}

/// A sum, a dot product, both scans, and a grid's row and column sums.
std::vector<float> results(const Context& context, const Distribution& distribution,
                           const std::vector<float>& values) {
  Floats x(values, context);
  Floats y(values.rbegin(), values.rend(), context);
  x.distribute(distribution);
  y.distribute(distribution);
  std::vector<float> all{mirrored::reduce(x),
                         mirrored::mapReduce(0.F, mirrored::Plus{}, std::multiplies<>{}, x, y)};
  const auto keep = [&](const Slice<const float>& part) {
    all.insert(all.end(), part.begin(), part.end());
  };
  const mirrored::GridSlice<float> grid(x.slice(0, x.size() / 97 * 97), {x.size() / 97, 97});
  mirrored::reduceRows(y.slice(0, grid.extent(0)), grid, 0.F);
  mirrored::reduceColumns(y.slice(grid.extent(0), 97), grid, 0.F);
  keep(y);
  mirrored::inclusiveScan(y, x, mirrored::Plus{});
  keep(y);
  mirrored::exclusiveScan(y, x, 0.25F, mirrored::Plus{});
  keep(y);
  return all;
}

}  // namespace

BOOST_FIXTURE_TEST_SUITE(reproducible, Fresh)

BOOST_AUTO_TEST_CASE(aSumFollowsTheDocumentedTree) {
  for (const std::size_t size : {7U, 1000U, 4099U, 300'007U, 3'000'001U}) {
    const std::vector<float> values = randomFloats(size);
    const Floats v(values);
    BOOST_CHECK_EQUAL(mirrored::reduce(v), treeSum(values));
    BOOST_CHECK_EQUAL(mirrored::reduce(v.slice(3, size - 3)),
                      treeSum(std::span(values).subspan(3)));
  }
}

BOOST_AUTO_TEST_CASE(anySplitGivesTheSameBits) {
  const std::vector<float> values = randomFloats(600'001);
  const std::vector<float> expected = results(Context("cpu"), Distribution::blocks(), values);
  std::mt19937 random(5);
  for (const int count : {1, 2, 3, 4, 7}) {
    BOOST_TEST_INFO_SCOPE(count << " devices");
    const Context several(specOf(count));
    std::vector<double> weights(static_cast<std::size_t>(count), 1);
    for (std::size_t k = 1; k < weights.size(); ++k) weights[k] = static_cast<double>(random() % 9);
    CHECK_SAME(results(several, Distribution::blocks(), values), expected);
    CHECK_SAME(results(several, Distribution::weighted(weights), values), expected);
    several.setMemoryLimit(100'000);
    CHECK_SAME(results(several, Distribution::blocks(), values), expected);
  }
}

BOOST_AUTO_TEST_CASE(everyRunGivesTheSameBits) {
  constexpr std::size_t kCount = std::size_t{1} << 22;
  Floats v(kCount);
  mirrored::map(
      v, [] MIRRORED_FN(std::size_t i) { return 1 / static_cast<float>(i + 1); },
      mirrored::indices(kCount));
  Floats first(kCount);
  Floats again(kCount);
  mirrored::inclusiveScan(first, v, mirrored::Plus{});
  const float sum = mirrored::reduce(v);
  BOOST_CHECK_LT(std::abs(sum - 15.826454), 1e-5);
  for (int run = 0; run < 10; ++run) {
    mirrored::inclusiveScan(again, v, mirrored::Plus{});
    BOOST_CHECK(again == first);
    BOOST_CHECK_EQUAL(mirrored::reduce(v), sum);
  }
}

BOOST_AUTO_TEST_SUITE_END()
