#pragma once

#include <span>

#include "mirrored/runtime/storage.hpp"

// Changes of an array's size, capacity or whole contents. `operation` names the user's call in
// errors. One that throws `OutOfMemory`, `AccessConflict` or `std::length_error` changes no value.

namespace mirrored::detail {

/// Room for new elements on the host.
struct Appended {
  std::byte* data = nullptr;
  std::shared_ptr<void> previous;  ///< Keeps the old elements readable if they had to move.
};

/// The sum of `count` and `added`. Throws `std::length_error` if no container could be that long.
std::size_t checkedSize(const Storage& storage, std::size_t count, std::size_t added,
                        const char* operation);

/// Whether some bytes, of which there is at least one, are all zero. They may include padding.
bool areZeros(const void* memory, std::size_t bytes);

/// New elements are zero bytes, made where they are first needed.
void setSize(Storage& storage, std::size_t count, const char* operation);
void reserveCapacity(Storage& storage, std::size_t count);
void shrinkToFit(Storage& storage);
/// Frees the device memory beyond the size, where there is room to move the rest. No view may be
/// open.
void trimDevices(Storage& storage, const char* operation);

/// Adds elements that the caller then writes on the host.
Appended appendOnHost(Storage& storage, std::size_t count, const char* operation);
/// Replaces the contents by zeros, made where they are first needed.
void assignZeros(Storage& storage, std::size_t count, const char* operation);
/// Replaces the contents by elements that the caller then writes on the host.
std::byte* assignOnHost(Storage& storage, std::size_t count, const char* operation);
/// Replaces the contents of `target` by those of `source`, copied within each memory that has them.
void assignCopy(Storage& target, Storage& source);

/// `count` zeros for jobs to work in, which traces call `name`. It has no block flags, so no
/// container may use it.
std::shared_ptr<Storage> makeBlank(const Context& context, std::string name,
                                   std::size_t elementSize, std::size_t count,
                                   const char* operation);
/// A blank for a call's own notes, which `partialResultStats` counts.
std::shared_ptr<Storage> makeWorkingArray(Runtime& runtime, const char* name,
                                          std::size_t elementSize, std::size_t count);
/// The same with some numbers in it.
std::shared_ptr<Storage> makeWorkingArray(Runtime& runtime, const char* name,
                                          std::span<const std::size_t> numbers);
/// An empty array in which jobs can make the next contents of `target`, with at least its capacity
/// and `capacity`. It is a blank in all else.
std::shared_ptr<Storage> makeDraft(Storage& target, std::size_t capacity, const char* operation);
/// The same with `count` zeros.
std::shared_ptr<Storage> makeSizedDraft(Storage& target, std::size_t count, const char* operation);
/// Keeps the first `count` elements. If those are few, they move to device memory of their own
/// size.
void shortenDraft(Storage& draft, std::size_t count, const char* operation);
/// Replaces the contents of `target` by taking over the memory of its draft, which is left empty.
/// `target` keeps its name, distribution and slices, and its capacity does not shrink.
void assignDraft(Storage& target, Storage& draft, const char* operation);

}  // namespace mirrored::detail
