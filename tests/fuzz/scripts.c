#include "tests/fuzz/scripts.h"

#include "base/number.h"
#include "runtime/interpreter/description.h"
#include "runtime/interpreter/function_table.h"
#include "runtime/interpreter/host_walk.h"
#include "runtime/php/walk.h"
#include "runtime/python/walk.h"
#include "runtime/ruby/tables.h"
#include "runtime/ruby/walk.h"
#include "runtime/runtime.h"

#include <sys/mman.h>

enum {
	START = 4096 /* of the memory, where the interpreter has its variables */
};

extern const struct runtime python_runtime, ruby_runtime, php_runtime;

static const struct python_layout python_layouts[] = {
#include "runtime/python/layouts.inc"
};
static const struct ruby_layout ruby_layouts[] = {
#include "runtime/ruby/layouts.inc"
};
static const struct php_layout php_layouts[] = {
#include "runtime/php/layouts.inc"
};

static const struct interpreter *choose_layout(struct cursor *input, void *settings)
{
	uint8_t language = cursor_u8(input) % 3, version = cursor_u8(input);

	if (language == 0) {
		*(struct python_settings *)settings = (struct python_settings){
			START, python_layouts[version % COUNT_OF(python_layouts)]
		};
		return python_runtime.reader->interpreter;
	}
	if (language == 1) {
		*(struct ruby_settings *)settings =
			(struct ruby_settings){ START, 1, 2, START,
						ruby_layouts[version % COUNT_OF(ruby_layouts)] };
		return ruby_runtime.reader->interpreter;
	}
	struct php_layout layout = php_layouts[version % COUNT_OF(php_layouts)];

	*(struct php_settings *)settings =
		(struct php_settings){ START - layout.globals_call, layout };
	return php_runtime.reader->interpreter;
}

static int make_memory(struct cursor input)
{
	int fd = memfd_create("memory", MFD_CLOEXEC);
	size_t count = roundup(input.left / 4 + 1, START / sizeof(uint64_t));
	auto_free uint64_t *words = xcalloc(count, sizeof *words);

	for (size_t i = 0; input.left >= 4; i++)
		words[i] = cursor_u32(&input);
	if (pwrite(fd, words, count * sizeof *words, START) < 0)
		abort();
	return fd;
}

static void decode(const struct interpreter *interpreter, const struct description *description,
		   size_t size)
{
	CLEANUP(function_table_deinit) struct function_table table = { 0 };

	function_table_add(&table, interpreter, description, size);
	const struct described_function *described = function_table_find(&table, description->id);

	for (size_t i = 1; described && i < described->lines.count; i++)
		if (described->lines.items[i - 1].position > described->lines.items[i].position)
			abort();
}

void fuzz_script_walkers(struct cursor input)
{
	struct vm_target target = { .variables = { START, START + 256 } };
	struct host_walk *host = host_walk_create(&target.memory);
	const struct interpreter *interpreter = choose_layout(&input, host->walk.settings.own);

	target.memory.fd = make_memory(input);
	host->walk.is_main_thread = true;
	host->walk.thread_pointer = START + 16;
	process_memory_begin(&target.memory);
	walk_begin(&host->walk);
	interpreter->walk(&host->walk);
	if (host->walk.sample.stack.count > MOST_WALKED_FRAMES)
		abort();
	vec_foreach(description, &host->descriptions) {
		if (!description_is_whole(*description, description_size(*description)))
			abort();
		decode(interpreter, *description, description_size(*description));
	}
	if (interpreter->language == LANGUAGE_RUBY)
		ruby_find_tables(&target, &host->walk);
	process_memory_end(&target.memory);
	process_memory_close(&target.memory);
	host_walk_destroy(host);
}

void fuzz_script_formats(struct cursor input)
{
	const struct runtime *runtimes[] = { &python_runtime, &ruby_runtime, &php_runtime };
	auto_free char *source = xstrndup((const char *)input.at, input.left);
	auto_free struct description *description = xcalloc(1, sizeof *description);
	size_t size = MIN(input.left, sizeof *description);

	memcpy(description, input.at, size);
	for (size_t i = 0; i < COUNT_OF(runtimes); i++)
		decode(runtimes[i]->reader->interpreter, description, size);
	for (unsigned line = 0; line < 8; line++)
		free(python_runtime.reader->interpreter->qualify(source, line,
								 line % 2 ? "f" : "<lambda>"));
}
