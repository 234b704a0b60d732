#pragma once

#include "mirrored/containers/concepts.hpp"
#include "mirrored/containers/span.hpp"
#include "mirrored/runtime/user_memory.hpp"

namespace mirrored {

namespace detail {

/// The extent of the user's memory, beyond which not even `&s[s.size()]` may read.
struct SpanExtent : WholeExtent {
  static std::size_t locate(const Storage& storage, std::size_t index) {
    checkIndex("MirroredSpan", index, storage.size);
    return index;
  }
};

/// Whether a range may be on a device, or is tracked by a mirror already.
template <class R, class T = std::remove_reference_t<std::ranges::range_reference_t<R>>>
concept OurOwnRange = Container<R> || std::derived_from<R, View<T>> || std::same_as<R, Span<T>>;

/// The user's host memory, which outlives the expression.
template <class R, class T>
concept UsersRange = std::constructible_from<std::span<T>, R> && std::ranges::borrowed_range<R> &&
                     !OurOwnRange<std::remove_cvref_t<R>>;

}  // namespace detail

/// The coherence of a `MirroredVector` over host or device memory that the user owns, which must
/// outlive the span and any use of its slices and views. Fixed in size and move-only.
/// `MirroredSpan<const T>` never writes the memory. Indices are checked.
///
/// The owner's own pointer counts as a kept one. For host memory, call `copyDeviceToHost()` before
/// reading or writing through it, and `markHostChanged()` after writing. For device memory, see
/// `fromDevice`.
template <class T>
class MirroredSpan : public detail::Sequence<T, detail::SpanExtent> {
  static_assert(detail::Element<T>);
  using Base = detail::Sequence<T, detail::SpanExtent>;
  using Base::storage_;

 public:
  /// Mirrors `count` elements at `data`, and copies nothing. Throws `std::invalid_argument` if
  /// there are some and `data` is null, and `std::length_error` if there are too many.
  MirroredSpan(T* data, std::size_t count, const Context& context = Context::global())
      : Base(detail::storageOver(data, count, context, sizeof(T)), {}) {}
  /// Mirrors a `std::vector`, an array or another contiguous range.
  template <detail::UsersRange<T> R>
  explicit MirroredSpan(R&& range, const Context& context = Context::global())
      : MirroredSpan(std::ranges::data(range), std::ranges::size(range), context) {}
  /// Mirrors `count` elements in the memory of one of the context's devices, and copies nothing.
  /// The memory is never evicted or freed, and the span is distributed to that device alone.
  ///
  /// Each call that uses the memory follows the work on `stream` and precedes what is queued there
  /// later, so `stream` must last as long as the memory. What a skeleton writes is there in that
  /// order; what the host writes, after `copyHostToDevice(device)` or the span's end. Declare a
  /// write through `data` with `markDeviceChanged(device, stream)`.
  ///
  /// Throws `std::invalid_argument` if `data` is null or misaligned, or if the elements or the
  /// stream are not that device's, and `std::length_error` if there are too many.
  [[nodiscard]] static MirroredSpan fromDevice(T* data, std::size_t count,
                                               const Context& context = Context::global(),
                                               int device = 0, StreamRef stream = {}) {
    return MirroredSpan(
        detail::storageOverDevice({data, count, sizeof(T), alignof(T), device, stream}, context));
  }
  /// Takes the memory, with its slices, views, context and distribution; `other` is left empty.
  MirroredSpan(MirroredSpan&& other) noexcept
      : Base(detail::Storage::placeholder(other.context()), {}) {
    swap(other);
  }
  /// Writes its own changes back, and takes the memory of `other`, which is left empty.
  MirroredSpan& operator=(MirroredSpan&& other) noexcept {
    MirroredSpan(std::move(other)).swap(*this);
    return *this;
  }
  /// Writes back what was changed elsewhere, and waits until no copy uses host memory. A failure
  /// can only be printed to stderr: call `copyDeviceToHost()` or `copyHostToDevice(device)` first
  /// to have it thrown.
  ~MirroredSpan() {
    // The last handle on the storage does this in any case.
    if (storage_.use_count() > 1 && !storage_->isPlaceholder()) detail::handBack(*storage_);
  }

  /// Exchanges the memory, with its slices, views, context and distribution.
  void swap(MirroredSpan& other) noexcept { storage_.swap(other.storage_); }
  /// The same.
  friend void swap(MirroredSpan& a, MirroredSpan& b) noexcept { a.swap(b); }

  /// Declares a write through a kept host pointer. Throws `AccessConflict` unless the host was
  /// current throughout. If `T` is const, the pointer must be the owner's.
  void markHostChanged() {
    if constexpr (std::is_const_v<T>) detail::checkOwnerIsOn(*storage_, {}, "markHostChanged");
    detail::markHostChanged(*storage_, this->range());
  }
  /// The same for a write through a kept device pointer, which is queued on `stream`.
  void markDeviceChanged(int device = 0, StreamRef stream = {}) {
    if constexpr (std::is_const_v<T>)
      detail::checkOwnerIsOn(*storage_, device, "markDeviceChanged");
    detail::markDeviceChanged(*storage_, this->range(), device, stream);
  }

  /// Says where later work runs, as for a vector. Over device memory, results then stay where they
  /// are computed, until `copyHostToDevice(device)` or the span's end.
  void distribute(const Distribution& distribution) { own().distribute(distribution); }
  /// Gives it a name for traces, as for a vector.
  void setName(std::string name) { own().setName(std::move(name)); }

 private:
  explicit MirroredSpan(std::shared_ptr<detail::Storage> storage) : Base(std::move(storage), {}) {}

  detail::Storage& own() {
    if (storage_->isPlaceholder()) *this = MirroredSpan(nullptr, 0, this->context());
    return *storage_;
  }
};

/// Deduces the element type, which is const if the range's is.
template <std::ranges::contiguous_range R, std::same_as<Context>... OptionalContext>
MirroredSpan(R&&, const OptionalContext&...)
    -> MirroredSpan<std::remove_reference_t<std::ranges::range_reference_t<R>>>;

}  // namespace mirrored
