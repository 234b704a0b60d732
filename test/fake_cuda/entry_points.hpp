#pragma once

// The linker's names for the functions of job.hpp that run a job. CMakeLists.txt reads them too.
// clang-format off
#define RUN_MAP "_ZN8mirrored6detail6runMapERKNS0_3JobERKNS0_9KernelRefE"
#define RUN_REDUCTION "_ZN8mirrored6detail12runReductionERKNS0_3JobERKNS0_11TreeKernelsEPv"
#define RUN_REDUCTION_INTO "_ZN8mirrored6detail16runReductionIntoERKNS0_3JobERKNS0_11TreeKernelsE"
#define RUN_SCAN "_ZN8mirrored6detail7runScanERKNS0_3JobERKNS0_11TreeKernelsERKNS0_9KernelRefE"
// clang-format on
