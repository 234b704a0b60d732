#include "runtime/resident/texture_uses.hpp"

#include <map>

#include "mirrored/device/message.hpp"
#include "runtime/resident/texture.hpp"

namespace mirrored::detail {
namespace {

struct Registry {
  std::mutex mutex;
  std::map<std::uint64_t, ResidentTexture*> textures;
};

// Never destroyed, because global textures may be destroyed at any time.
Registry& registry() {
  static Registry& all = *new Registry;
  return all;
}

std::atomic<std::uint64_t> lastId = 0;
thread_local std::vector<std::uint64_t>* reportedIds = nullptr;

std::vector<std::uint64_t> idsIn(const KernelRef& kernel) {
  struct StopListening {
    ~StopListening() { reportedIds = nullptr; }
  };
  std::vector<std::uint64_t> ids;
  const StopListening stop;
  reportedIds = &ids;
  kernel.copyOnStack();
  return ids;
}

}  // namespace

void noteTextureUse(std::uint64_t id) {
  if (reportedIds != nullptr) reportedIds->push_back(id);
}

std::uint64_t registerTexture(ResidentTexture& texture) {
  const std::scoped_lock lock(registry().mutex);
  return registry().textures.emplace(++lastId, &texture).first->first;
}

void unregisterTexture(std::uint64_t id) noexcept {
  const std::scoped_lock lock(registry().mutex);
  registry().textures.erase(id);
}

std::vector<ResidentTexture*> texturesUsedBy(const KernelRef& kernel, const char* operation) {
  std::vector<ResidentTexture*> used;
  if (lastId == 0) return used;
  for (const std::uint64_t id : idsIn(kernel)) {
    const std::scoped_lock lock(registry().mutex);
    const auto entry = registry().textures.find(id);
    if (entry == registry().textures.end()) {
      refuse(operation, "the function holds a sampler whose texture has been destroyed");
    }
    used.push_back(entry->second);
    if (&used.back()->device != &used.front()->device) {
      refuse(operation, "the function holds samplers of textures on different devices");
    }
  }
  return used;
}

}  // namespace mirrored::detail
