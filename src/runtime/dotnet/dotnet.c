/* CoreCLR, the runtime of .NET. A program that is one file defines only the second symbol. */
#include "base/i18n.h"
#include "runtime/runtime.h"

const struct runtime dotnet_runtime = {
	.name = ".NET",
	.symbols = { "coreclr_initialize", "DotNetRuntimeInfo" },
	.remedy = N_("Start it with DOTNET_PerfMapEnabled=1."),
	.starts_map_anew = true,
};
