#include "device/batch/graph_cache.hpp"

#include <link.h>

#include <cstring>
#include <utility>

#include "device/backend.hpp"
#include "device/quietly.hpp"

namespace mirrored::detail {
namespace {

constexpr std::size_t kMostGraphs = 256;

unsigned long long countUnloadedLibraries() {
  unsigned long long count = 0;
  dl_iterate_phdr(
      [](dl_phdr_info* library, std::size_t /*size*/, void* result) {
        *static_cast<unsigned long long*>(result) = library->dlpi_subs;
        return 1;
      },
      &count);
  return count;
}

}  // namespace

GraphCache::Ready GraphCache::prepare(const CommandList& list, bool repeats) {
  Ready ready;
  if (list.size() < 2) return ready;
  if (const auto found = byHash_.find(list.hash()); found != byHash_.end()) {
    const auto entry = found->second;
    if (entry->form != list.form() || !quietly([&] { ready = reuse(entry, list); })) drop(entry);
  } else if (repeats && credit_ >= kPrice * list.size()) {
    credit_ -= kPrice * list.size();
    quietly([&] { ready = make(list); });
  }
  return ready;
}

void GraphCache::dropIfCodeUnloaded() {
  const unsigned long long unloads = countUnloadedLibraries();
  if (std::exchange(unloads_, unloads) == unloads) return;
  while (!entries_.empty()) drop(entries_.begin());
}

GraphCache::Ready GraphCache::make(const CommandList& list) {
  while (!entries_.empty() &&
         (entries_.size() == kMostGraphs || commands_ + list.size() > kMostCommands)) {
    drop(entries_.begin());
  }
  const std::span<const std::byte> arguments = list.arguments();
  entries_.push_back({list.hash(),
                      list.form(),
                      {arguments.begin(), arguments.end()},
                      list.deviceOf(0).makeGraph(list)});
  commands_ += list.size();
  byHash_.emplace(list.hash(), std::prev(entries_.end()));
  return {.graph = entries_.back().graph.get(), .isNew = true};
}

GraphCache::Ready GraphCache::reuse(Entries::iterator entry, const CommandList& list) {
  entries_.splice(entries_.end(), entries_, entry);
  earn(kPrice / 2 * list.size());
  Ready ready{entry->graph.get()};
  std::byte* kept = entry->arguments.data();
  for (std::size_t command = 0; command < list.size(); ++command) {
    const std::span<const std::byte> given = list.callOf(command).arguments;
    if (!given.empty() && std::memcmp(kept, given.data(), given.size()) != 0) {
      ready.graph->update(list, command);
      std::memcpy(kept, given.data(), given.size());
      ++ready.updates;
    }
    kept += given.size();
  }
  return ready;
}

void GraphCache::drop(Entries::iterator entry) {
  commands_ -= entry->form.shapes.size();
  byHash_.erase(entry->hash);
  entries_.erase(entry);
}

}  // namespace mirrored::detail
