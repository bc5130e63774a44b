/* The HotSpot JVM. It writes a perf map of all its code when it is asked to. */
#include "base/i18n.h"
#include "base/text.h"
#include "runtime/hotspot/jvm_attach.h"
#include "runtime/hotspot/reader.h"
#include "runtime/runtime.h"

#define INTERPRETER "Interpreter"

/*
 * The interpreter always has a linked frame, but hundreds of entries and no one prologue. Compiled
 * code leaves a frame pointer in place that skips its frames, unless its prologue shows otherwise.
 */
static enum frame_convention frame_convention(const struct code_name *function, bool is_return)
{
	if (!function)
		return FRAMES_UNKNOWN;
	return text_equal(function->name, INTERPRETER) ? FRAMES_LINKED : FRAMES_BY_PROLOGUE;
}

static bool is_asked(const struct symbol_options *options)
{
	return options->jvm_attach;
}

const struct runtime hotspot_runtime = {
	.name = "HotSpot",
	.symbols = { "gHotSpotVMStructs" },
	.remedy =
		N_("Run heattop with --jvm-attach, or press J; or run: jcmd PID Compiler.perfmap"),
	.reader = &hotspot_reader,
	.name_prefix = INTERPRETER,
	.frame_convention = frame_convention,
	.is_asked = is_asked,
	.ask_for_map = jvm_write_map,
	.refusal = N_("The JVM %d gave no method names: %s."),
	.starts_map_anew = true,
	.map_is_snapshot = true,
};
