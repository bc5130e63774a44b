#include "query/spelling.h"

#include "base/number.h"
#include "base/text.h"
#include "elf/demangle.h"

#include <inttypes.h>

/* Of the functions that share folded code. */
enum {
	MOST_SHOWN = 3,
	MOST_SELECTABLE = 4096,
};

void spelling_deinit(struct spelling *spelling)
{
	buffer_deinit(&spelling->shown);
	buffer_deinit(&spelling->others);
}

static char *mangled_name(const struct code_name *code, const struct function_identity *identity)
{
	const char *name = identity->name ? identity->name : code->name;

	return xstrndup(name, code->module ? strcspn(name, "\t") : strlen(name));
}

static void spell_function(struct buffer *out, const char *mangled,
			   const struct function_identity *identity)
{
	if (identity->is_overloaded)
		demangle_fully(out, mangled);
	else
		demangle(out, mangled);
	if (identity->unit && identity->number)
		buffer_printf(out, " [%s #%" PRIu32 "]", identity->unit, identity->number);
	else if (identity->unit)
		buffer_printf(out, " [%s]", identity->unit);
	else if (identity->number)
		buffer_printf(out, " [#%" PRIu32 "]", identity->number);
}

static bool has_namesakes(const struct function_identity *identity)
{
	return identity->is_overloaded || identity->unit || identity->number;
}

static void add_other_names(struct buffer *others, const char *mangled,
			    const struct function_identity *identity)
{
	demangle(others, mangled);
	buffer_add(others, "\n");
	spell_function(others, mangled, identity);
	buffer_add(others, "\n");
}

void spell_code(struct spelling *spelling, const struct code_name *code)
{
	struct identity_list list = code->identities;

	if (!list.count) {
		auto_free char *mangled = mangled_name(code, &(struct function_identity){ 0 });

		demangle(&spelling->shown, mangled);
	}
	for (size_t i = 0; i < MIN(list.count, MOST_SELECTABLE); i++) {
		auto_free char *mangled = mangled_name(code, &list.items[i]);

		if (list.count > 1 || has_namesakes(list.items))
			add_other_names(&spelling->others, mangled, &list.items[i]);
		if (i < MOST_SHOWN) {
			buffer_add(&spelling->shown, i ? " | " : "");
			spell_function(&spelling->shown, mangled, &list.items[i]);
		}
	}
	if (list.count > MOST_SHOWN)
		buffer_printf(&spelling->shown, " | +%zu", list.count - MOST_SHOWN);
	if (list.count > 1)
		buffer_add(&spelling->shown, " [shared]");
}

static bool is_callee(const struct code_name *code, const struct function_identity *identity,
		      const char *callee)
{
	auto_free char *mangled = mangled_name(code, identity);
	auto_buffer struct buffer name = { 0 }, signature = { 0 };

	demangle(&name, mangled);
	demangle_fully(&signature, mangled);
	return text_equal(buffer_text(&name), callee) ||
	       text_equal(buffer_text(&signature), callee);
}

bool choose_callee(struct code_name *code, const char *callee)
{
	struct identity_list list = code->identities, chosen = { 0 };

	for (size_t i = 0; i < MIN(list.count, MOST_SELECTABLE); i++)
		if (is_callee(code, &list.items[i], callee))
			chosen = (struct identity_list){ &list.items[i], chosen.count + 1 };
	if (chosen.count == 1)
		code->identities = chosen;
	return chosen.count == 1;
}

void spell_inlined_fully(struct buffer *out, const struct inlined_call *call)
{
	buffer_add(out, call->signature ? call->signature : call->function);
	if (call->place)
		buffer_printf(out, " [%s]", call->place);
}
