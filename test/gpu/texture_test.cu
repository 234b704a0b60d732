#include "textures.hpp"
#include "user_stream.cuh"

namespace {

constexpr unsigned kSamples = 4096;

using Position = std::array<float, 3>;  // x, y, z

template <class T>
using Sample = typename mirrored::Sampler<T>::value_type;

template <class T>
MIRRORED_FN Sample<T> sampleAt(const mirrored::Sampler<T>& sample, int rank, const Position& at) {
  return rank == 1 ? sample(at[0]) : rank == 2 ? sample(at[1], at[0]) : sample(at[2], at[1], at[0]);
}

template <class T>
__global__ void sampleAll(Sample<T>* out, mirrored::Sampler<T> sample, int rank,
                          const Position* at) {
  const unsigned i = blockIdx.x * blockDim.x + threadIdx.x;
  out[i] = sampleAt(sample, rank, at[i]);
}

__global__ void readNatively(float* out, cudaTextureObject_t texture) {
  *out = tex2D<float>(texture, 6.5F, 2.5F);
}

// Over five periods. The hardware rounds coordinates, so none is within 1/64 of a texel's edge.
std::vector<Position> randomPositions(const TextureExtents& extents, Scale scale) {
  std::mt19937 random(6);
  std::uniform_real_distribution<float> fraction(1.F / 64, 63.F / 64);
  const auto coordinate = [&](std::size_t extent) {
    const std::size_t size = std::max<std::size_t>(extent, 1);
    const std::size_t period = random() % 4 == 0 ? random() % 5 : 2;
    const float at = static_cast<float>(period * size + random() % size) -
                     static_cast<float>(2 * size) + fraction(random);
    return scale == Scale::normalized ? at / static_cast<float>(size) : at;
  };
  std::vector<Position> positions(kSamples);
  for (Position& at : positions) {
    at = {coordinate(extents.width), coordinate(extents.height), coordinate(extents.depth)};
  }
  return positions;
}

/// The largest difference between the texture unit and the software sampler of a `cpu` context.
template <class T>
float largestDifference(const TextureExtents& extents, Filter filter, Address address,
                        Scale scale) {
  TextureArray<T> hardware(extents);
  TextureArray<T> software(extents, Context("cpu"));
  hardware.assign(randomTexels<T>(hardware.size()));
  software.assign(contentsOf(hardware));

  const std::vector<Position> positions = randomPositions(extents, scale);
  const DeviceBuffer<Position> onDevice(positions);
  DeviceBuffer<Sample<T>> results(kSamples);
  sampleAll<<<kSamples / 256, 256>>>(results.data(), hardware.sampler(filter, address, scale),
                                     hardware.rank(), onDevice.data());
  const std::vector<Sample<T>> seen = contentsOf(results);

  using Channels = std::array<float, TextureArray<T>::channels()>;
  const auto sample = software.sampler(filter, address, scale);
  float largest = 0;
  for (std::size_t i = 0; i < kSamples; ++i) {
    const auto ours = std::bit_cast<Channels>(sampleAt(sample, software.rank(), positions[i]));
    const auto theirs = std::bit_cast<Channels>(seen[i]);
    for (std::size_t k = 0; k < ours.size(); ++k) {
      const float difference = std::abs(ours[k] - theirs[k]);
      largest = std::isnan(difference) ? INFINITY : std::max(largest, difference);
    }
  }
  return largest;
}

// The weights along each axis are good to 1/256.
template <class T>
void checkEveryRankAndMode() {
  BOOST_TEST_INFO_SCOPE(typeid(T).name());
  using Channel = mirrored::detail::Channel<T>;
  const float range = std::integral<Channel> ? std::exp2(8.F * sizeof(Channel)) : 2;
  for (const TextureExtents extents : std::vector<TextureExtents>{{37}, {13, 7}, {9, 6, 5}}) {
    float worst = 0;
    for (const Address address :
         {Address::clamp, Address::border, Address::wrap, Address::mirror}) {
      for (const Scale scale : {Scale::texels, Scale::normalized}) {
        if (scale == Scale::texels && (address == Address::wrap || address == Address::mirror)) {
          continue;
        }
        BOOST_CHECK_EQUAL(largestDifference<T>(extents, Filter::nearest, address, scale), 0);
        worst = std::max(worst, largestDifference<T>(extents, Filter::linear, address, scale));
      }
    }
    const int rank = mirrored::detail::rankOf(extents);
    BOOST_TEST_MESSAGE("rank " << rank << ": " << worst / range * 256 << "/256 of the range");
    BOOST_CHECK_LE(worst, range * static_cast<float>(rank) / 256);
  }
}

template <class... Texels>
void checkFormats() {
  (checkEveryRankAndMode<Texels>(), ...);
}

}  // namespace

