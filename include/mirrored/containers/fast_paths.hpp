#pragma once

#include <memory>
#include <type_traits>

#include "mirrored/containers/element.hpp"
#include "mirrored/runtime/element_access.hpp"

namespace mirrored::detail {

template <Element T>
T* hostElements(const Storage& storage) {
  return reinterpret_cast<T*>(storage.host);
}

/// `first[index]`, in the form that g++ counts as a single operation.
template <Element T>
T& indexed(void* first, std::size_t index) {
  return (*static_cast<T(*)[]>(first))[index];
}

/// Readies one element on the host, and returns its address. Where the host has leave for all the
/// elements, that takes one test, which a compiler can move out of a loop. g++ does so only with
/// what is read before any branch, and only while the loop is short: every operation here counts.
template <Element T, Access Wanted>
inline T* readyElement(Storage& storage, std::size_t index) {
  BlockState* const blocks = storage.blocks;
  std::byte* const allReadable = published(storage.allReadable);
  std::byte* elements = published(storage.allWritable);
  if (!writes(Wanted) && elements == nullptr) elements = allReadable;
  if (elements == nullptr) {
    const BlockState state = published(indexed<BlockState>(blocks, index >> blockShift(sizeof(T))));
    elements = storage.hostIn[static_cast<std::size_t>(state) + (writes(Wanted) ? 0 : 1)];
    if (elements == nullptr) [[unlikely]] {
      void* const element = touchElement<Wanted>(storage, index);
      if (element == nullptr) throwElementError();
      return static_cast<T*>(element);
    }
  }
  return std::addressof(indexed<T>(elements, index));
}

/// Reads a number. The index one past the end, which `&v[v.size()]` passes through, is harmless.
template <Element T>
inline T loadNumber(Storage& storage, std::size_t index) {
  return *readyElement<T, Access::read>(storage, index);
}

template <Element T>
inline void storeElement(Storage& storage, std::size_t index, T value) {
  std::construct_at(readyElement<T, Access::write>(storage, index), std::move(value));
}

/// Readies `range` for raw pointers, unless `grants` shows that it still is, and returns its start.
template <Element T>
T* grantedPointer(Storage& storage, Range range, GrantCache& grants) {
  constexpr Access access = std::is_const_v<T> ? Access::read : Access::readWrite;
  std::atomic<std::uint64_t>& granted = grants.epochOf(access);
  if (granted != storage.epoch) [[unlikely]] {
    granted = grantPointers(storage, range, access);
  }
  return hostElements<T>(storage) + range.begin;
}

}  // namespace mirrored::detail
