#include "runtime/jobs/schedule.hpp"

namespace mirrored::detail {
namespace {

bool isContainer(const Operand& operand) { return operand.storage != nullptr; }

Range wrappedItems(Range items, std::size_t radius, std::size_t total) {
  if (items.begin < radius) return {total - std::min(total, radius - items.begin), total};
  if (items.end + radius > total) return {0, std::min(total, items.end + radius - total)};
  return {};
}

// Parts of a slice or of a row-wise job stay with the device that owns their first element.
Shares sharesOfSlice(const Operand& lead, int deviceCount, std::pmr::memory_resource* memory) {
  Mirror& mirror = lead.storage->mirror();
  Shares shares = Splitter::split(mirror.spread().distribution, deviceCount, mirror.size(),
                                  mirror.spread().rowLength, memory);
  const auto itemAt = [&](std::size_t element) {
    return ceilDiv(std::clamp(element, lead.range.begin, lead.range.end) - lead.range.begin,
                   lead.itemLength);
  };
  for (Share& share : shares) share.items = {itemAt(share.items.begin), itemAt(share.items.end)};
  return shares;
}

bool repeatsEarlier(const Job& job, const Operand& operand) {
  return std::any_of(job.operands.data(), &operand, [&](const Operand& earlier) {
    return earlier.storage == operand.storage && earlier.range == operand.range &&
           earlier.reach == operand.reach;
  });
}

}  // namespace

const Operand* leadOperand(const Job& job) {
  const Operand* lead = nullptr;
  for (const Operand& operand : job.operands) {
    if (!isContainer(operand)) continue;
    if (operand.reach == Reach::own) return &operand;
    if (lead == nullptr) lead = &operand;
  }
  return lead;
}

Runtime& runtimeOf(const Job& job) {
  const Operand* const lead = leadOperand(job);
  return lead == nullptr ? Context::global().runtime() : lead->storage->mirror().runtime();
}

Shares splitItems(const Job& job, std::size_t total, std::pmr::memory_resource* memory) {
  const int deviceCount = runtimeOf(job).deviceCount();
  if (deviceCount == 1) return Shares({{0, itemsToDo(job, total)}}, memory);
  const Operand* const lead = leadOperand(job);
  Shares shares(memory);
  if (lead == nullptr) {
    shares = Splitter::split(Distribution::blocks(), deviceCount, total, 1, memory);
  } else if (lead->reach == Reach::own && !lead->range.empty()) {
    shares = sharesOfSlice(*lead, deviceCount, memory);
  } else {
    shares = Splitter::split(lead->storage->mirror().spread().distribution, deviceCount, total, 1,
                             memory);
  }
  for (Share& share : shares) share.items = share.items.intersect(job.frame.only);
  std::erase_if(shares, [&](const Share& share) { return share.items.empty() && total != 0; });
  if (total == 0) shares.resize(1);
  return shares;
}

Range itemsNeeded(const Job& job, const Operand& operand, Range items, std::size_t total) {
  switch (operand.reach) {
    case Reach::own:
      return items;
    case Reach::whole:
      return {0, operand.range.size()};
    case Reach::halo:
      return withHalo(items, job.radius, total);
    case Reach::wrapped:
      return wrappedItems(items, job.radius, total);
    case Reach::result:
      break;
  }
  return {};
}

std::size_t bytesPerItem(const Job& job) {
  std::size_t bytes = 0;
  for (const Operand& operand : job.operands) {
    if (isContainer(operand)) bytes += operand.itemLength * operand.storage->mirror().elementSize();
  }
  return bytes;
}

Footprint footprintOf(const Job& job, Memory device, std::size_t total) {
  Footprint footprint;
  for (const Operand& operand : job.operands) {
    if (!isContainer(operand) || repeatsEarlier(job, operand)) continue;
    Mirror& mirror = operand.storage->mirror();
    const auto present = mirror.devices().find(device, operand.range);
    if (present && present->held()) continue;

    const std::size_t itemBytes = operand.itemLength * mirror.elementSize();
    if (operand.reach == Reach::whole) footprint.fixed += operand.range.size() * itemBytes;
    if (operand.reach == Reach::halo)
      footprint.fixed += std::min(2 * job.radius, total - 1) * itemBytes;
    if (operand.reach == Reach::halo || operand.reach == Reach::own) footprint.perItem += itemBytes;
  }
  return footprint;
}

}  // namespace mirrored::detail
