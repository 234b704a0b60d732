#include "mirrored/device/message.hpp"
#include "runtime/jobs/schedule.hpp"

namespace mirrored::detail {
namespace {

bool isSplit(const Operand& operand) {
  return operand.reach != Reach::whole && operand.reach != Reach::result;
}

// Rows of no elements can only be counted from the shape.
std::size_t itemCount(const Operand& operand) {
  return operand.itemLength == 0 ? operand.shape.extents[0]
                                 : operand.range.size() / operand.itemLength;
}

void checkAgreement(const Job& job, const Operand& a, const Operand& b) {
  if (a.itemLength != b.itemLength) {
    // An output has one element for each row of a grid.
    checkSize(job.name, "the output", itemCount(b), itemCount(a));
  } else if (a.shape.rank != 0 && b.shape.rank != 0 && a.shape != b.shape) {
    refuse(job.name, "operands of unequal shapes, ", describe(a.shape), " and ", describe(b.shape));
  } else if (a.range.size() != b.range.size()) {
    refuse(job.name, "operands of unequal sizes, ", a.range.size(), " and ", b.range.size());
  }
}

void checkOverlap(const Job& job, const Operand& output, const Operand& other) {
  if (!output.range.overlaps(other.range)) return;
  // A result of one element is written after everything has been read.
  if (output.reach == Reach::result && output.range.size() == 1) return;
  const bool inPlace = !writes(other.access) && output.range == other.range &&
                       output.reach == Reach::own && other.reach == Reach::own;
  if (!inPlace) {
    refuse(job.name, "the output ", output.range, " overlaps the operand ", other.range,
           " other than element for element; use a separate output");
  }
}

}  // namespace

std::string describe(const Shape& shape) {
  std::string text = std::to_string(shape.extents[0]);
  for (std::size_t k = 1; k < shape.rank; ++k) text += " x " + std::to_string(shape.extents[k]);
  return text;
}

std::size_t checkSizes(const Job& job) {
  if (job.radius > kMaxBytes) {
    refuse(job.name, "the radius ", static_cast<std::ptrdiff_t>(job.radius),
           " is not between 0 and ", kMaxBytes);
  }
  const Operand& first = *std::ranges::find_if(job.operands, isSplit);
  const Operand* shaped = &first;
  for (const Operand& operand : job.operands) {
    if (operand.reach == Reach::result) {
      checkSize(job.name, "the output", operand.range.size(), job.results);
    }
    if (!isSplit(operand)) continue;
    checkAgreement(job, *shaped, operand);
    if (operand.shape.rank != 0) shaped = &operand;
  }
  const std::size_t count = itemCount(first);
  if (count > kMaxBytes) {
    throw std::length_error(message(job.name, count, " indices exceed the most, ", kMaxBytes));
  }
  return count;
}

std::size_t checkOperands(const Job& job) {
  const std::size_t count = checkSizes(job);
  for (const Operand& output : job.operands) {
    if (!writes(output.access)) continue;
    for (const Operand& other : job.operands) {
      if (&other != &output && other.storage == output.storage) checkOverlap(job, output, other);
    }
  }
  return count;
}

void throwBadEdgeConstant() {
  refuse("stencil", "the edge's constant is a number, which does not convert to the element type");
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
