/* Steps through the frames of .NET's managed code, and names the precompiled methods. */
#pragma once

#include "runtime/vm/reader.h"

extern const struct vm_reader_ops dotnet_reader;
