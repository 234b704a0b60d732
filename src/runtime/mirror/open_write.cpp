#include "mirrored/runtime/open_write.hpp"

#include "mirrored/device/message.hpp"

namespace mirrored::detail {

constinit thread_local const OpenWrite* OpenWrite::innermost_ = nullptr;

void OpenWrite::checkNone(const Storage& storage, Range range, const char* operation) {
  for (const OpenWrite* open = innermost_; open != nullptr; open = open->outer_) {
    if (&open->storage_ != &storage || !open->range_.overlaps(range)) continue;
    throw AccessConflict(message(operation, "needs elements ", range,
                                 " on a device, but is called from within ", open->operation_,
                                 ", which is still writing ", open->range_,
                                 "; make this call first, and keep its result"));
  }
}

}  // namespace mirrored::detail
