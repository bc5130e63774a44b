/* V8, as node embeds it. */
#include "base/i18n.h"
#include "runtime/runtime.h"
#include "runtime/v8/reader.h"

enum {
	PROLOGUE_SIZE = 48
};

/* All of its code keeps frame pointers, though much of it has a builtin make its frame. */
static enum frame_convention frame_convention(const struct code_name *function, bool is_return)
{
	return !function || is_return || function->distance > PROLOGUE_SIZE ? FRAMES_LINKED
									    : FRAMES_BY_PROLOGUE;
}

const struct runtime v8_runtime = {
	.name = "V8",
	.symbols = { "node_module_register" },
	.remedy = N_("Start node with --perf-basic-prof --interpreted-frames-native-stack."),
	.reader = &v8_reader_ops,
	.name_prefix = "JS:",
	.frame_convention = frame_convention,
	.starts_map_anew = true,
};
