#include "runtime/mirror/mirror.hpp"
#include "runtime/splitter.hpp"

namespace mirrored::detail {

std::shared_ptr<Storage> Storage::create(const Context& context, std::size_t elementSize) {
  Runtime& runtime = context.runtime();
  return std::make_shared<Mirror>(runtime, runtime.shared_from_this(), elementSize);
}

std::shared_ptr<Storage> makePlaceholder(Runtime& runtime) {
  return std::make_shared<Mirror>(runtime, nullptr, 1);
}

std::shared_ptr<Storage> Storage::placeholder(const Context& context) noexcept {
  Runtime& runtime = context.runtime();
  return {runtime.weak_from_this().lock(), &runtime.placeholder()};
}

bool Storage::isPlaceholder() const noexcept {
  return this == &mirrorOf(*this).runtime.placeholder();
}

Context Storage::context() const noexcept {
  return Context(mirrorOf(*this).runtime.weak_from_this().lock());
}

Distribution Storage::distribution() const { return mirrorOf(*this).workDistribution; }

void Storage::distribute(const Distribution& distribution) {
  Mirror& mirror = mirrorOf(*this);
  Splitter::check(distribution, mirror.runtime.deviceCount());
  mirror.workDistribution = distribution;
}

std::string Storage::name() const { return mirrorOf(*this).label.name; }

void Storage::setName(std::string name) {
  Mirror& mirror = mirrorOf(*this);
  const Lock lock = mirror.runtime.lock();
  mirror.label.name = std::move(name);
}

void Storage::setRowLength(std::size_t elements) {
  mirrorOf(*this).rowLength = std::max<std::size_t>(elements, 1);
}

}  // namespace mirrored::detail
