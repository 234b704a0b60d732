#include "runtime/patterns/answers.hpp"
#include "runtime/patterns/ghosts.hpp"
#include "runtime/patterns/lender.hpp"

namespace mirrored::detail {
namespace {

constexpr const char* kGathered = "gathered";
constexpr Operand kNoArray{};
// A hull of this size costs no more to copy than to look into.
constexpr std::size_t kSmallHullBytes = 8192;

/// The patterns of `gathered`. A first pass over the index finds its hull, which is all that
/// planning needs, and all that a reader needs that has the hull already. Any other gets `Ghosts`.
class Gather final : public Nesting {
 public:
  Gather(std::span<const Operand> index, const Operand& array, IndexSteps&& steps)
      : Nesting(kGathered, index), array_(array), steps_(std::move(steps)) {}

  void addTo(OperandList& list) const {
    Shape shape = innerShape();
    if (array_.shape.rank > 1) {
      shape = array_.shape;
      shape.extents[0] = innerCount();
      checkedVolume(shape, kGathered);
    }
    addBehindMarker(list, innerCount() * width_, shape);
    for (const Piece& piece : pieces_)
      list.add(piece.isTable() ? kNoArray : array_).pattern = &piece;
  }

  [[nodiscard]] Range innerOf(Range positions) const override {
    return positions.inUnitsOf(width_);
  }

  void inspect(Range positions, const Worker& worker) override {
    const Integers index = indexOf(positions, worker);
    if (hulls_.has(index.positions, worker)) return;
    Nesting::inspect(positions, worker);
    hulls_.add(index.positions,
               index.checkedHull(steps_.bound, rows_, array_.shape.rank > 1 ? "rows" : "elements"));
  }

  void prepare(Range positions, const Worker& worker) override {
    const Integers index = indexOf(positions, worker);
    const bool isChunk = !hulls_.has(index.positions, worker);
    if (isChunk) inspect(positions, worker);
    prepared_.drop(worker.memory);
    if (array_.team == nullptr && !readsInPlace(index, isChunk)) {
      Far far{ghostsOf(index, {})};
      if (far.ghosts->table) {
        far.values = far.ghosts->packing.valuesOf(*array_.storage, array_.range.begin,
                                                  worker.memory, kGathered);
      }
      prepared_.set(worker.memory, index.positions, std::move(far));
    }
    Nesting::prepare(positions, worker);
  }

  // The rank's block is near, and all its launches share the ghosts that it borrows.
  void localize(Range positions, Lender& lender) override {
    Nesting::localize(positions, lender);
    if (array_.team == nullptr) return;
    block_ = lender.ownBlock(array_);
    if (!positions.empty()) {
      inspect(positions, lender.worker());
      const Integers index = indexOf(positions, lender.worker());
      const Range own = block_.inUnitsOf(width_);
      if (!own.contains(hulls_.of(index.positions))) borrowed_.ghosts = ghostsOf(index, own);
    }
    borrowed_.values = lender.borrow(
        array_, borrowed_.ghosts ? borrowed_.ghosts->packing.runs() : std::span<const Range>());
  }

 private:
  /// Ghosts, and their current values.
  struct Far {
    std::shared_ptr<Ghosts> ghosts;
    std::shared_ptr<Storage> values{};
  };

  /// The pattern of one of the three operands that follow the index.
  class Piece final : public AccessPattern {
   public:
    enum Kind : std::uint8_t { near, table, ghosts };

    Piece(const Gather& gather, Kind kind) : gather_(gather), kind_(kind) {}

    [[nodiscard]] bool isTable() const { return kind_ == table; }

