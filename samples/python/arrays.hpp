#pragma once

#include <nanobind/ndarray.h>

#include <optional>
#include <span>
#include <string>

namespace samples {

/// An argument that is a NumPy array or a PyTorch tensor. It is never converted or copied.
class Array {
 public:
  /// Raises `TypeError` for anything else, and `ValueError` for one that is not contiguous, that
  /// requires gradients, or that is neither on the CPU nor on a CUDA device.
  Array(const char* name, nanobind::handle object);

  const char* const name;
  const nanobind::handle object;

  [[nodiscard]] bool isTensor() const;
  /// The CUDA ordinal, unless it is on the CPU.
  [[nodiscard]] std::optional<int> gpu() const;
  [[nodiscard]] std::span<const std::int64_t> shape() const;
  [[nodiscard]] nanobind::dlpack::dtype dtype() const { return array_.dtype(); }
  [[nodiscard]] const void* data() const { return array_.data(); }
  /// Raises `ValueError` if it is read-only.
  [[nodiscard]] void* writableData() const;
  [[nodiscard]] bool overlaps(const Array& other) const;

  /// One of its Python attributes, as that prints.
  [[nodiscard]] std::string text(const char* attribute) const;
  [[nodiscard]] std::string place() const;

 private:
  nanobind::ndarray<nanobind::ro> array_;
};

}  // namespace samples
