// nvcc never compiles this file, so on a GPU it also tests sampling from the host.

#include <mirrored/containers/mirrored_span.hpp>
#include <mirrored/skeletons/map.hpp>

#include "textures.hpp"

namespace {

using Texels =
    std::tuple<float, std::uint8_t, std::int8_t, std::uint16_t, std::int16_t, std::array<float, 2>,
               std::array<float, 4>, std::array<std::uint8_t, 4>, std::array<std::int16_t, 2>>;

template <class Texture>
concept GivesASampler = requires { std::declval<Texture>().sampler(); };

void changeOnDevices(Slice<float> values) {
  static_cast<void>(values.deviceReadWrite(values.context().deviceCount() - 1));
}

}  // namespace

static_assert(GivesASampler<const TextureArray<float>&> && !GivesASampler<TextureArray<float>>);
static_assert(!std::is_copy_constructible_v<TextureArray<float>>);

BOOST_FIXTURE_TEST_SUITE(textures, Fresh)

BOOST_AUTO_TEST_CASE_TEMPLATE(everyFormatKeepsItsTexelsAtAnyWidth, T, Texels) {
  for (const std::size_t width : {1U, 7U, 129U, 1025U}) {
    for (const TextureExtents extents : {TextureExtents{width}, {width, 3}, {width, 3, 5}}) {
      TextureArray<T> texture(extents, context, devices - 1);
      const std::vector<T> texels = randomTexels<T>(texture.size());
      texture.assign(texels);
      CHECK_SAME(contentsOf(texture), texels);
      const std::size_t x = width / 2;
      if (texture.rank() == 1) BOOST_CHECK(texture(x) == texels[x]);
      if (texture.rank() == 2) BOOST_CHECK(texture(2, x) == texels[2 * width + x]);
      if (texture.rank() == 3) BOOST_CHECK(texture(4, 1, x) == texels[13 * width + x]);
    }
  }
}

BOOST_AUTO_TEST_CASE(aTextureDescribesItself) {
  const TextureArray<std::array<std::uint16_t, 4>> texture({.width = 7, .height = 3, .depth = 2});
  BOOST_CHECK(texture.extents() == (TextureExtents{7, 3, 2}));
  BOOST_CHECK(texture.width() == 7 && texture.height() == 3 && texture.depth() == 2);
  BOOST_CHECK(texture.rank() == 3 && texture.size() == 42 && texture.channels() == 4);
  BOOST_CHECK_EQUAL(texture.nativeHandle() != nullptr, context.isCuda());
  BOOST_CHECK_EQUAL(context.allocatedBytes(), 42 * 8);
}

BOOST_AUTO_TEST_CASE(aGridOnTheHostIsUploadedOnceAndOneTexelComesBack) {
  const TextureArray texture(tensAndUnits());
  BOOST_CHECK(texture.extents() == (TextureExtents{.width = 7, .height = 3}));
  BOOST_CHECK_EQUAL(texture(2, 6), 26);
  CHECK_TRAFFIC(.up = 84, .down = 4);
}

BOOST_AUTO_TEST_CASE(whatDevicesHoldDoesNotPassThroughTheHost) {
  MirroredGrid<float> grid = tensAndUnits();
  changeOnDevices(grid.flat());
  grid.set(0, 1, -1);
  takeTraffic();
  const TextureArray texture(grid);
  CHECK_TRAFFIC(.up = 4, .across = devices > 1 ? 80U : 0U);
  CHECK_SAME(contentsOf(texture), grid);
}

BOOST_AUTO_TEST_CASE(makingRoomSparesTheSourceIfItCan,
                     *boost::unit_test::precondition(withCopies)) {
  MirroredGrid<float> grid = tensAndUnits();
  MirroredGrid<float> newer = tensAndUnits();
  static_cast<void>(grid.deviceReadWrite());
  newer.copyHostToDevice();
  takeTraffic();
  context.setMemoryLimit(2 * std::size_t{84});
  TextureArray texture(grid);
  CHECK_TRAFFIC();

  context.setMemoryLimit(84);
  texture.assign(MirroredGrid<float>({3, 7}));
  BOOST_CHECK_EQUAL(texture(2, 6), 0);
}

BOOST_AUTO_TEST_CASE(vectorsSlicesSpansAndBuffersCanBeAssigned) {
  TextureArray<float> texture({.width = 2, .height = 2});
  texture.assign(MirroredVector<float>(4));
  CHECK_TRAFFIC();
  CHECK_SAME(contentsOf(texture), std::vector<float>(4));

  MirroredVector<float> v(counting<float>(9));
  changeOnDevices(v);
  texture.assign(v.slice(3, 4));
  CHECK_SAME(contentsOf(texture), (std::vector<float>{3, 4, 5, 6}));

  const float values[] = {4, 3, 2, 1};
  texture.assign(mirrored::MirroredSpan(values));
  BOOST_CHECK_EQUAL(texture(1, 0), 2);

  for (int device = 0; device < devices; ++device) {
    const DeviceBuffer<float> buffer(std::vector(4, static_cast<float>(device)), context, device);
    takeTraffic();
    texture.assign(buffer);
    CHECK_TRAFFIC(.across = device > 0 ? 16U : 0U);
    BOOST_CHECK_EQUAL(texture(1, 1), device);
  }
}

