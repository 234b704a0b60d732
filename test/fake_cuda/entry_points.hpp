#pragma once

// The linker's name for `runJob`. CMakeLists.txt reads it too.
#define RUN_JOB "_ZN8mirrored6detail6runJobERKNS0_3JobERKNS0_7KernelsE"
