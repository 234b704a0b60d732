// With any of these macros defined, this file must not compile.

#include <cstdio>
#include <mirrored/mirrored.hpp>

void misuse([[maybe_unused]] mirrored::MirroredVector<float>& floats) {
#if defined(INT_INIT_FOR_FLOATS)
  static_cast<void>(mirrored::reduce(floats, 0, mirrored::Plus{}));
#elif defined(INT_INIT_FOR_INT64)
  const mirrored::MirroredVector<std::int64_t> wide{std::int64_t{1} << 40, 1, 0};
  static_cast<void>(mirrored::reduce(wide, 0, mirrored::Plus{}));
#elif defined(STRING_ELEMENTS)
  const mirrored::MirroredVector<std::string> strings;
#elif defined(WRITES_ITS_INPUT)
  mirrored::map(floats, [](float& x) { return ++x; }, floats);
#elif defined(PROXY_IN_PRINTF)
  std::printf("%f", floats[0]);
#elif defined(DOUBLE_TEXELS)
  const mirrored::TextureArray<double> texture({.width = 4});
#elif defined(THREE_CHANNELS)
  const mirrored::TextureArray<std::array<float, 3>> texture({.width = 4});
#elif defined(DEVICE_LAMBDA)
  static_cast<void>(
      mirrored::mapReduce(0.F, mirrored::Plus{}, [] __device__(float x) { return x * x; }, floats));
#endif
}
