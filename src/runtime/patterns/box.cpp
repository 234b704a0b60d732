#include "mirrored/runtime/indirect.hpp"
#include "runtime/jobs/inspector.hpp"
#include "runtime/patterns/answers.hpp"
#include "runtime/patterns/packing.hpp"

namespace mirrored::detail {
namespace {

/// The pattern of a box: each item touches the hull of its own elements. Its `Touched::items` are
/// those elements too.
class BoxHull : public AccessPattern {
 public:
  explicit BoxHull(const Region& box) : box_(box) {}

  [[nodiscard]] Operand operandIn(Storage& storage) const {
    return {.storage = &storage,
            .range = box_.hullOf({0, box_.size()}),
            .shape = box_.shape,
            .pattern = this};
  }

  [[nodiscard]] Touched touchedBy(const Operand& operand, Range items) const override {
    const Range hull = box_.hullOf(operand.positionsOf(items));
    return {hull, hull};
  }
  [[nodiscard]] std::optional<Length> length(const Operand& operand) const final {
    return Length{box_.size() / operand.itemLength, box_.size()};
  }
  [[nodiscard]] bool isItemForItem() const final { return true; }
  [[nodiscard]] std::size_t itemAt(const Operand& operand, std::size_t element) const final {
    return ceilDiv(box_.positionAt(element), operand.itemLength);
  }
  [[nodiscard]] std::optional<Region> region(const Operand& /*operand*/) const final {
    return box_;
  }

 protected:
  ~BoxHull() = default;

  Region box_;
};

/// A box that is written. The items of its job are rows.
class WrittenBox final : public BoxHull {
 public:
  using BoxHull::BoxHull;

  [[nodiscard]] Footprint footprint(const Operand& operand) const override {
    return {0, std::min(rowLengthOf(box_.grid), operand.range.size())};
  }
};

/// A box that is read: in place, unless it is sparse and the reader lacks some of its hull.
class ReadBox final : public BoxHull, public Inspector {
 public:
  ReadBox(Storage& storage, const Region& box) : BoxHull(box), storage_(storage) {}

  [[nodiscard]] Operand packedOperand() const { return packedElements_.operandIn(storage_); }

  [[nodiscard]] Touched touchedBy(const Operand& operand, Range items) const override {
    if (packed_.find(operand.positionsOf(items)) != nullptr) return {};
    return BoxHull::touchedBy(operand, items);
  }
  [[nodiscard]] Footprint footprint(const Operand& operand) const override {
    return {0, (operand.range.size() == box_.size() ? 1 : 2) * operand.itemLength};
  }
  [[nodiscard]] Inspector* inspector() const override { return self_; }

  void inspect(Range /*positions*/, const Worker& /*worker*/) override {}

  void prepare(Range positions, const Worker& worker) override {
    packed_.drop(worker.memory);
    const Range hull = box_.hullOf(positions);
    if (!box_.isSparse(positions) || lackOf(storage_, hull, worker.memory).elements == 0) return;
    const auto& [g0, g1, g2, g3] = box_.grid.extents;
    const auto& [s0, s1, s2, s3] = box_.shape.extents;
    const Memo::Key key{Memo::Topic::box,
                        {hull.begin, positions.begin, positions.end, g1, g2, g3, s1, s2, s3}};
    const auto packing =
        Memo::of<Packing>(storage_, hull, key, [&] { return Packing(box_.runsOf(positions)); });
    packed_.set(worker.memory, positions, packing->valuesOf(storage_, 0, worker.memory, "box"));
  }

 private:
  /// The pattern of the packed elements. Its `Touched::items` are their positions.
  class PackedElements final : public BoxHull {
   public:
    explicit PackedElements(const ReadBox& owner) : BoxHull(owner.box_), owner_(owner) {}

    [[nodiscard]] Touched touchedBy(const Operand& operand, Range items) const override {
      const Range positions = operand.positionsOf(items);
      const std::shared_ptr<Storage>* const values = owner_.packed_.find(positions);
      return values == nullptr ? Touched{}
                               : Touched{positions, {0, positions.size()}, values->get()};
    }
    [[nodiscard]] Footprint footprint(const Operand& /*operand*/) const override { return {}; }

   private:
    const ReadBox& owner_;
  };

  Inspector* self_ = this;
  Storage& storage_;
  PackedElements packedElements_{*this};
  Prepared<std::shared_ptr<Storage>> packed_;
};

}  // namespace

void addBoxInput(OperandList& list, Storage& storage, const Region& box) {
  const ReadBox& pattern = list.arena.make<ReadBox>(storage, box);
  list.add(pattern.operandIn(storage));
  list.add(pattern.packedOperand());
}

void addBoxOutput(OperandList& list, Storage& storage, const Region& box,
                  const NumberFormat* numbers) {
  Operand operand = list.arena.make<WrittenBox>(box).operandIn(storage);
  operand.mode = operand.range.size() == box.size() ? Mode::write : Mode::update;
  operand.numbers = numbers;
  list.add(operand);
}

}  // namespace mirrored::detail
