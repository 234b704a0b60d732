#pragma once

#include "device/backend.hpp"

namespace mirrored::detail {

/// Whether direct copies from `from` to `to` work. Some systems report success and deliver
/// garbage, so this tries one.
bool linkWorks(Backend& from, Backend& to);

}  // namespace mirrored::detail
