#pragma once

#include "device/backend.hpp"

namespace mirrored::detail {

/// Whether direct copies from `from` to `to`, which are connected, work. Some systems report
/// success and deliver garbage, so this tries one, between memory such as containers would get now.
bool linkWorks(Backend& from, Backend& to);

}  // namespace mirrored::detail
