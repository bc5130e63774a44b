#include "query/describe.h"

void describe_context(struct namer *namer, uint32_t id, bool with_data, struct facts *facts)
{
	static const struct context none;
	const struct profile *profile = namer->profile;
	const struct context *context = id ? interner_at(&profile->contexts, id) : &none;
	struct function_key data =
		with_data ? namer_data(namer, context)->key : (struct function_key){ 0 };

	facts->thread = context->thread;
	facts->process = context->process;
	facts->tid = context->tid;
	facts->pid = context->pid;
	facts->machine = context->machine;
	facts->state = context->state;
	facts->comm = strpool_text(&profile->strings, context->comm);
	facts->process_name = strpool_text(&profile->strings, context->process_name);
	facts->cgroup = strpool_text(&profile->strings, context->cgroup);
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
