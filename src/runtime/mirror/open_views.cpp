#include "runtime/mirror/open_views.hpp"

#include <algorithm>

#include "coherence/planner.hpp"
#include "device/memory_name.hpp"
#include "mirrored/device/message.hpp"

namespace mirrored::detail {
namespace {

bool conflicts(const OpenView& view, Range range, Access access) {
  return view.range.overlaps(range) && (writes(view.access) || writes(access));
}

[[noreturn]] void throwConflict(const OpenView& view, Range range, const char* operation) {
  throw AccessConflict(message(operation, "needs elements ", range, ", but a ",
                               writes(view.access) ? "writing" : "reading", " view of ", view.range,
                               " is open on ", nameOf(view.memory)));
}

}  // namespace

std::uint64_t OpenViews::add(OpenView view) {
  view.id = ++lastId_;
  views_.push_back(std::move(view));
  return lastId_;
}

OpenView OpenViews::remove(std::uint64_t id) noexcept {
  const auto place = std::ranges::find(views_, id, &OpenView::id);
  OpenView view = std::move(*place);
  views_.erase(place);
  return view;
}

bool OpenViews::conflictWith(Range range, Access access) const {
  return std::ranges::any_of(views_,
                             [&](const OpenView& view) { return conflicts(view, range, access); });
}

void OpenViews::checkEach(Range range, Access access, const char* operation) const {
  for (const OpenView& view : views_) {
    if (conflicts(view, range, access)) throwConflict(view, range, operation);
  }
}

void OpenViews::checkNoneIn(Memory memory, Range range, const char* operation) const {
  for (const OpenView& view : views_) {
    if (view.memory == memory && view.range.overlaps(range)) throwConflict(view, range, operation);
  }
}

std::vector<Range> OpenViews::freeFor(Range range, Access access) const {
  Validity viewers;
  for (const OpenView& view : views_) {
    if (conflicts(view, range, access)) viewers.assign(view.range, Holders::only(view.memory));
  }
  return rangesWhere(viewers, range, [](Holders holders) { return holders.empty(); });
}

Range OpenViews::clip(Range wide, Range core, Access access) const {
  for (const OpenView& view : views_) {
    if (!conflicts(view, wide, access)) continue;
    if (view.range.end <= core.begin) {
      wide.begin = view.range.end;
    } else {
      wide.end = view.range.begin;
    }
  }
  return wide;
}

}  // namespace mirrored::detail