BOOST_AUTO_TEST_CASE(aWrongShapeThrowsAndChangesNothing) {
  TextureArray texture(tensAndUnits());
  std::vector<float> tooFew(20);
  BOOST_CHECK_EXCEPTION(texture.assign(MirroredGrid<float>({7, 3})), std::invalid_argument,
                        says("the grid is {width 3, height 7"));
  BOOST_CHECK_THROW(texture.assign(MirroredGrid<float, 3>({1, 3, 7})), std::invalid_argument);
  BOOST_CHECK_THROW(texture.assign(MirroredVector<float>(22)), std::invalid_argument);
  BOOST_CHECK_THROW(texture.assign(DeviceBuffer<float>(20)), std::invalid_argument);
  BOOST_CHECK_THROW(texture.assign(tooFew), std::invalid_argument);
  BOOST_CHECK_THROW(texture.copyToHost(tooFew), std::invalid_argument);
  BOOST_CHECK_EXCEPTION(texture.assign(MirroredVector<float>(21, Context("cpu"))),
                        std::invalid_argument, says("contexts"));
  BOOST_CHECK_EXCEPTION(texture(1), std::invalid_argument, says("rank 2"));
  BOOST_CHECK_THROW(texture(3, 0), std::out_of_range);
  BOOST_CHECK_THROW(texture(0, 7), std::out_of_range);
  CHECK_SAME(contentsOf(texture), tensAndUnits());
}

BOOST_AUTO_TEST_CASE(impossibleExtentsAreRefused) {
  using Floats = TextureArray<float>;
  BOOST_CHECK_THROW(Floats({.width = 0}), std::invalid_argument);
  BOOST_CHECK_THROW(Floats({.width = 4, .depth = 4}), std::invalid_argument);
  BOOST_CHECK_THROW(Floats(MirroredGrid<float>({0, 4})), std::invalid_argument);
  BOOST_CHECK_THROW(Floats(MirroredGrid<float, 4>({2, 2, 2, 2})), std::invalid_argument);
  BOOST_CHECK_EXCEPTION(Floats({SIZE_MAX, SIZE_MAX}), std::length_error, says("largest"));
  BOOST_CHECK_THROW(Floats({1, 1, 1 << 20}), std::length_error);
  context.setMemoryLimit(1000);
  BOOST_CHECK_THROW(Floats({251}), OutOfMemory);
  BOOST_CHECK_EQUAL(context.allocatedBytes(), 0);
}

BOOST_AUTO_TEST_CASE(whatCudaWouldSilentlyChangeIsRefused) {
  const TextureArray<float> texture({.width = 4});
  for (const Address address : {Address::wrap, Address::mirror}) {
    BOOST_CHECK_EXCEPTION(static_cast<void>(texture.sampler(Filter::nearest, address)),
                          std::invalid_argument, says("Scale::normalized"));
  }
}

BOOST_AUTO_TEST_CASE(theHostCanSampleAndDownloadsOnceForEachAssignment) {
  TextureArray<float> texture({.width = 2});
  const auto sample = texture.sampler(Filter::linear);
  for (const float low : {10.F, 30.F}) {
    texture.assign(std::vector{low, 50.F});
    MirroredVector<float> at{0.5F, 1};
    mirrored::map(at, sample, at);
    BOOST_CHECK_EQUAL(sample(0.5F), low);
    BOOST_CHECK_EQUAL(sample(1), (low + 50) / 2);
    if (context.isCuda()) CHECK_TRAFFIC(.up = 8, .down = 8);
    CHECK_SAME(at, (std::vector{low, (low + 50) / 2}));
  }
}

BOOST_AUTO_TEST_CASE(samplersFollowAMove) {
  TextureArray first(tensAndUnits());
  const auto sample = first.sampler();
  TextureArray<float> second({.width = 100});
  second = std::move(first);
  BOOST_CHECK_EQUAL(sample(2.5F, 6.5F), 26);
  BOOST_CHECK_EQUAL(context.allocatedBytes(), 84);
  // NOLINTNEXTLINE(bugprone-use-after-move)
  BOOST_CHECK_EXCEPTION(first(0), std::invalid_argument, says("moved from"));
}

BOOST_AUTO_TEST_SUITE_END()
