#pragma once

#include <cmath>
#include <numbers>

#include <mirrored/mirrored.hpp>

namespace samples {

using Volume = mirrored::MirroredGrid<float, 3>;

/// In voxels; the centre of the first is at 0.5.
struct Point {
  float z, y, x;
};

MIRRORED_FN inline Point centreOf(const mirrored::Coordinates<3>& voxel) {
  return {static_cast<float>(voxel[0]) + 0.5F, static_cast<float>(voxel[1]) + 0.5F,
          static_cast<float>(voxel[2]) + 0.5F};
}

/// A hollow box with three unequal sides, around a ball.
struct Shape {
  float size;

  [[nodiscard]] MIRRORED_FN float densityAt(const Point& at) const {
    const Point p{at.z / size - 0.5F, at.y / size - 0.5F, at.x / size - 0.5F};
    const float toBox =
        std::max({std::abs(p.z) - 0.14F, std::abs(p.y) - 0.2F, std::abs(p.x) - 0.3F});
    const float toCentre = std::sqrt(p.z * p.z + p.y * p.y + p.x * p.x);
    return std::exp(-600 * toBox * toBox) + 0.6F * std::exp(-200 * toCentre * toCentre);
  }

  MIRRORED_FN float operator()(const mirrored::Coordinates<3>& voxel) const {
    return densityAt(centreOf(voxel));
  }
};

/// A rotation of a cube about its main diagonal.
class Rotation {
 public:
  Rotation(std::size_t size, double degrees) : middle_(static_cast<float>(size) / 2) {
    const double angle = degrees * std::numbers::pi / 180;
    const double along = (1 - std::cos(angle)) / 3;
    const double across = std::sin(angle) * std::numbers::inv_sqrt3;
    own_ = static_cast<float>(along + std::cos(angle));
    next_ = static_cast<float>(along + across);
    previous_ = static_cast<float>(along - across);
  }

  /// Where a voxel of the result was before the rotation.
  [[nodiscard]] MIRRORED_FN Point origin(const mirrored::Coordinates<3>& voxel) const {
    const Point at = centreOf(voxel);
    const Point p{at.z - middle_, at.y - middle_, at.x - middle_};
    return {mix(p.z, p.x, p.y), mix(p.y, p.z, p.x), mix(p.x, p.y, p.z)};
  }

 private:
  [[nodiscard]] MIRRORED_FN float mix(float own, float next, float previous) const {
    return middle_ + own_ * own + next_ * next + previous_ * previous;
  }

  float middle_;
  float own_ = 0;
  float next_ = 0;
  float previous_ = 0;
};

inline Volume makeVolume(std::size_t size) {
  Volume volume({size, size, size});
  mirrored::map(volume, Shape{static_cast<float>(size)}, mirrored::indices(volume));
  return volume;
}

inline Volume rotate(const Volume& volume, double degrees) {
  // [rotate]
  const mirrored::TextureArray texture(volume);  // device to device
  const auto sample = texture.sampler(mirrored::Filter::linear, mirrored::Address::border);
  const Rotation rotation(volume.extent(0), degrees);
  Volume turned(volume.extents());
  mirrored::map(
      turned,
      [sample, rotation] MIRRORED_FN(mirrored::Coordinates<3> voxel) {
        const Point from = rotation.origin(voxel);
        return sample(from.z, from.y, from.x);
      },
      mirrored::indices(turned));
  // [rotate]
  return turned;
}

}  // namespace samples
