/*
 * CoreCLR, the runtime of .NET. A program that is one file defines only the second symbol.
 *
 * The methods that its JIT compiles get their names from its perf map, which diagnostics.c can
 * switch on. reader.c steps through all managed frames by the runtime's own unwind data, and names
 * the precompiled methods, which the map leaves out.
 */
#include "base/i18n.h"
#include "base/text.h"
#include "runtime/dotnet/diagnostics.h"
#include "runtime/dotnet/reader.h"
#include "runtime/runtime.h"

/*
 * The map appends one of these to a method's name. Code that can be freed takes no part in tiered
 * compilation, so it has one of the last two.
 */
static const struct {
	const char *suffix;
	enum tier tier;
	bool is_transient;
} tiers[] = {
	{ "[QuickJitted]", TIER_BASELINE },
	{ "[InstrumentedTier]", TIER_BASELINE },
	{ "[PreJIT]", TIER_MIDDLE },
	{ "[ReadyToRun]", TIER_MIDDLE },
	{ "[InstrumentedTierOptimized]", TIER_OPTIMISED },
	{ "[OptimizedTier1]", TIER_OPTIMISED },
	{ "[OptimizedTier1OSR]", TIER_OPTIMISED },
	{ "[MinOptJitted]", TIER_BASELINE, true },
	{ "[Optimized]", TIER_OPTIMISED, true },
};

static struct jit_label read_label(const char *text)
{
	const char *suffix = strrchr(text, '[');

	for (size_t i = 0; suffix && suffix > text && i < COUNT_OF(tiers); i++)
		if (text_equal(suffix, tiers[i].suffix))
			return (struct jit_label){ tiers[i].tier,
						   tiers[i].is_transient &&
							   !strstr(text, "::IL_STUB_PInvoke(") };
	return (struct jit_label){ TIER_UNKNOWN, !text_after(text, "stub") };
}

static bool is_asked(const struct symbol_options *options)
{
	return options->dotnet_attach;
}

const struct runtime dotnet_runtime = {
	.name = ".NET",
	.symbols = { "coreclr_initialize", "DotNetRuntimeInfo" },
	.remedy = N_(
		"Run heattop with --dotnet-attach, or press J; or start it with DOTNET_PerfMapEnabled=3."),
	.reader = &dotnet_reader,
	.starts_map_anew = true,
	.map_is_complete = true,
	.map_directory = dotnet_map_directory,
	.read_label = read_label,
	.omits_links = true,
	.is_asked = is_asked,
	.ask_for_map = dotnet_enable_map,
	.refusal = N_("The .NET process %d gave no method names: %s."),
};
