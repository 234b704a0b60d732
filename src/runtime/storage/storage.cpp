#include "runtime/mirror/mirror.hpp"

namespace mirrored::detail {
namespace {

std::shared_ptr<Storage> makeStorage(std::shared_ptr<Runtime> runtime, std::size_t elementSize) {
  auto mirror = std::make_shared<Mirror>(std::move(runtime), elementSize);
  Storage* const storage = &mirror->storage();
  return {std::move(mirror), storage};
}

}  // namespace

std::shared_ptr<Storage> Storage::create(const Context& context, std::size_t elementSize) {
  return makeStorage(context.runtime().shared_from_this(), elementSize);
}

std::shared_ptr<Storage> makePlaceholder(Runtime& runtime) {
  return makeStorage({std::shared_ptr<void>(), &runtime}, 1);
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
  mirror_.setWorkLayout({distribution, mirror_.workLayout().rowLength});
}

std::string Storage::name() const { return mirror_.label().name; }

void Storage::setName(std::string name) const {
  const Lock lock = mirror_.runtime().lock();
  mirror_.setLabel({mirror_.label().kind, mirror_.label().number, std::move(name)});
}

void Storage::setRowLength(std::size_t elements) const {
  mirror_.setWorkLayout({distribution(), std::max<std::size_t>(elements, 1)});
}

}  // namespace mirrored::detail
