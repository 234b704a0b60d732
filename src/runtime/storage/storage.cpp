#include "runtime/mirror/mirror.hpp"

namespace mirrored::detail {
namespace {

std::shared_ptr<Storage> makeStorage(Runtime& runtime, std::shared_ptr<Runtime> keepAlive,
                                     std::size_t elementSize) {
  auto mirror = std::make_shared<Mirror>(runtime, std::move(keepAlive), elementSize);
  Storage* const storage = &mirror->storage();
  return {std::move(mirror), storage};
}

}  // namespace

std::shared_ptr<Storage> Storage::create(const Context& context, std::size_t elementSize) {
  Runtime& runtime = context.runtime();
  return makeStorage(runtime, runtime.shared_from_this(), elementSize);
}

std::shared_ptr<Storage> makePlaceholder(Runtime& runtime) {
  return makeStorage(runtime, nullptr, 1);
}

std::shared_ptr<Storage> Storage::placeholder(const Context& context) noexcept {
  Runtime& runtime = context.runtime();
  return {runtime.weak_from_this().lock(), &runtime.placeholder()};
}

bool Storage::isPlaceholder() const noexcept { return this == &mirror_.runtime().placeholder(); }

Context Storage::context() const noexcept {
  return Context(mirror_.runtime().weak_from_this().lock());
}

Distribution Storage::distribution() const { return mirror_.workLayout().distribution; }

void Storage::distribute(const Distribution& distribution) const {
  Splitter::check(distribution, mirror_.runtime().deviceCount());
  mirror_.workLayout().distribution = distribution;
}

std::string Storage::name() const { return mirror_.label().name; }

void Storage::setName(std::string name) const {
  const Lock lock = mirror_.runtime().lock();
  mirror_.label().name = std::move(name);
}

void Storage::setRowLength(std::size_t elements) const {
  mirror_.workLayout().rowLength = std::max<std::size_t>(elements, 1);
}

}  // namespace mirrored::detail
