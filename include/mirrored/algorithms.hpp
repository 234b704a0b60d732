#pragma once

/// @file
/// All of mirrored.hpp, and the algorithms, which that leaves out to spare other files the time of
/// compiling them.

#include "mirrored/algorithms/select.hpp"
#include "mirrored/mirrored.hpp"
