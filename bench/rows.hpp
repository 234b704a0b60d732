#pragma once

#include <span>
#include <string>

#include "harness.hpp"

/// Each part reports its figures beside its peers', and throws if any result is wrong.
namespace bench {

std::string describeGpu();

void scatteredWritesThenSum();
void mapThenReadOne();
void roundTrip();
void saxpy();
void sumAndDot();
void smallDot();
void queuedMaps();
void scan();
void stencil();
void temporaries();
void readAfterDevice();
void hostAccess();
void cpuKernels();
void sortKeys();
void sortPairs();
void selection();
void sumsByKey();
void countsByIndex();
void reductionsByIndex();
void sortBeyondOneDevice();
void batchedMaps();
void smallSolver();
void largeSolver();
void sparseProducts();
void windows();
void referencesThenSum();
void shiftThenSum();
void gatherToHost();

void batchedLoops();
void smallStreams();
void sweep();
void elementSizes();
void growth();
void wholePrograms();
void particlesSample();
void registrationSample();
void pageRankSample();
void bookkeepingMemory();
void smallFootprints();
void everydayUses();
void compileTimes();
void bufferCopies();
void textureSampling();
void narrowRows();

/// The loop `sum += v[i]`.
float sumByIndex(Floats& values);
float sumByIndex(std::span<const float> values);

}  // namespace bench
