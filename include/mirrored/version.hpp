#pragma once

/// @file
/// The library's version. CMake reads it from here.

/// The first of the version's three numbers.
#define MIRRORED_VERSION_MAJOR 0
/// The second number. A program must be rebuilt when this or the first changes.
#define MIRRORED_VERSION_MINOR 2
/// The third number.
#define MIRRORED_VERSION_PATCH 0

/// All three as one number for `#if`: 1.2.3 is 10203.
#define MIRRORED_VERSION \
  (MIRRORED_VERSION_MAJOR * 10000 + MIRRORED_VERSION_MINOR * 100 + MIRRORED_VERSION_PATCH)
