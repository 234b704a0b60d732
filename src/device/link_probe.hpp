#pragma once

#include "device/backend.hpp"

namespace mirrored::detail {

/// Whether direct copies from `from` to `to`, which are connected, work. Some systems report
/// success and deliver garbage, so this tries one, between memory such as containers would get now,
/// or if `plain`, such as the user would allocate.
bool linkWorks(Backend& from, Backend& to, bool plain = false);

}  // namespace mirrored::detail
