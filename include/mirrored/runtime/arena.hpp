#pragma once

#include <concepts>
#include <cstddef>
#include <new>
#include <type_traits>
#include <utility>

#include "mirrored/coherence/range.hpp"

namespace mirrored::detail {

/// Owns the objects that are made for one call. An ordinary call's lie in the arena itself, on the
/// stack, and those that find no room there on the heap.
class Arena {
 public:
  // With `= default`, value initialisation would fill the room with zeros.
  Arena() noexcept {}  // NOLINT(modernize-use-equals-default)
  Arena(const Arena&) = delete;
  Arena& operator=(const Arena&) = delete;
  ~Arena() {
    if (last_ != nullptr) destroyAll();
  }

  /// Makes an object that lives as long as the arena.
  template <class T, class... Arguments>
    requires std::constructible_from<T, Arguments...>
  T& make(Arguments&&... arguments) {
    static_assert(alignof(T) <= kUnit);
    if constexpr (std::is_trivially_destructible_v<T>) {
      return *::new (allocate(sizeof(T))) T(std::forward<Arguments>(arguments)...);
    } else {
      return own(::new (allocate(sizeof(Kept<T>)))
                     Kept<T>(std::in_place, std::forward<Arguments>(arguments)...))
          .object;
    }
  }

 private:
  static constexpr std::size_t kUnit = alignof(std::max_align_t);

  /// Something to destroy, in a list from the last that was made to the first.
  struct Owned {
    virtual void destroy() noexcept = 0;

    Owned* earlier = nullptr;

   protected:
    ~Owned() = default;
  };

  template <std::destructible T>
  struct Kept final : Owned {
    template <class... Arguments>
      requires std::constructible_from<T, Arguments...>
    explicit Kept(std::in_place_t /*tag*/, Arguments&&... arguments)
        : object(std::forward<Arguments>(arguments)...) {}
    void destroy() noexcept override { this->~Kept(); }

    T object;
  };

  struct HeapBlock;

  template <std::derived_from<Owned> Node>
  Node& own(Node* node) {
    node->earlier = std::exchange(last_, node);
    return *node;
  }
  void* allocate(std::size_t bytes) {
    if (bytes > sizeof(room_) - used_) return allocateOnHeap(bytes);
    return room_ + std::exchange(used_, used_ + roundUp(bytes, kUnit));
  }
  void* allocateOnHeap(std::size_t bytes);
  void destroyAll() noexcept;

  Owned* last_ = nullptr;
  std::size_t used_ = 0;
  alignas(kUnit) std::byte room_[8192];
};

}  // namespace mirrored::detail
