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

/// Readies one element on the host: a load and a branch if its block is ready.
template <Element T>
bool readyElement(Storage& storage, std::size_t index, Access access) {
  const std::size_t block = index >> blockShift(sizeof(T));
  const BlockState state = stateOf(storage, block);
  if (writes(access) ? state == BlockState::changed : state != BlockState::unknown) [[likely]] {
    return true;
  }
  // Scattered writes only mark their blocks. A loop soon meets this element, and is then spared
  // that.
  const bool suggestsLoop = index == (block << blockShift(sizeof(T))) + 3;
  if (writes(access) && !suggestsLoop && isWritable(storage, block)) {
    __builtin_prefetch(hostElements<T>(storage) + index, 1);
    markWritten(storage, block);
    return true;
  }
  return touchElement(storage, index, access);
}

/// Reads a number. The index one past the end, which `&v[v.size()]` passes through, gives zero.
template <Element T>
T loadNumber(Storage& storage, std::size_t index) {
  return readyElement<T>(storage, index, Access::read) ? hostElements<T>(storage)[index] : T{};
}

template <Element T>
void storeElement(Storage& storage, std::size_t index, T value) {
  readyElement<T>(storage, index, Access::write);
  std::construct_at(hostElements<T>(storage) + index, std::move(value));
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
