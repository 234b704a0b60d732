#pragma once

#include <map>

#include "mirrored/runtime/storage.hpp"

namespace mirrored::detail {

/// Resolves an access pattern that depends on the values in some container, before the work is
/// planned. It keeps each answer until those values may have been written.
class Inspector {
 public:
  /// Makes sure of the answer for `items`. The caller must not hold the context's lock, since
  /// finding it may run kernels and block.
  void resolve(Range items);
  /// What `resolve` has found for exactly these items.
  [[nodiscard]] Range answerFor(Range items) const { return answers_.at({items.begin, items.end}); }

 protected:
  /// The answers depend on the elements of `data` alone, which must outlive the inspector.
  explicit Inspector(Storage& data) : data_(data) {}
  ~Inspector() = default;

 private:
  /// Works out the elements that the work on `items` touches.
  virtual Range inspect(Range items) = 0;

  Storage& data_;
  std::uint64_t writeCount_ = 0;
  std::map<std::pair<std::size_t, std::size_t>, Range> answers_;
};

}  // namespace mirrored::detail
