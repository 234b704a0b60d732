#pragma once

#include <cmath>
#include <mirrored/containers/grid.hpp>

/// What a linear sampler with a border gives at a position, in doubles.
inline double serialTrilinear(const mirrored::MirroredGrid<float, 3>& volume,
                              const std::array<double, 3>& at) {
  double sum = 0;
  for (unsigned corner = 0; corner < 8; ++corner) {
    mirrored::Coordinates<3> voxel{};
    double weight = 1;
    for (std::size_t axis = 0; axis < 3; ++axis) {
      const double position = at[axis] - 0.5;
      const double index = std::floor(position) + (corner >> axis & 1U);
      const bool inside = index >= 0 && index < static_cast<double>(volume.extent(axis));
      weight *= inside ? 1 - std::abs(position - index) : 0;
      voxel[axis] = inside ? static_cast<std::size_t>(index) : 0;
    }
    sum += weight * volume(voxel[0], voxel[1], voxel[2]);
  }
  return sum;
}
