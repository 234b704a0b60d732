#pragma once

#include <mirrored/skeletons/map.hpp>

struct Twice {
  MIRRORED_FN int operator()(int x) const { return 2 * x; }
};

void doubleUnderNvcc(mirrored::MirroredVector<int>& values);
