#include "runtime/mirror/memo.hpp"

#include "runtime/mirror/mirror.hpp"

namespace mirrored::detail {
namespace {

// Room for the parts of many slices. A call in more chunks than this finds its answers anew.
constexpr std::size_t kMostMemoEntries = 512;

}  // namespace

Memo::Memo() {
  static std::atomic<std::uint64_t> made = 0;
  number_ = ++made;
}

Version versionOf(Storage& storage, Range range) {
  Mirror& mirror = storage.mirror();
  const Lock lock = mirror.runtime().lock();
  return {mirror.memo().number(), mirror.writeCount(range)};
}

bool mayChangeUnseen(Storage& storage) {
  Mirror& mirror = storage.mirror();
  if (!mirror.runtime().sharesHost()) return false;
  const Lock lock = mirror.runtime().lock();
  return storage.wasReferenced || mirror.host().grant() == Access::readWrite;
}

Memo::Entry Memo::find(Storage& storage, Range range, const Key& key) {
  Mirror& mirror = storage.mirror();
  const Lock lock = mirror.runtime().lock();
  const std::uint64_t writes = mirror.writeCount(range);
  const Entries& entries = mirror.memo().entries_;
  const auto found = entries.find(key);
  const bool isCurrent = found != entries.end() &&
                         (found->second.writes == writes || found->second.writes == kLasting);
  return {writes, isCurrent ? found->second.value : nullptr};
}

void Memo::keep(Storage& storage, const Key& key, Entry entry) {
  Entries dropped;
  const Lock lock = storage.mirror().runtime().lock();
  Entries& entries = storage.mirror().memo().entries_;
  const bool isFull = entries.size() >= kMostMemoEntries;
  for (auto next = entries.begin(); next != entries.end();) {
    const auto old = next++;
    const bool isOutdated = old->second.writes < entry.writes && entry.writes != kLasting;
    if (isFull || isOutdated || old->first == key) dropped.insert(entries.extract(old));
  }
  entries.emplace(key, std::move(entry));
}

void Memo::clear(Storage& storage) {
  Entries dropped;
  const Lock lock = storage.mirror().runtime().lock();
  dropped.swap(storage.mirror().memo().entries_);
}

}  // namespace mirrored::detail
