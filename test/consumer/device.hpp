#pragma once

#include <mirrored/containers/vector.hpp>

/// Doubles the values by way of each skeleton, and returns how many of them a GPU mapped.
int doubleOnDevice(mirrored::MirroredVector<int>& values);
