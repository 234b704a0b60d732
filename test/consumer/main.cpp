// Runs on MIRRORED_DEVICES. If that names CUDA devices, it fails unless a GPU did the work.

#include <cstdio>
#include <cstdlib>
#include <mirrored/mirrored.hpp>

#include "device.hpp"

// [version]
#if MIRRORED_VERSION < 100
#error "this program needs mirrored 0.1.0"
#endif
// [version]

int main() try {
  constexpr int kCount = 1'000'000;
  mirrored::MirroredVector<int> values(kCount, 1);
  values[7] = 3;
  const int onGpu = doubleOnDevice(values);
  const bool right = values[7] == 6 && mirrored::reduce(values) == 2 * kCount + 4;
  std::printf("mirrored %d.%d.%d: %s values, %d of %d from a GPU\n", MIRRORED_VERSION_MAJOR,
              MIRRORED_VERSION_MINOR, MIRRORED_VERSION_PATCH, right ? "right" : "wrong", onGpu,
              kCount);

  const char* const spec = std::getenv("MIRRORED_DEVICES");
  const bool needsGpu =
      values.context().isCuda() || (spec != nullptr && std::string_view(spec).starts_with("cuda"));
  return right && onGpu == (needsGpu ? kCount : 0) ? 0 : 1;
} catch (const std::exception& error) {
  std::puts(error.what());
  return 1;
}
