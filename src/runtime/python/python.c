/*
 * CPython. walk.c reads its frames. From 3.12 on it can also call each function through a
 * trampoline that it announces.
 */
#include "base/i18n.h"
#include "base/text.h"
#include "runtime/interpreter/description.h"
#include "runtime/interpreter/reader.h"
#include "runtime/python/lines.h"
#include "runtime/python/scopes.h"
#include "runtime/python/walk.h"
#include "runtime/runtime.h"

#define DEBUG_COOKIE "xdebugpy"

_Static_assert(sizeof(struct python_settings) <= SETTINGS_WORDS * sizeof(uint64_t), "they fit");

static const struct python_layout layouts[] = {
#include "runtime/python/layouts.inc"
};

/* Before 3.11, a version is known only by the newest of these that it has. */
static const struct {
	const char *symbol;
	unsigned version;
} additions[] = {
	{ "Py_NewRef", 310 },     { "PyFrame_GetCode", 309 }, { "Py_BytesMain", 308 },
	{ "PyContext_New", 307 }, { "PyOS_FSPath", 306 },     { "PyString_Type", 207 },
};

static const char *const symbols[] = {
	"_PyRuntime",
	"Py_Version",
	"_PyEval_EvalFrameDefault",
	"Py_NewRef",
	"PyFrame_GetCode",
	"Py_BytesMain",
	"PyContext_New",
	"PyOS_FSPath",
	"PyString_Type",
	NULL,
};

static unsigned find_version(struct vm_target *target)
{
	uint64_t stated = vm_symbol(target, "Py_Version");

	if (stated) {
		uint32_t hex = memory_u32(&target->memory, stated);

		return 100 * (hex >> 24) + (hex >> 16 & 0xff);
	}
	for (size_t i = 0; i < COUNT_OF(additions); i++)
		if (vm_symbol(target, additions[i].symbol))
			return additions[i].version;
	return 305;
}

static const struct python_layout *find_layout(struct process_memory *memory, uint64_t runtime,
					       unsigned version)
{
	for (const struct python_layout *layout = layouts; layout < layouts + COUNT_OF(layouts);
	     layout++)
		if (layout->version == version &&
		    (!layout->states_free_threaded ||
		     layout->is_free_threaded ==
			     memory_u64(memory, runtime + layout->states_free_threaded)))
			return layout;
	return NULL;
}

/* These offsets are in large structs, which differ among CPUs and can change in any release. */
static bool read_stated_offsets(struct process_memory *memory, struct python_settings *settings)
{
	struct python_layout *layout = &settings->layout;
	char cookie[sizeof DEBUG_COOKIE] = "";

	if (!layout->states_threads)
		return true;
	memory_read(memory, settings->runtime, cookie, sizeof cookie - 1);
	layout->runtime_interpreters =
		memory_u32(memory, settings->runtime + layout->states_interpreters);
	layout->interpreter_next = memory_u32(memory, settings->runtime + layout->states_next);
	layout->interpreter_threads =
		memory_u32(memory, settings->runtime + layout->states_threads);
	return text_equal(cookie, DEBUG_COOKIE);
}

static bool configure(struct vm_target *target, struct script_walk *walk, struct script_loop *loop,
		      struct error *error)
{
	struct python_settings settings = { vm_symbol(target, "_PyRuntime") };
	unsigned version = find_version(target);
	const struct python_layout *layout =
		find_layout(&target->memory, settings.runtime, version);

	if (target->memory.failed)
		return false;
	if (!layout || !settings.runtime)
		return fail(error, _("heattop does not know version %u.%u"), version / 100,
			    version % 100);
	settings.layout = *layout;
	if (!read_stated_offsets(&target->memory, &settings))
		return !target->memory.failed &&
		       fail(error, _("the tables of version %u.%u are damaged"), version / 100,
			    version % 100);
	memcpy(walk->settings.own, &settings, sizeof settings);
	loop->address = vm_symbol(target, "_PyEval_EvalFrameDefault");
	/* It shows that the process has not had an exec. */
	memory_u8(&target->memory, settings.runtime);
	return !target->memory.failed;
}

/* Python keeps each byte of a path that is no UTF-8 as a surrogate. */
static char *decode(const struct description *description, enum description_part part)
{
	struct cursor in = description_part(description, part);
	size_t width = description->parts[part].width;
	struct buffer text = { 0 };

	while (width && in.left >= width) {
		uint32_t character = width == 1   ? cursor_u8(&in)
				     : width == 2 ? cursor_u16(&in)
						  : cursor_u32(&in);

		if (character >> 7 == 0xdc80 >> 7)
			buffer_append(&text, &(char){ (char)character }, 1);
		else
			utf8_append(&text, character);
	}
	return buffer_take(&text);
}

static struct script_function *name(const struct description *description)
{
	auto_free char *qualified = decode(description, PART_NAME);
	auto_free char *file = decode(description, PART_FILE);

	return description_function(description, qualified, file);
}

/* A file's name in angle brackets says that there is no such file. */
static bool lacks_scope(const struct description *description,
			const struct script_function *function)
{
	return description->flags < 311 && *function->file != '<' &&
	       !text_equal(function->name, "<module>");
}

static const struct interpreter interpreter = {
	.language = LANGUAGE_PYTHON,
	.has_trampolines = true,
	.configure = configure,
	.walk = python_walk,
	.name = name,
	.read_lines = python_read_lines,
	.lacks_scope = lacks_scope,
	.qualify = python_qualify,
};

static const struct vm_reader_ops reader = { symbols, INTERPRETER_READER(&interpreter) };

const struct runtime python_runtime = {
	.name = "CPython",
	.symbols = { "Py_Initialize" },
	.remedy = N_("Start python with -X perf."),
	.reader = &reader,
};