BOOST_FIXTURE_TEST_SUITE(textures, Fresh)

BOOST_AUTO_TEST_CASE(softwareAgreesWithTheTextureUnit) {
  checkFormats<float, float2, float4, unsigned char, signed char, char2, uchar4, unsigned short,
               short, ushort2, short4>();
}

BOOST_AUTO_TEST_CASE(theNativeHandlesAreReal) {
  TextureArray texture(tensAndUnits());
  cudaChannelFormatDesc format{};
  cudaExtent extent{};
  REQUIRE_CUDA(cudaArrayGetInfo(&format, &extent, nullptr, texture.nativeHandle()));
  BOOST_CHECK(format.x == 32 && format.y == 0 && format.f == cudaChannelFormatKindFloat);
  BOOST_CHECK(extent.width == 7 && extent.height == 3 && extent.depth == 0);

  const auto sample = texture.sampler();
  BOOST_CHECK_EQUAL(sample(2.5F, 6.5F), 26);
  const float changed = -1;
  REQUIRE_CUDA(cudaMemcpy2DToArray(texture.nativeHandle(), 6 * sizeof(float), 2, &changed,
                                   sizeof changed, sizeof changed, 1, cudaMemcpyHostToDevice));
  BOOST_CHECK_EQUAL(sample(2.5F, 6.5F), changed);
  DeviceBuffer<float> result(1);
  readNatively<<<1, 1>>>(result.data(), sample.nativeHandle());
  BOOST_CHECK_EQUAL(contentsOf(result).front(), changed);
}

BOOST_AUTO_TEST_CASE(aNewTextureIsReadyForAnyStream) {
  const UserStream stream;
  const MirroredGrid<float> grid = tensAndUnits();
  grid.copyHostToDevice();
  DeviceBuffer<float> result(1);
  delay(nullptr);
  const TextureArray texture(grid);
  readNatively<<<1, 1, 0, stream.handle>>>(result.data(), texture.sampler().nativeHandle());
  REQUIRE_CUDA(cudaStreamSynchronize(stream.handle));
  BOOST_CHECK_EQUAL(contentsOf(result).front(), 26);
}

BOOST_AUTO_TEST_CASE(anAssignmentIsOrderedOnItsStream) {
  const UserStream stream;
  TextureArray texture(tensAndUnits());
  const cudaTextureObject_t object = texture.sampler().nativeHandle();
  DeviceBuffer<float> results(2);
  DeviceBuffer<float> source(std::vector(21, 5.F));
  delay(stream.handle);
  readNatively<<<1, 1, 0, stream.handle>>>(results.data(), object);
  texture.assign(source, stream.handle);
  readNatively<<<1, 1, 0, stream.handle>>>(results.data() + 1, object);
  source.zeroMemory();
  BOOST_CHECK_EQUAL(texture(0, 0), 5);
  REQUIRE_CUDA(cudaStreamSynchronize(stream.handle));
  CHECK_SAME(contentsOf(results), (std::vector{26.F, 5.F}));
}

BOOST_AUTO_TEST_SUITE_END()

BOOST_FIXTURE_TEST_SUITE(refusals, Fresh)

BOOST_AUTO_TEST_CASE(aTextureIsCopiedAcrossTheEdgeOfPinnedMemory) {
  TextureArray<float> texture({.width = 100, .height = 50, .depth = 20});
  std::vector<float> values = counting<float>(texture.size());
  REQUIRE_CUDA(cudaHostRegister(values.data(), 100'000, cudaHostRegisterDefault));
  texture.assign(values);
  std::ranges::fill(values, 0.F);
  texture.copyToHost(values);
  CHECK_SAME(values, counting<float>(texture.size()));
  REQUIRE_CUDA(cudaHostUnregister(values.data()));
  REQUIRE_CUDA(cudaGetLastError());
}

BOOST_AUTO_TEST_CASE(aTextureLargerThanTheGpuThrows) {
  BOOST_CHECK_THROW(TextureArray<float4>({4096, 4096, 4096}), OutOfMemory);
  REQUIRE_CUDA(cudaGetLastError());
}

BOOST_AUTO_TEST_SUITE_END()
