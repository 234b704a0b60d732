#pragma once

#include "world.hpp"

// The steps of a random program that concern launch batches.
namespace model {

inline void openOrCloseABatch(World& w) {
  if (w.below(1 + 2 * w.batches.size()) == 0) {
    w.batches.push_back(std::make_unique<LaunchBatch>(w.context));
  } else {
    w.batches.pop_back();
  }
}

inline void flushOrPause(World& w) {
  w.oneOf([&] { LaunchBatch(w.context).flush(); },
          [&] { passTime(w.context, std::chrono::microseconds(w.below(200))); },
          [&] { openOrCloseABatch(w); });
}

/// A batch can hold the upload of one element, whose value is then an argument.
inline void setAnElement(World& w) {
  Part p = w.part(0, 1);
  p.ours.set(0, p.model[0] = w.turn);
  Budget::hostWritesElement(p, 0);
}

}  // namespace model
