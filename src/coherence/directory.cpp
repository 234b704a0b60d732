#include "coherence/directory.hpp"

#include <cassert>
#include <new>

namespace mirrored::detail {

template <std::regular_invocable<Holders> Change>
void Directory::update(Range range, Change change, Memory worker) {
  const auto ends = [&](const Settled& old) {
    return !isDevice(worker) || old.range.overlaps(range);
  };
  if (settled_) settled_->eraseIf(ends);
  validity_.update(range, [&](Holders old) {
    const Holders changed = change(old);
    assert(!changed.empty() && "an element has lost its last holder");
    return changed;
  });
}

void Directory::recordTransfer(const Transfer& transfer) {
  for (const Range range : transfer.ranges) {
    assert(isCurrent(validity_, range, transfer.from));
    recordReplica(range, transfer.to);
  }
}

void Directory::recordReplica(Range range, Memory memory) {
  update(range, [=](Holders holders) { return holders.with(memory); }, memory);
}

void Directory::recordDrop(Range range, Memory memory) {
  update(range, [=](Holders holders) { return holders.without(memory); });
}

void Directory::recordZeroedHost() {
  update(kEverything,
         [](Holders holders) { return holders.has(kZeros) ? holders.with(kHost) : holders; });
}

void Directory::recordWrite(Range range, Memory writer) {
  ++writeCount_;
  update(range, [=](Holders) { return Holders::only(writer); }, writer);
}

void Directory::recordPossibleHostWrite(Range range) {
  ++writeCount_;
  update(range,
         [](Holders holders) { return holders.has(kHost) ? Holders::only(kHost) : holders; });
}

void Directory::recordArrival(Range range, Holders holders) {
  ++writeCount_;
  update(range, [=](Holders) { return holders; });
}

void Directory::recordZeros(Range range) {
  ++writeCount_;
  update(range,
         [](Holders holders) { return holders.has(kZeros) ? holders : Holders::only(kZeros); });
}

void Directory::recordOverwrite(const Transfer& copy) {
  ++writeCount_;
  for (const Range range : copy.ranges) {
    update(range, [&](Holders holders) {
      return holders == Holders::only(copy.to) ? holders : holders.without(copy.to);
    });
  }
}

void Directory::recordCopy(const Transfer& copy) {
  ++writeCount_;
  for (const Range range : copy.ranges) {
    update(range, [&](Holders holders) {
      return (holders.has(kZeros) ? Holders() : holders).with(copy.to);
    });
  }
}

void Directory::takeFrom(Directory& other) {
  validity_ = std::exchange(other.validity_, Validity(Holders::only(kZeros)));
  for (Directory* const changed : {this, &other}) {
    changed->settled_.reset();
    ++changed->writeCount_;
  }
}

void Directory::recordHostAccess(Access access) {
  if (settled_) settled_->clear();  // on every device
  if (writes(access)) ++writeCount_;
}

void Directory::settle(Range range, Access access, Memory device) {
  if (!settled_) settled_.reset(new (std::nothrow) SettledList);
  if (!settled_) return;
  settled_->eraseIf([=](const Settled& old) { return old.device == device; });
  if (settled_->size() < kMostSettled) settled_->push_back({range, device, access});
}

}  // namespace mirrored::detail
