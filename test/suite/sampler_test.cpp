#include <mirrored/mirrored.hpp>

#include "textures.hpp"

namespace {

using Samples = std::vector<float>;
using FloatSampler = mirrored::Sampler<float>;

/// Samples a 1D texture inside a skeleton.
template <class T>
Samples sampled(const mirrored::Sampler<T>& sampler, const Samples& positions) {
  MirroredVector<float> values(positions);
  mirrored::map(values, sampler, values);
  return {values.cbegin(), values.cend()};
}

template <class T>
void checkClose(const mirrored::Sampler<T>& sampler, const Samples& positions,
                const Samples& expected) {
  const Samples values = sampled(sampler, positions);
  const float tolerance = std::integral<T> ? 0.51F : 0;
  for (std::size_t k = 0; k < values.size(); ++k) {
    BOOST_CHECK_MESSAGE(std::abs(values[k] - expected[k]) <= tolerance,
                        "at " << positions[k] << ": " << values[k] << ", not " << expected[k]);
  }
}

struct Cycle {
  FloatSampler sample;

  MIRRORED_FN float operator()(std::size_t i) const { return sample(static_cast<float>(i % 4)); }
  MIRRORED_FN float operator()(mirrored::Window<float> w) const { return sample(w[1]); }
};

struct Both {
  FloatSampler first, second;

  MIRRORED_FN float operator()(float x) const { return first(x) + second(x); }
};

struct AtCentre {
  FloatSampler sample;

  MIRRORED_FN float operator()(mirrored::Coordinates<2> at) const {
    return sample(static_cast<float>(at[0]) + 0.5F, static_cast<float>(at[1]) + 0.5F);
  }
};

struct LookUpTexel {
  const int* table;

  MIRRORED_FN int operator()(std::size_t i) const { return table[i]; }
};

float sampleOnce(const FloatSampler& sample, float y, float x) {
  return mirrored::mapReduce(
      0.F, mirrored::Plus{}, [=] MIRRORED_FN(std::size_t) { return sample(y, x); },
      mirrored::indices(1));
}

using Numbers = std::tuple<float, std::uint8_t, std::int8_t, std::uint16_t, std::int16_t>;

}  // namespace

BOOST_FIXTURE_TEST_SUITE(samplers, Fresh)

BOOST_AUTO_TEST_CASE(texelCentresAreAtAHalf) {
  const TextureArray texture(tensAndUnits());
  BOOST_CHECK_EQUAL(sampleOnce(texture.sampler(), 2.5F, 6.5F), 26);
  BOOST_CHECK_EQUAL(sampleOnce(texture.sampler(Filter::linear), 2.5F, 6.5F), 26);
  BOOST_CHECK_EQUAL(sampleOnce(texture.sampler(Filter::linear), 1, 2.25F), 6.75F);
}

BOOST_AUTO_TEST_CASE_TEMPLATE(eachAddressModeReadsWhatItSays, T, Numbers) {
  const TextureArray texture(MirroredVector<T>{10, 20, 30, 40});
  const Samples texels{-1.5F, 0, 1, 3.75F, 4.5F, 6.5F};
  Samples normalized = texels;
  for (float& at : normalized) at /= 4;
  const auto check = [&](Filter filter, Address address, const Samples& expected) {
    checkClose(texture.sampler(filter, address, Scale::normalized), normalized, expected);
    if (address == Address::wrap || address == Address::mirror) return;
    checkClose(texture.sampler(filter, address), texels, expected);
  };
  check(Filter::nearest, Address::clamp, {10, 10, 20, 40, 40, 40});
  check(Filter::nearest, Address::border, {0, 10, 20, 40, 0, 0});
  check(Filter::nearest, Address::wrap, {30, 10, 20, 40, 10, 30});
  check(Filter::nearest, Address::mirror, {20, 10, 20, 40, 40, 20});
  check(Filter::linear, Address::clamp, {10, 10, 15, 40, 40, 40});
  check(Filter::linear, Address::border, {0, 5, 15, 30, 0, 0});
  check(Filter::linear, Address::wrap, {30, 25, 15, 32.5F, 10, 30});
  check(Filter::linear, Address::mirror, {20, 10, 15, 40, 40, 20});
}

BOOST_AUTO_TEST_CASE(integersKeepTheirExtremes) {
  const TextureArray texture(MirroredVector<std::int8_t>{-128, 127});
  CHECK_SAME(sampled(texture.sampler(), {0.5F, 1.5F}), (Samples{-128, 127}));
  checkClose(texture.sampler(Filter::linear), {0.5F, 1.5F}, {-127, 127});
}

BOOST_AUTO_TEST_CASE(wildCoordinatesStayInTheTexture) {
  constexpr float kInfinity = std::numeric_limits<float>::infinity();
  const TextureArray texture(MirroredVector<float>{10, 20, 30, 40});
  const Samples wild{-kInfinity, -1e30F, 1e30F, kInfinity, std::nanf("")};
  CHECK_SAME(sampled(texture.sampler(), wild), (Samples{10, 10, 40, 40, 10}));
  for (const Address address : {Address::wrap, Address::mirror}) {
    for (const float value :
         sampled(texture.sampler(Filter::linear, address, Scale::normalized), wild)) {
      BOOST_CHECK(value >= 10 && value <= 40);
    }
  }
}

