#include "device/batch/rhythm.hpp"

#include <utility>

namespace mirrored::detail {
namespace {

// The lengths of a run's first stretches.
constexpr std::size_t kRamp[] = {1, 4, 8};
// A GPU rests for about one small kernel's time between two graphs.
constexpr std::size_t kShortestSteady = 16;

}  // namespace

bool Rhythm::isSteady() const { return stretch_.stage == std::size(kRamp); }

// After an even number of turns, containers that a loop swaps are back in their places.
bool Rhythm::endsBefore(Hash shape) const {
  if (!isSteady() || stretch_.length < kShortestSteady * scale_) return false;
  if (stretch_.isKnown && facts_.has(hashWith(stretch_.hash, shape))) return false;
  return shape == stretch_.first ? stretch_.firsts % 2 == 0
                                 : facts_.has(hashWith(shape, beganStretch));
}

bool Rhythm::expects(Hash shape) const {
  return stretch_.isHeld && facts_.has(hashWith(stretch_.hash, shape));
}

void Rhythm::add(Hash shape, int device) {
  if (const auto bit = static_cast<std::size_t>(device); !devices_[bit])
    scale_ = devices_.set(bit).count();
  if (stretch_.length++ == 0) stretch_.first = shape;
  if (shape == stretch_.first) ++stretch_.firsts;
  stretch_.hash = hashWith(stretch_.hash, shape);
  stretch_.isKnown = facts_.add(stretch_.hash);
  stretch_.isHeld = stretch_.isHeld && stretch_.isKnown;
  run_ = hashWith(run_, shape);
}

bool Rhythm::endsHere() const {
  if (!isSteady()) return stretch_.length == kRamp[stretch_.stage] * scale_;
  return stretch_.length == kLongest * scale_ ||
         (stretch_.isKnown && facts_.has(hashWith(stretch_.hash, wasCut)));
}

bool Rhythm::cut() {
  const bool repeats = noteEnd(wasCut);
  if (isSteady()) facts_.add(hashWith(stretch_.first, beganStretch));
  stretch_ = {.stage = stretch_.stage + (isSteady() ? 0 : 1)};
  return repeats;
}

bool Rhythm::suspend() {
  const bool repeats = noteEnd(wasBroken);
  stretch_.isHeld = stretch_.length == 0;
  awaitsPause_ = true;
  return repeats;
}

bool Rhythm::endRun() {
  const bool repeats = noteEnd(wasBroken);
  stretch_ = {};
  run_ = 0;
  devices_.reset();
  awaitsPause_ = false;
  return repeats;
}

// A pause that comes as a surprise may be the system's doing. So it leaves the cuts where they are.
void Rhythm::notePause(bool pauses) {
  if (std::exchange(awaitsPause_, false)) {
    pauses ? static_cast<void>(endRun()) : facts_.remove(hashWith(run_, pauseFollows));
  } else if (pauses) {
    facts_.add(hashWith(std::exchange(run_, 0), pauseFollows));
    stretch_.isHeld = stretch_.length == 0;
  }
}

}  // namespace mirrored::detail
