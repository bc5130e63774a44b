/* CRuby. walk.c reads its frames. */
#include "base/i18n.h"
#include "base/text.h"
#include "runtime/interpreter/description.h"
#include "runtime/interpreter/reader.h"
#include "runtime/ruby/lines.h"
#include "runtime/ruby/tables.h"
#include "runtime/ruby/walk.h"
#include "runtime/runtime.h"

_Static_assert(sizeof(struct ruby_settings) <= SETTINGS_WORDS * sizeof(uint64_t), "they fit");

static const struct ruby_layout layouts[] = {
#include "runtime/ruby/layouts.inc"
};

static const char *const symbols[] = { "ruby_version", "ruby_current_vm_ptr", "rb_vm_exec",
				       "rb_iseq_eval", NULL };

static const struct ruby_layout *find_layout(const char *version)
{
	for (const struct ruby_layout *layout = layouts; layout < layouts + COUNT_OF(layouts);
	     layout++) {
		auto_free char *start =
			xasprintf("%u.%u.", layout->version / 100U, layout->version % 100U);

		if (text_after(version, start))
			return layout;
	}
	return NULL;
}

static bool configure(struct vm_target *target, struct script_walk *walk, struct script_loop *loop,
		      struct error *error)
{
	char version[64];

	if (!memory_string(&target->memory, vm_symbol(target, "ruby_version"), version,
			   sizeof version))
		return false;
	const struct ruby_layout *layout = find_layout(version);

	if (!layout)
		return fail(error, _("heattop does not know version %s"), version);
	memcpy(walk->settings.own, &(struct ruby_settings){ .layout = *layout },
	       sizeof(struct ruby_settings));
	*loop = (struct script_loop){ vm_symbol(target, "rb_vm_exec") };
	if (!loop->address)
		*loop = (struct script_loop){ vm_symbol(target, "rb_iseq_eval"), true };
	return ruby_find_tables(target, walk);
}

/* A label is such as "total", "<main>", or "block (2 levels) in total". */
static size_t length_before_method(const char *label)
{
	size_t length = 0;

	for (const char *found; (found = strstr(label + length, " in "));)
		length = (size_t)(found - label) + strlen(" in ");
	return length;
}

/*
 * As the backtraces of Ruby 3.4 spell it. A class without a lasting name has an address in its own.
 */
static struct script_function *name(const struct description *description)
{
	auto_free char *method = description_text(description, PART_NAME);
	auto_free char *class = description_text(description, PART_CLASS);
	auto_free char *label = description_text(description, PART_LABEL);
	auto_free char *file = description_text(description, PART_FILE);
	auto_buffer struct buffer qualified = { 0 };

	if (!*method)
		return description_function(description, label, file);
	if (!(description->flags & RUBY_IS_METHOD))
		buffer_append(&qualified, label, length_before_method(label));
	if (*class && !text_after(class, "#<"))
		buffer_printf(&qualified, "%s%c", class,
			      description->flags & RUBY_OF_SINGLETON ? '.' : '#');
	buffer_add(&qualified, method);
	return description_function(description, buffer_text(&qualified), file);
}

static const struct interpreter interpreter = {
	.language = LANGUAGE_RUBY,
	.jit = JIT_ONLY_PUSHES,
	.configure = configure,
	.walk = ruby_walk,
	.name = name,
	.read_lines = ruby_read_lines,
};

static const struct vm_reader_ops reader = { symbols, INTERPRETER_READER(&interpreter) };

const struct runtime ruby_runtime = {
	.name = "Ruby",
	.symbols = { "rb_iseq_eval" },
	.remedy = N_("Start ruby with --yjit-perf."),
	.reader = &reader,
};
