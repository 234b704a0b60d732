#pragma once

/// Each row prints its times beside its peers', and throws if any result is wrong.
namespace bench {

void printHeading();

void scatteredWritesThenSum();
void mapThenReadOne();
void saxpy();
void sumAndDot();
void smallDot();
void scan();
void stencil();
void bufferCopies();
void textureSampling();

}  // namespace bench
