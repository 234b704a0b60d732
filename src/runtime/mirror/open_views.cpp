#include "runtime/mirror/open_views.hpp"

#include <algorithm>
#include <bit>

#include "coherence/planner.hpp"
#include "device/memory_name.hpp"
#include "mirrored/device/message.hpp"

namespace mirrored::detail {
namespace {

[[noreturn]] void throwConflict(const OpenView& view, Range range, const char* operation) {
  throw AccessConflict(message(operation, "needs elements ", range, ", but a ",
                               writes(view.access) ? "writing" : "reading", " view of ", view.range,
                               " is open on ", nameOf(view.memory)));
}

}  // namespace

OpenViews::Place OpenViews::ByPlace::placeOf(const OpenView& view) {
  return {writes(view.access), static_cast<int>(std::bit_width(view.range.size() - 1)),
          view.range.begin, view.number};
}

// Views are mostly opened in order, and closed in order or in reverse.
const OpenView* OpenViews::add(OpenView view) {
  if (!kept_) kept_ = std::make_unique<Kept>();
  view.number = ++kept_->lastNumber;
  const Place place = ByPlace::placeOf(view);
  kept_->classes[place.writes ? 1 : 0] |= std::uint64_t{1} << place.sizeClass;
  return &*kept_->views.insert(kept_->views.end(), std::move(view));
}

void OpenViews::remove(const OpenView& view) noexcept {
  auto& views = kept_->views;
  if (&view == &*views.begin()) {
    views.erase(views.begin());
  } else {
    views.erase(&view == &*views.rbegin() ? std::prev(views.end()) : views.find(view));
  }
  if (views.empty()) std::ranges::fill(kept_->classes, 0);
}

template <std::invocable<OpenViews::Place> Visit>
void OpenViews::forEachClass(Access access, Visit visit) const {
  if (!kept_) return;
  for (int writing = writes(access) ? 0 : 1; writing != 2; ++writing) {
    for (std::uint64_t rest = kept_->classes[writing]; rest != 0; rest &= rest - 1)
      visit(Place{writing != 0, std::countr_zero(rest), 0, 0});
  }
}

template <std::predicate<const OpenView&> Test>
const OpenView* OpenViews::findConflict(Range range, Access access, Test test) const {
  const OpenView* found = nullptr;
  forEachClass(access, [&](Place from) {
    Place to = from;
    to.begin = range.end;
    from.begin = range.begin - std::min(range.begin, (std::size_t{1} << from.sizeClass) - 1);
    for (auto view = kept_->views.lower_bound(from);
         found == nullptr && view != kept_->views.end() && ByPlace()(*view, to); ++view) {
      if (view->range.overlaps(range) && test(*view)) found = &*view;
    }
  });
  return found;
}

const OpenView* OpenViews::firstConflict(Range range, Access access) const {
  return findConflict(range, access, [](const OpenView&) { return true; });
}

void OpenViews::checkEach(Range range, Access access, const char* operation) const {
  if (const OpenView* const view = firstConflict(range, access))
    throwConflict(*view, range, operation);
}

void OpenViews::checkNoneIn(Memory memory, Range range, const char* operation) const {
  const auto isThere = [=](const OpenView& view) { return view.memory == memory; };
  if (const OpenView* const view = findConflict(range, Access::write, isThere))
    throwConflict(*view, range, operation);
}

std::vector<Range> OpenViews::freeFor(Range range, Access access) const {
  Validity viewers;
  findConflict(range, access, [&](const OpenView& view) {
    viewers.assign(view.range, Holders::only(view.memory));
    return false;
  });
  return rangesWhere(viewers, range, [](Holders holders) { return holders.empty(); });
}

// No view that conflicts overlaps `core`, so each lies wholly to one side of it.
Range OpenViews::clip(Range wide, Range core, Access access) const {
  forEachClass(access, [&](Place place) {
    const auto isOfClass = [&](const OpenView& view) {
      const Place other = ByPlace::placeOf(view);
      return other.writes == place.writes && other.sizeClass == place.sizeClass;
    };
    place.begin = core.begin;
    const auto next = kept_->views.lower_bound(place);
    if (next != kept_->views.end() && isOfClass(*next))
      wide.end = std::min(wide.end, next->range.begin);
    for (auto view = std::make_reverse_iterator(next);
         view != kept_->views.rend() && isOfClass(*view) &&
         view->range.begin + (std::size_t{1} << place.sizeClass) > wide.begin;
         ++view) {
      wide.begin = std::max(wide.begin, view->range.end);
    }
  });
  return wide;
}

}  // namespace mirrored::detail
