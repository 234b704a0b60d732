#include "runtime/jobs/inspector.hpp"

#include <utility>

#include "runtime/mirror/mirror.hpp"

namespace mirrored::detail {

void Inspector::resolve(Range items) {
  {
    Mirror& mirror = data_.mirror();
    const Lock lock = mirror.runtime().lock();
    const std::uint64_t now = mirror.writeCount({0, mirror.size()});
    if (std::exchange(writeCount_, now) != now) answers_.clear();
  }
  const std::pair key{items.begin, items.end};
  if (!answers_.contains(key)) answers_.emplace(key, inspect(items));
}

}  // namespace mirrored::detail
