#pragma once

/// @file
/// All of mirrored.hpp, and the algorithms, which that leaves out to spare other files the time of
/// compiling them.

#include "mirrored/algorithms/best.hpp"
#include "mirrored/algorithms/by_index.hpp"
#include "mirrored/algorithms/by_key.hpp"
#include "mirrored/algorithms/expand.hpp"
#include "mirrored/algorithms/search.hpp"
#include "mirrored/algorithms/select.hpp"
#include "mirrored/algorithms/sort.hpp"
#include "mirrored/mirrored.hpp"
