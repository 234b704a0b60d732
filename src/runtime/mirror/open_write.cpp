#include "mirrored/runtime/open_write.hpp"

#include "mirrored/device/message.hpp"

namespace mirrored::detail {

constinit thread_local const OpenWrite* OpenWrite::innermost_ = nullptr;

void OpenWrite::throwConflict(Range range, const char* operation) const {
  throw AccessConflict(message(
      operation, "needs elements ", range, " on a device, but is called from within ", operation_,
      ", which is still writing ", range_, "; make this call first, and keep its result"));
}

}  // namespace mirrored::detail
