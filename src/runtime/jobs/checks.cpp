#include "runtime/jobs/checks.hpp"

#include "mirrored/device/message.hpp"

namespace mirrored::detail {
namespace {

/// An operand that gives its job a length.
struct Measured {
  const Operand* operand = nullptr;
  Length length{};
};

void checkAgreement(const Job& job, const Measured& a, const Measured& b) {
  const Shape& first = a.operand->shape;
  const Shape& second = b.operand->shape;
  if (a.operand->itemLength != b.operand->itemLength) {
    // An output has one element for each row of a grid.
    checkSize(job.name, "the output", b.length.items, a.length.items);
  } else if (first.rank != 0 && second.rank != 0 && first != second) {
    refuse(job.name, "operands of unequal shapes, ", describe(first), " and ", describe(second));
  } else if (a.length.elements != b.length.elements) {
    refuse(job.name, "operands of unequal sizes, ", a.length.elements, " and ", b.length.elements);
  }
}

/// The part of a grid that an operand touches, if that is known.
std::optional<Region> regionOf(const Operand& operand) {
  if (const std::optional<Region> own = operand.pattern->region(operand)) return own;
  if (operand.shape.rank == 0 || !operand.pattern->isItemForItem()) return {};
  return Region{operand.range.begin, operand.shape, {}, operand.shape};
}

bool isInPlace(const Operand& output, const Operand& other) {
  return other.mode == Mode::read && output.range == other.range &&
         output.pattern->isItemForItem() && other.pattern->isItemForItem();
}

[[gnu::noinline]] void checkOverlap(const Job& job, const Operand& output, const Operand& other) {
  if (!output.range.overlaps(other.range)) return;
  // A single result is written after everything has been read.
  if (output.mode == Mode::combine && output.range.size() == 1) return;
  const std::optional<Region> written = regionOf(output);
  const std::optional<Region> used = regionOf(other);
  if (written && used && written->avoids(*used)) return;
  refuse(job.name, "the output ", output.range, " overlaps the operand ", other.range,
         " other than element for element; use a separate output");
}

}  // namespace

std::string describe(const Shape& shape) {
  std::string text = std::to_string(shape.extents[0]);
  for (std::size_t k = 1; k < shape.rank; ++k) text += " x " + std::to_string(shape.extents[k]);
  return text;
}

// Each operand is compared with the last grid before it, or else with the first operand.
std::size_t checkSizes(const Job& job) {
  Measured model;
  for (const Operand& operand : job.operands) {
    operand.pattern->check(job.name, operand);
    const std::optional<Length> length = operand.length();
    if (!length) continue;
    if (model.operand != nullptr) checkAgreement(job, model, {&operand, *length});
    if (model.operand == nullptr || operand.shape.rank != 0) model = {&operand, *length};
  }
  const std::size_t count = model.length.items;
  if (count > kMaxBytes) {
    throw std::length_error(message(job.name, count, " indices exceed the most, ", kMaxBytes));
  }
  return count;
}

void checkOverlaps(const Job& job) {
  for (const Operand& output : job.operands) {
    if (output.mode == Mode::read) continue;
    for (const Operand& other : job.operands) {
      if (&other != &output && other.storage == output.storage && !isInPlace(output, other))
        checkOverlap(job, output, other);
    }
  }
}

bool sharesGaps(const Job& job, const Operand& output) {
  return std::ranges::any_of(job.operands, [&](const Operand& other) {
    return &other != &output && other.mode != Mode::read && other.storage == output.storage &&
           other.range.overlaps(output.range);
  });
}

std::size_t checkedVolume(const Shape& shape, const char* operation) {
  std::size_t bound = 1;
  std::size_t volume = 1;
  for (std::size_t k = 0; k < shape.rank; ++k) {
    if (shape.extents[k] > kMaxBytes / bound) {
      throw std::length_error(message(operation, describe(shape), " is too large"));
    }
    bound *= std::max<std::size_t>(shape.extents[k], 1);
    volume *= shape.extents[k];
  }
  return volume;
}

}  // namespace mirrored::detail
