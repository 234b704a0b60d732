#include <mirrored/containers/vector.hpp>

float firstOfNew(std::size_t count) {
  mirrored::MirroredVector<float> values(count, 1.F);
  values.push_back(2);
  return values[0];
}
