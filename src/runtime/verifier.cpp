#include "runtime/verifier.hpp"

#include <cstdio>

namespace mirrored::detail {

void Verifier::checkArrived() {
  for (auto place = waiting_.begin(); place != waiting_.end();) {
    if (!(*place)->arrival.isFreeFor(kEverything, Access::read)) {
      ++place;
      continue;
    }
    const std::unique_ptr<Sample> sample = std::move(*place);
    place = waiting_.erase(place);
    sample->check();
  }
}

void Verifier::checkAll() {
  while (!waiting_.empty()) {
    const std::unique_ptr<Sample> sample = std::move(waiting_.front());
    waiting_.pop_front();
    sample->wait();
    sample->check();
  }
}

void Verifier::printDifferences() noexcept {
  while (!waiting_.empty()) {
    try {
      checkAll();
    } catch (const std::exception& error) {
      std::fprintf(stderr, "%s\n", error.what());
    }
  }
}

}  // namespace mirrored::detail
