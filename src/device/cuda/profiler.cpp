#include "device/profiler.hpp"

#include <nvtx3/nvToolsExt.h>

namespace mirrored::detail {
namespace {

nvtxDomainHandle_t nvtxDomain() {
  static nvtxDomainHandle_t domain = nvtxDomainCreateA("mirrored");
  return domain;
}

}  // namespace

ProfilerRange::ProfilerRange(const std::string& text) {
  nvtxEventAttributes_t attributes{};
  attributes.version = NVTX_VERSION;
  attributes.size = NVTX_EVENT_ATTRIB_STRUCT_SIZE;
  attributes.messageType = NVTX_MESSAGE_TYPE_ASCII;
  attributes.message.ascii = text.c_str();
  nvtxDomainRangePushEx(nvtxDomain(), &attributes);
}

ProfilerRange::~ProfilerRange() { nvtxDomainRangePop(nvtxDomain()); }

}  // namespace mirrored::detail
