/* libFuzzer targets for what is read from a .NET process. */
#pragma once

#include "base/cursor.h"

/* A few addresses and registers, a stack, and then the memory of an image and of a code heap. */
void fuzz_dotnet(struct cursor input);

/* An offset, and then bytes to take as each of the small formats. */
void fuzz_dotnet_formats(struct cursor input);