BOOST_AUTO_TEST_CASE(theWrongNumberOfCoordinatesGivesNaN) {
  const TextureArray texture(tensAndUnits());
  BOOST_CHECK(std::isnan(sampled(texture.sampler(), {1}).front()));
}

BOOST_AUTO_TEST_CASE(workRunsOnTheTexturesDeviceWhateverTheDistribution) {
  const TextureArray texture(MirroredVector<float>{1, 2, 3, 0}, devices - 1);
  const Cycle cycle{texture.sampler()};
  for (const Distribution& distribution : {uneven(), Distribution::replicated()}) {
    MirroredVector<float> out(kShared + 1);
    MirroredVector<float> next(out.size());
    out.distribute(distribution);
    mirrored::map(out, cycle, mirrored::indices(out.size()));
    mirrored::stencil(next, cycle, out, 1, mirrored::Edge::wrap());
    BOOST_CHECK_EQUAL(mirrored::mapReduce(0.0, mirrored::Plus{}, cycle.sample, next),
                      (kShared + 1) / 4 * 6);
    for (int device = 0; device < devices - 1; ++device) {
      BOOST_CHECK_EQUAL(context.allocatedBytes(device), 0);
    }
    BOOST_CHECK_EQUAL(next[0], 3);
  }
}

BOOST_AUTO_TEST_CASE(aLargeImageOfOddSizeIsSampledEverywhere) {
  MirroredGrid<float> image({771, 1001});
  TextureArray<float> texture({.width = 1001, .height = 771});
  texture.assign(counting<float>(image.size()));
  mirrored::map(image, AtCentre{texture.sampler()}, mirrored::indices(image));
  CHECK_SAME(image, counting<float>(image.size()));
}

BOOST_AUTO_TEST_CASE(aReductionWithNoContainerUsesTheTexturesContext) {
  const TextureArray texture(MirroredVector<float>({1, 2, 3, 4}, Context(specOf(2))), 1);
  BOOST_CHECK_EQUAL(mirrored::mapReduce(0.F, mirrored::Plus{}, Cycle{texture.sampler()},
                                        mirrored::indices(400'000)),
                    1'000'000);
}

BOOST_AUTO_TEST_CASE(aSamplerThatCannotWorkIsRefused) {
  const Context other(specOf(2));
  MirroredVector<float> v({1, 2}, other);
  auto first = std::make_unique<TextureArray<float>>(v, 0);
  const TextureArray second(v, 1);
  const FloatSampler sample = first->sampler();
  BOOST_CHECK_EXCEPTION(mirrored::map(v, Both{sample, second.sampler()}, v), std::invalid_argument,
                        says("different devices"));
  BOOST_CHECK_EXCEPTION(sampled(sample, {0}), std::invalid_argument, says("different contexts"));
  first.reset();
  BOOST_CHECK_EXCEPTION(mirrored::map(v, sample, v), std::invalid_argument, says("destroyed"));
  CHECK_SAME(v, (Samples{1, 2}));
}

BOOST_AUTO_TEST_CASE(assigningAndDestroyingWaitForQueuedSkeletons) {
  std::vector<MirroredVector<float>> results(20, MirroredVector<float>(kLarge));
  {
    TextureArray<float> texture({.width = 4});
    MirroredVector<float> source(4);
    for (std::size_t k = 0; k < results.size(); ++k) {
      source.assign(4, static_cast<float>(k));
      if (k % 2 == 1) source.copyHostToDevice();
      texture.assign(source);
      mirrored::map(results[k], Cycle{texture.sampler()}, mirrored::indices(kLarge));
    }
  }
  for (std::size_t k = 0; k < results.size(); ++k) {
    BOOST_CHECK_EQUAL(mirrored::reduce(results[k], 0.0), k * kLarge);
  }
}

BOOST_AUTO_TEST_CASE(aBufferThatASkeletonCapturedIsOrderedWithIt) {
  Ints first(1000);
  Ints second(1000);
  {
    DeviceBuffer<int> table(std::vector(1000, 1));
    mirrored::map(first, LookUpTexel{table.data()}, mirrored::indices(1000));
    table.zeroMemory();
    table.copyFromHost(std::vector(10, 5), Offset(0));
    mirrored::map(second, LookUpTexel{table.data()}, mirrored::indices(1000));
  }
  BOOST_CHECK_EQUAL(deviceSum(first), 1000);
  BOOST_CHECK_EQUAL(deviceSum(second), 50);
}

BOOST_AUTO_TEST_CASE(spansAreOperandsOfEverySkeleton) {
  const std::vector<int> in = counting(5);
  std::vector<int> out(5);
  {
    const mirrored::MirroredSpan source(in);
    mirrored::MirroredSpan target(out);
    target.distribute(uneven());
    mirrored::map(target, mirrored::Plus{}, source, source);
    mirrored::inclusiveScan(target, target, mirrored::Plus{});
    mirrored::reduceInto(target.slice(0, 1), source, 0, mirrored::Plus{});
  }
  CHECK_VALUES(out, 10, 2, 6, 12, 20);
}

BOOST_AUTO_TEST_SUITE_END()
