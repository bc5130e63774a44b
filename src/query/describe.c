#include "query/describe.h"

static void describe_waker(struct namer *namer, const struct wait_details *details,
			   struct waker *waker)
{
	struct waker_place place = wait_causes_find_waker(namer->causes, details->waker_stack);

	if (details->waker == WAKER_TIMER)
		waker->name = "[timer]";
	else if (details->waker == WAKER_INTERRUPT || place.is_interrupt)
		waker->name = "[interrupt]";
	else
		*waker =
			(struct waker){ strpool_text(&namer->profile->strings, details->waker_name),
					place.function ? namer_symbol(namer, place.function) : "",
					details->waker_thread, details->waker_pid,
					details->waker_tid };
}

static void describe_wait(struct namer *namer, const struct context *context, struct facts *facts)
{
	struct wait_details details = profile_wait_details(namer->profile, context);
	const char *variable = details.lock ? namer_variable(namer, details.lock) : NULL;

	facts->resource =
		variable ? variable : strpool_text(&namer->profile->strings, details.resource);
	describe_waker(namer, &details, &facts->waker);
}

void describe_context(struct namer *namer, uint32_t id, unsigned groups, struct facts *facts)
{
	const struct profile *profile = namer->profile;
	struct context context = profile_context_at(profile, id);
	struct function_key data = groups & FACTS_OF_DATA ? namer_data(namer, &context)->key
							  : (struct function_key){ 0 };

	facts->resource = "";
	facts->waker = (struct waker){ "", "" };
	if (groups & FACTS_OF_WAIT)
		describe_wait(namer, &context, facts);
	facts->thread = context.thread;
	facts->process = context.process;
	facts->tid = context.tid;
	facts->pid = context.pid;
	facts->machine = context.machine;
	facts->state = context.state;
	facts->comm = strpool_text(&profile->strings, context.comm);
	facts->process_name = strpool_text(&profile->strings, context.process_name);
	facts->cgroup = strpool_text(&profile->strings, context.cgroup);
	facts->command_line = strpool_text(&profile->strings, context.command_line);
	facts->data_dso = namer_text(namer, data.dso_name);
	facts->data_symbol = namer_text(namer, data.symbol);
}

void describe_function(const struct namer *namer, uint32_t id, struct facts *facts)
{
	struct function_key function = namer_at(namer, id)->key;

	facts->kind = function.kind;
	facts->language = function.language;
	facts->inlined = function.inlined;
	facts->dso = namer_text(namer, function.dso_name);
	facts->symbol = namer_symbol(namer, id);
	facts->script = script_names_identity(&namer->scripts, function.script);
	facts->other_symbols = namer_text(namer, function.other_symbols);
	facts->srcline = namer_text(namer, function.srcline);
	facts->srcfile = namer_text(namer, function.srcfile);
	facts->tier = namer_text(namer, function.tier);
	facts->ran_inlined = function.ran_inlined;
}

void describe_cause(const struct namer *namer, uint32_t id, struct facts *facts)
{
	const struct wait_cause *cause = wait_cause_at(namer->causes, id);

	facts->reason = cause->reason;
	facts->is_idle = cause->is_idle;
	facts->caller = namer_symbol(namer, cause->caller);
	facts->caller_dso = namer_text(namer, namer_at(namer, cause->caller)->key.dso_name);
}

const char *copy_once(const char *text, struct arena *strings, struct u64map *copies)
{
	if (!text || !*text)
		return "";
	char *copy = u64map_get_pointer(copies, (uintptr_t)text);

	if (!copy) {
		copy = arena_string(strings, text);
		u64map_set_pointer(copies, (uintptr_t)text, copy);
	}
	return copy;
}

void copy_facts(struct facts *facts, struct arena *strings, struct u64map *copies)
{
	const char **texts[] = { &facts->comm,        &facts->process_name,  &facts->cgroup,
				 &facts->data_dso,    &facts->data_symbol,   &facts->resource,
				 &facts->waker.name,  &facts->waker.symbol,  &facts->caller,
				 &facts->caller_dso,  &facts->dso,           &facts->symbol,
				 &facts->srcline,     &facts->srcfile,       &facts->tier,
				 &facts->script.name, &facts->script.origin, &facts->command_line };

	facts->other_symbols = NULL;
	for (size_t i = 0; i < COUNT_OF(texts); i++)
		*texts[i] = copy_once(*texts[i], strings, copies);
}
