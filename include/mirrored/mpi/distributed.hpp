#pragma once

#include "mirrored/containers/concepts.hpp"
#include "mirrored/mpi/collectives.hpp"

namespace mirrored::detail {

/// A vector, grid, `std::vector` or other contiguous range of `T`.
template <class R, class T>
concept ArrayOf = requires(const R& range) {
  requires std::same_as<std::remove_cvref_t<decltype(*std::ranges::data(range))>, T>;
  std::ranges::size(range);
};

/// What distributed vectors and grids share. `Sizes` are what `Local` is made from.
///
/// Every rank must make the same collective calls, skeletons included, in the same order. If their
/// sizes differ or one has bad input, all of them throw.
template <class T, Container Local, std::copyable Sizes>
class Distributed {
 public:
  /// The element type.
  using value_type = T;
  /// The type of sizes and indices.
  using size_type = std::size_t;
  /// A pointer to an element.
  using pointer = T*;

  /// The number of elements on all ranks together.
  [[nodiscard]] size_type size() const noexcept {
    return shape().extents[0] * rowLengthOf(shape());
  }
  /// Whether there are none on any rank.
  [[nodiscard]] bool empty() const noexcept { return size() == 0; }
  /// The ranks that share it.
  [[nodiscard]] const Communicator& communicator() const noexcept { return communicator_; }
  /// This rank's devices.
  [[nodiscard]] Context context() const noexcept { return local_.context(); }

  /// This rank's block, which may be empty. Collective calls throw while it has another size.
  [[nodiscard]] Local& local() noexcept { return local_; }
  /// The same, read-only.
  [[nodiscard]] const Local& local() const noexcept { return local_; }
  /// The global index of this rank's first element, or for a grid of its first row.
  [[nodiscard]] size_type offset() const { return offset(communicator_.rank()); }
  /// The same for any rank. Throws `std::invalid_argument` if there is no such rank.
  [[nodiscard]] size_type offset(int rank) const {
    checkRank("offset", communicator_, rank);
    return rows().part(rank).begin;
  }

  /// Replaces the contents by the `all` of rank `root`; that of other ranks is ignored. Collective;
  /// blocks, and goes through the host. Throws `std::invalid_argument` for another size or shape.
  template <ArrayOf<T> All = std::span<const T>>
  void scatter(const All& all, int root = 0) {
    const Operand whole = operand(Mode::write);
    const Signature signature = signatureOf("scatter", root);
    const T* source = nullptr;
    agree(communicator_, signature, [&] {
      checkRank("scatter", communicator_, root);
      checkLocalPart("scatter", whole);
      if (communicator_.rank() != root) return;
      Operand given{.range = {0, std::ranges::size(all)}};
      if constexpr (GridContainer<All>) given.shape = toShape(all.extents());
      checkSameExtents("scatter", whole, given);
      source = std::ranges::data(all);
    });
    // Opening the view discards the old values, so it waits until all ranks are content.
    HostView<T> block;
    agree(communicator_, signature, [&] { block = local_.hostWrite(); });
    scatterParts(whole, source, block.data(), root);
  }

  /// All the elements on rank `root`, and an empty container on the others. Collective; blocks,
  /// and downloads what is stale of each block.
  [[nodiscard]] Local gather(int root = 0) const { return collect("gather", root, false); }
  /// All the elements, on every rank. Otherwise as `gather`.
  [[nodiscard]] Local allGather() const { return collect("allGather", kEveryRank, true); }

  /// For the library's own use.
  [[nodiscard]] Operand operand(Mode mode, const AccessPattern& pattern = kOwnItems) const {
    Operand whole = operandOf(local_, mode, pattern);
    whole.range = {0, size()};
    if constexpr (kIsGrid) whole.shape = shape();
    whole.team = communicator_.team().get();
    whole.rows = &rows();
    return whole;
  }
  /// For the library's own use.
  [[nodiscard]] const std::shared_ptr<const Partition>& partition() const { return rows_; }

 protected:
  template <class Fill>
  Distributed(const char* name, const Sizes& sizes, const Fill& fill,
              const Communicator& communicator)
      : communicator_(communicator), sizes_(sizes), local_(makeLocal({}, uninitialized)) {
    agree(communicator_, signatureOf(name), [&] {
      checkedVolume(shape(), name);
      rows_ =
          std::make_shared<Partition>(Partition::even(shape().extents[0], communicator_.size()));
      local_ = makeLocal(withRows(rows().part(communicator_.rank()).size()), fill);
    });
  }
  Distributed(const Distributed&) = default;
  Distributed(Distributed&& other) noexcept
      : communicator_(other.communicator_),
        sizes_(std::exchange(other.sizes_, {})),
        rows_(std::move(other.rows_)),
        local_(std::move(other.local_)) {}
  Distributed& operator=(const Distributed& other) {
    if (this == &other) return *this;
    if (context() == other.context()) {
      local_ = other.local_;
    } else {
      local_ = Local(other.local_);
    }
    communicator_ = other.communicator_;
    sizes_ = other.sizes_;
    rows_ = other.rows_;
    return *this;
  }
  Distributed& operator=(Distributed&& other) noexcept {
    Distributed(std::move(other)).exchange(*this);
    return *this;
  }
  ~Distributed() = default;

  void exchange(Distributed& other) noexcept {
    std::swap(communicator_, other.communicator_);
    std::swap(sizes_, other.sizes_);
    rows_.swap(other.rows_);
    local_.swap(other.local_);
  }

  Communicator communicator_;
  Sizes sizes_;
  std::shared_ptr<const Partition> rows_;  // null once it has been moved from
  Local local_;

 private:
  static constexpr bool kIsGrid = GridContainer<Local>;

  [[nodiscard]] Shape shape() const {
    if constexpr (kIsGrid) {
      return toShape(sizes_);
    } else {
      return {1, {sizes_}};
    }
  }

  /// Each rank's rows, which in a vector are single elements.
  [[nodiscard]] const Partition& rows() const {
    static const Partition none;
    return rows_ ? *rows_ : none;
  }

  [[nodiscard]] Sizes withRows(std::size_t count) const {
    if constexpr (kIsGrid) {
      Sizes sizes = sizes_;
      sizes[0] = count;
      return sizes;
    } else {
      return count;
    }
  }

  template <class Fill>
  [[nodiscard]] Local makeLocal(const Sizes& sizes, const Fill& fill) const {
    return Local(sizes, fill, communicator_.context());
  }

  [[nodiscard]] Signature signatureOf(const char* name, int root = kEveryRank) const {
    return {.name = name,
            .size = size(),
            .shape = kIsGrid ? shape() : Shape(),
            .elementSize = sizeof(T),
            .root = root};
  }

  [[nodiscard]] Local collect(const char* name, int root, bool everywhere) const {
    const Operand whole = operand(Mode::read);
    Local all = makeLocal({}, uninitialized);
    HostView<const T> block;
    HostView<T> room;
    agree(communicator_, signatureOf(name, root), [&] {
      if (!everywhere) checkRank(name, communicator_, root);
      checkLocalPart(name, whole);
      block = local_.hostRead();
      if (everywhere || communicator_.rank() == root) all = makeLocal(sizes_, uninitialized);
      room = all.hostWrite();
    });
    gatherParts(whole, block.data(), room.data(), root);
    return all;
  }
};

}  // namespace mirrored::detail
