// Global containers are destroyed after main, perhaps after CUDA has begun to shut down.

#include <mirrored/mirrored.hpp>

#include "skip.hpp"

namespace {

float borrowed[4] = {1, 2, 3, 4};
bool spanWasUsed = false;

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
  static mirrored::MirroredVector<int> early(10'000'000, 1);
  late = std::make_unique<mirrored::MirroredVector<int>>(early.size());
  mirrored::map(*late, std::negate<>{}, early);
  const bool right = late->get(5) == -1 && useTheOtherTypes();
  mirrored::map(early, std::negate<>{}, *late);
  return right ? 0 : 1;
} catch (...) {
  return 1;
}
