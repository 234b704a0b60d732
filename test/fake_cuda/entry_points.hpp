#pragma once

// The linker's names for `runJob`, for the algorithms that decide where their jobs run, and for
// `std::chrono::steady_clock::now`. CMakeLists.txt reads them too.
#define RUN_JOB "_ZN8mirrored6detail6runJobERKNS0_3JobERKNS0_7KernelsE"
#define RUN_SORT "_ZN8mirrored6detail7runSortERKNS0_3JobERKNS0_9SortStepsE"
#define RUN_SEARCH "_ZN8mirrored6detail9runSearchERKNS0_3JobERKNS0_11SearchStepsE"
#define RUN_BINNING "_ZN8mirrored6detail10runBinningERKNS0_7BinningE"
#define BY_KEY "_ZN8mirrored6detail17runKeyedReductionERKNS0_3JobERNS0_7StorageES5_RKNS0_8RunStepsE"
#define STEADY_NOW "_ZNSt6chrono3_V212steady_clock3nowEv"
