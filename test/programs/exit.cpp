// Global containers are destroyed after main, perhaps after CUDA has begun to shut down.

#include <mirrored/mirrored.hpp>

#include "skip.hpp"

namespace {

float borrowed[4] = {1, 2, 3, 4};
bool spanWasUsed = false;

bool hasRun = false;

// Made before the library's first use, and destroyed after everything else here.
const struct SumAtTheEnd {
  ~SumAtTheEnd() {
    try {
      if (hasRun && mirrored::reduce(mirrored::MirroredVector<int>(100'000, 2)) != 200'000)
        std::puts("a late sum is wrong");
    } catch (const std::exception& error) {
      std::puts(error.what());
    }
  }
} sumAtTheEnd;

// Destroyed after the span.
const struct CheckWriteBack {
  ~CheckWriteBack() {
    if (spanWasUsed && borrowed[0] != 2) std::puts("the span lost its changes");
  }
} checkWriteBack;

// Constructed before the global context and CUDA are, and so destroyed after them.
std::unique_ptr<mirrored::MirroredVector<int>> late;
std::unique_ptr<mirrored::DeviceBuffer<int>> lateBuffer;
std::unique_ptr<mirrored::TextureArray<float>> lateTexture;
std::unique_ptr<mirrored::MirroredSpan<float>> lateSpan;

// Destroyed while those still keep the global context's devices alive.
const SumAtTheEnd sumBesideOthers;

bool useTheOtherTypes() {
  static mirrored::DeviceBuffer<float> buffer(borrowed);
  static mirrored::TextureArray<float> texture({.width = 4});
  texture.assign(buffer);
  lateBuffer = std::make_unique<mirrored::DeviceBuffer<int>>(1'000'000);
  lateBuffer->zeroMemory();
  lateSpan = std::make_unique<mirrored::MirroredSpan<float>>(borrowed);
  lateTexture = std::make_unique<mirrored::TextureArray<float>>(*lateSpan);
  mirrored::map(*lateSpan, lateTexture->sampler(), *lateSpan);
  spanWasUsed = true;
  return texture(2) == 3 && (*lateTexture)(3) == 4;
}

}  // namespace

int main() try {
  if (lacksGpu()) return kSkipped;
  hasRun = true;
  static mirrored::MirroredVector<int> early(10'000'000, 1);
  late = std::make_unique<mirrored::MirroredVector<int>>(early.size());
  mirrored::map(*late, std::negate<>{}, early);
  const bool right = late->get(5) == -1 && useTheOtherTypes();
  mirrored::map(early, std::negate<>{}, *late);
  return right ? 0 : 1;
} catch (...) {
  return 1;
}
