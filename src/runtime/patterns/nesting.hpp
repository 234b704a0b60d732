#pragma once

#include "mirrored/runtime/operand_list.hpp"
#include "runtime/jobs/inspector.hpp"

namespace mirrored::detail {

/// An input that a job reaches through another numbering, as the segments of a sparse matrix reach
/// its values. It is the pattern of the input's marker, and wraps the patterns of its operands.
class Nesting : public ItemPattern, public Inspector {
 public:
  /// If the input's operands disagree, `check` throws for that: over MPI, on every rank.
  Nesting(const char* name, std::span<const Operand> inner);
  Nesting(const Nesting&) = delete;
  Nesting& operator=(const Nesting&) = delete;

  /// The input's own operands, and the number and shape of its positions.
  [[nodiscard]] std::span<const Operand> inner() const { return inner_; }
  [[nodiscard]] std::size_t innerCount() const { return innerCount_; }
  [[nodiscard]] Shape innerShape() const;
  /// The marker and the wrapped operands, for a job of `count` positions. They refer to this.
  [[nodiscard]] std::vector<Operand> operands(std::size_t count, const Shape& shape = {}) const;
  /// Adds those to a list.
  void addBehindMarker(OperandList& list, std::size_t count, const Shape& shape = {}) const;

  /// The input's positions that the job's `positions` read.
  [[nodiscard]] virtual Range innerOf(Range positions) const = 0;

  [[nodiscard]] Touched touchedBy(const Operand& marker, Range items) const final {
    return {innerOf(marker.positionsOf(items)), {}};
  }
  [[nodiscard]] Footprint footprint(const Operand& /*marker*/) const final { return {}; }
  void check(const char* operation, const Operand& marker) const final;
  [[nodiscard]] Inspector* inspector() const final { return dependsOnData() ? self_ : nullptr; }

  void inspect(Range positions, const Worker& worker) override;
  void prepare(Range positions, const Worker& worker) override;
  void localize(Range positions, Lender& lender) override;

 protected:
  ~Nesting() = default;

 private:
  /// The pattern of one of the input's operands in the job.
  class Wrapped final : public AccessPattern {
   public:
    Wrapped(const Nesting& nesting, const Operand& inner) : nesting_(nesting), inner_(inner) {}

    [[nodiscard]] Touched touchedBy(const Operand& operand, Range items) const override;
    [[nodiscard]] Footprint footprint(const Operand& operand) const override;
    [[nodiscard]] bool isItemForItem() const override;
    [[nodiscard]] bool canLead() const override;
    [[nodiscard]] std::size_t itemAt(const Operand& operand, std::size_t element) const override;
    [[nodiscard]] std::optional<Region> region(const Operand& operand) const override;
    [[nodiscard]] bool isIndirect() const override { return true; }

   private:
    const Nesting& nesting_;
    const Operand& inner_;
  };

  /// Passes each of `operands()` to `add`, which returns its own copy.
  template <std::invocable<const Operand&> Add>
  void addEach(const Add& add, std::size_t count, const Shape& shape) const;

  /// Whether the job must inspect it.
  [[nodiscard]] virtual bool dependsOnData() const;
  /// How many of the input's positions those of the job read.
  [[nodiscard]] virtual Footprint spread() const { return {0, 1}; }
  /// Whether `innerOf` changes nothing.
  [[nodiscard]] virtual bool keepsPositions() const { return false; }
  /// Whether work should be able to follow the input's containers. If so, `outerAt` gives about the
  /// first of the job's positions that reads one of the input's.
  [[nodiscard]] virtual bool letsInputLead() const { return keepsPositions(); }
  [[nodiscard]] virtual std::size_t outerAt(std::size_t inner) const { return inner; }

  static constexpr std::size_t kUsualOperands = 6;

  Inspector* self_ = this;
  ShortList<Operand, kUsualOperands> inner_;
  std::size_t innerCount_ = 0;
  std::exception_ptr flaw_;
  ShortList<Wrapped, kUsualOperands> wrapped_;
};

/// An input of a job whose only item reads all of it.
class InOneItem final : public Nesting {
 public:
  using Nesting::Nesting;

  [[nodiscard]] Range innerOf(Range /*item*/) const override { return {0, innerCount()}; }

 private:
  [[nodiscard]] Footprint spread() const override { return {0, innerCount()}; }
};

/// Some consecutive positions of an input, numbered from 0.
class Excerpt final : public Nesting {
 public:
  Excerpt(const char* name, std::span<const Operand> inner, Range positions)
      : Nesting(name, inner), first_(positions.begin) {}

  [[nodiscard]] Range innerOf(Range positions) const override { return positions.shifted(first_); }

 private:
  [[nodiscard]] bool letsInputLead() const override { return true; }
  [[nodiscard]] std::size_t outerAt(std::size_t inner) const override {
    return inner - std::min(inner, first_);
  }

  std::size_t first_;
};

}  // namespace mirrored::detail