    [[nodiscard]] Touched touchedBy(const Operand& operand, Range items) const override {
      const Range index = gather_.innerOf(operand.positionsOf(items));
      const Far* const own = gather_.prepared_.find(index);
      if (kind_ == near) {
        const Range named =
            own != nullptr ? own->ghosts->near : gather_.hulls_.of(index).scaled(gather_.width_);
        const Range run = named.intersect(gather_.block_);
        if (run.empty()) return {};
        return {run, run.countedFrom(gather_.block_.begin).shifted(gather_.array_.range.begin)};
      }
      const Far& far = own != nullptr ? *own : gather_.borrowed_;
      if (!far.ghosts || !far.ghosts->table) return {};
      Storage* const array = (isTable() ? far.ghosts->table : far.values).get();
      return {{0, array->size}, {0, array->size}, array};
    }

    // A row is taken whole, however little of it the items need.
    [[nodiscard]] Footprint footprint(const Operand& operand) const override {
      if (kind_ != ghosts || operand.range.empty()) return {};
      const std::size_t entry = ceilDiv(sizeof(GhostRun), gather_.rowBytes());
      const std::shared_ptr<Storage>& borrowed = gather_.borrowed_.values;
      return {gather_.width_ - 1 + (borrowed ? borrowed->size : 0),
              (1 + entry) * operand.itemLength};
    }
    [[nodiscard]] bool isIndirect() const override { return true; }

   private:
    const Gather& gather_;
    Kind kind_;
  };

  [[nodiscard]] bool dependsOnData() const override { return true; }
  [[nodiscard]] bool keepsPositions() const override { return width_ == 1; }
  [[nodiscard]] std::size_t rowBytes() const { return width_ * array_.storage->elementSize; }

  [[nodiscard]] Integers indexOf(Range positions, const Worker& worker) const {
    return {kGathered, steps_.input, inner(), innerOf(positions), worker};
  }

  [[nodiscard]] std::shared_ptr<Ghosts> ghostsOf(const Integers& index,
                                                 std::optional<Range> near) const {
    const GhostSearch search{index, steps_, hulls_.of(index.positions), width_, rowBytes(), near};
    const Range key = near.value_or(kEverything);
    return index.recall(
        Memo::Topic::ghosts, [&] { return findGhosts(search); }, width_, rowBytes(), key.begin,
        key.end);
  }

  /// Whether bringing the whole hull is sure to be cheap, so that the index need not be looked
  /// into.
  [[nodiscard]] bool readsInPlace(const Integers& index, bool isChunk) const {
    const Range hull = hulls_.of(index.positions).scaled(width_).shifted(array_.range.begin);
    const Lack lack = lackOf(*array_.storage, hull, index.worker.memory);
    if (lack.elements == 0) return true;
    const std::size_t size = array_.storage->elementSize;
    if (hull.size() * size > roomOn(index.worker) / 2) return false;
    // What one chunk brings of a table that fits, the others find there.
    const std::size_t count = isChunk ? innerCount() : index.positions.size();
    const bool isCheaper = lack.elements * size <= count * bytesToPack(rowBytes());
    const bool isTopUp = lack.isOnHost && 8 * lack.elements <= hull.size();
    return isCheaper && (isChunk || isTopUp || hull.size() * size <= kSmallHullBytes);
  }

  const Operand array_;
  const IndexSteps steps_;
  const std::size_t width_ = rowLengthOf(array_.shape);
  const std::size_t rows_ = array_.shape.rank == 0 ? array_.range.size() : array_.shape.extents[0];
  const Piece pieces_[3] = {{*this, Piece::near}, {*this, Piece::table}, {*this, Piece::ghosts}};
  Range block_{0, array_.range.size()};  // the elements that this process has
  Findings hulls_;
  Prepared<Far> prepared_;
  Far borrowed_;
};

}  // namespace

void addGather(OperandList& list, const Operand& array, IndexSteps steps) {
  const std::size_t first = steps.input.firstOperand;
  const Gather& gather = list.arena.make<Gather>(list.from(first), array, std::move(steps));
  list.dropFrom(first);
  gather.addTo(list);
}

}  // namespace mirrored::detail
