/* PHP, as its CLI, FPM or Apache's module. walk.c reads its frames. */
#include "base/i18n.h"
#include "runtime/interpreter/description.h"
#include "runtime/interpreter/reader.h"
#include "runtime/php/walk.h"
#include "runtime/runtime.h"

/* These have been the same since PHP 7, so they can tell the version of one that is not known. */
enum {
	TABLE_ITEMS = 16,
	TABLE_COUNT = 24,
	MODULE_API = 4,
	MODULE_VERSION = 88,
};

_Static_assert(sizeof(struct php_settings) <= SETTINGS_WORDS * sizeof(uint64_t), "they fit");

static const struct php_layout layouts[] = {
#include "runtime/php/layouts.inc"
};

static const char *const symbols[] = { "executor_globals", "module_registry", "execute_ex", NULL };

static const struct php_layout *find_layout(uint32_t api)
{
	for (size_t i = 0; i < COUNT_OF(layouts); i++)
		if (layouts[i].api == api)
			return &layouts[i];
	return NULL;
}

/* The first module is the core, and has the version. */
static bool configure(struct vm_target *target, struct script_walk *walk, struct script_loop *loop,
		      struct error *error)
{
	struct process_memory *memory = &target->memory;
	struct php_settings settings = { vm_symbol(target, "executor_globals") };
	uint64_t modules = vm_symbol(target, "module_registry");
	uint64_t core = memory_u64(memory, memory_u64(memory, modules + TABLE_ITEMS));
	const struct php_layout *layout = find_layout(memory_u32(memory, core + MODULE_API));
	char version[64];

	memory_string(memory, memory_u64(memory, core + MODULE_VERSION), version, sizeof version);
	if (!memory_u32(memory, modules + TABLE_COUNT) || memory->failed)
		return false;
	if (!layout)
		return fail(error, _("heattop does not know version %s"), version);
	if (!settings.globals)
		return fail(error, _("this build of version %s is for threads (ZTS)"), version);
	settings.layout = *layout;
	memcpy(walk->settings.own, &settings, sizeof settings);
	loop->address = vm_symbol(target, "execute_ex");
	return true;
}

/* PHP calls the code of a file that is in no function {main}. */
static struct script_function *name(const struct description *description)
{
	auto_free char *own = description_text(description, PART_NAME);
	auto_free char *class = description_text(description, PART_CLASS);
	auto_free char *file = description_text(description, PART_FILE);
	auto_free char *qualified =
		xasprintf("%s%s%s", class, *class ? "::" : "", *own ? own : "{main}");

	return description_function(description, qualified, file);
}

static const struct interpreter interpreter = {
	.language = LANGUAGE_PHP,
	.jit = JIT_IN_LOOP_FRAME,
	.configure = configure,
	.walk = php_walk,
	.name = name,
};

static const struct vm_reader_ops reader = { symbols, INTERPRETER_READER(&interpreter) };

const struct runtime php_runtime = {
	.name = "PHP",
	.symbols = { "zend_execute_ex" },
	.remedy = N_("Start php with -d opcache.jit_debug=16."),
	.reader = &reader,
};
