#include "query/listing.h"

#include "base/i18n.h"
#include "base/number.h"
#include "base/text.h"
#include "dso/code.h"
#include "dso/sources.h"
#include "elf/symbol_name.h"
#include "query/lister.h"
#include "query/script_listing.h"
#include "query/spelling.h"
#include "runtime/script_dso.h"

#include <inttypes.h>

enum {
	MOST_FUNCTIONS = 8,
	MOST_COMPLAINTS = 3,
};

static bool same_line(const struct line *a, const struct line *b)
{
	return a->number == b->number && a->file && b->file && text_equal(a->file, b->file);
}

static void add_position(struct lister *lister, struct line *line, const struct line *previous)
{
	bool pending;
	const struct source_position *position =
		namer_position(lister->namer, lister->dso, line->location.offset, &pending);
	auto_buffer struct buffer chain = { 0 };

	lister->pending |= pending;
	if (!position || !position->file)
		return;
	lister->has_lines = true;
	line->file = position->file;
	line->number = position->line;
	bool repeats = previous && same_line(line, previous);

	line->file = repeats ? previous->file : lister_copy(lister, position->file);
	line->source = repeats ? previous->source
			       : lister_source_line(lister, position->file, position->line);
	vec_foreach(call, &position->inlined)
		buffer_printf(&chain, "%s%s", chain.length ? " > " : "", call->function);
	if (chain.length)
		line->inlined =
			previous && previous->inlined && text_equal(previous->inlined, chain.bytes)
				? previous->inlined
				: lister_copy(lister, chain.bytes);
}

static void name_target(struct lister *lister, struct line *line, uint64_t address)
{
	struct code target = dso_locate(lister->dso, address);
	struct code_name found = target.dso ? dso_name_at(target.dso, target.offset)
					    : (struct code_name){ NAME_UNKNOWN };

	if (found.naming >= NAME_UNKNOWN)
		return;
	struct function_key key =
		namer_at(lister->namer, namer_code(lister->namer, target.dso, target.offset))->key;
	const char *suffix = found.identities.count == 1 && found.identities.items->name
				     ? found.name + symbol_name_parse(found.name).stem
				     : "";
	/* The distance is from the start of the part, so the suffix that names the part stays. */
	auto_free char *name = xasprintf(found.distance ? "%s%.*s+0x%" PRIx64 : "%s%.*s",
					 namer_text(lister->namer, key.symbol),
					 (int)strcspn(suffix, "\t"), suffix, found.distance);

	line->target = (struct location){ target.offset, dso_id(target.dso) };
	line->target_name = lister_copy(lister, name);
}

static void describe_instructions(struct lister *lister, const struct disassembly *code)
{
	const struct hit_function *function = lister->function;

	vec_foreach(instruction, &code->instructions) {
		struct line line = {
			.id = hash_mix(lister->id, instruction->distance + 1),
			.kind = LINE_INSTRUCTION,
			.text = lister_copy(lister, instruction->text),
			.location = { function->offset + instruction->distance,
				      dso_id(lister->dso) },
			.address = code->extent.start + instruction->distance,
			.bytes = lister_copy(lister, instruction->bytes),
			.flow = instruction->flow,
			.loops = instruction->loops,
			.is_target = instruction->is_target,
			.jumps_to = instruction->jumps_to,
		};

		add_position(lister, &line,
			     lister->instructions.count ? &vec_last(&lister->instructions) : NULL);
		if (instruction->target && !instruction->jumps_to)
			name_target(lister, &line, instruction->target);
		vec_push(&lister->instructions, line);
	}
	if (!lister->instructions.count)
		return;
	vec_foreach(hit, &function->hits) {
		struct line *line =
			&lister->instructions.items[disassembly_find(code, hit->distance)];

		amount_add(&line->self, &hit->self);
		amount_add(&line->beneath, &hit->beneath);
	}
}

static bool is_of_inlined(const struct lister *lister, const struct line *line)
{
	const struct source_position *position =
		namer_position(lister->namer, lister->dso, line->location.offset, &(bool){ false });

	if (!position)
		return line->self.weight || line->beneath.weight;
	vec_foreach(call, &position->inlined) {
		auto_buffer struct buffer name = { 0 };

		spell_inlined_fully(&name, call);
		if (namer_has_symbol(lister->namer, lister->function->inlined, buffer_text(&name)))
			return true;
	}
	return false;
}

/* Drops the host's other instructions. A jump to one of them then leads nowhere. */
static void keep_only_inlined(struct lister *lister)
{
	line_vec *instructions = &lister->instructions;
	/* Both sides count from 1, as `jumps_to` does. */
	auto_free size_t *moved_to = xcalloc(instructions->count + 1, sizeof *moved_to);
	size_t kept = 0;

	for (size_t i = 0; i < instructions->count; i++) {
		if (is_of_inlined(lister, &instructions->items[i])) {
			instructions->items[kept++] = instructions->items[i];
			moved_to[i + 1] = kept;
		}
	}
	instructions->count = kept;
	vec_foreach(line, instructions)
		line->jumps_to = moved_to[line->jumps_to];
}

static struct line source_of(const struct line *instruction, uint64_t id)
{
	return (struct line){ id,
			      LINE_SOURCE,
			      instruction->source,
			      .location = instruction->location,
			      .file = instruction->file,
			      .number = instruction->number,
			      .inlined = instruction->inlined };
}

static void list_instructions(const struct lister *lister, bool with_source)
{
	auto_free size_t *line_of = xcalloc(lister->instructions.count, sizeof *line_of);
	struct listing *listing = &lister->result->listing;
	const struct line *instructions = lister->instructions.items;

	for (size_t i = 0; i < lister->instructions.count; i++) {
		const struct line *line = &instructions[i];

		if (with_source && line->file &&
		    (!i || !same_line(line, line - 1) || line->inlined != line[-1].inlined))
			vec_push(&listing->lines, source_of(line, hash_mix(line->id, 0)));
		line_of[i] = listing->lines.count;
		lister_add(lister, line);
	}
	for (size_t i = 0; i < lister->instructions.count; i++)
		if (instructions[i].jumps_to)
			listing->lines.items[line_of[i]].jumps_to =
				line_of[instructions[i].jumps_to - 1];
}

static int compare_positions(const void *a, const void *b, void *own_file)
{
	const struct line *x = a, *y = b;
	int order = COMPARE(text_equal(y->file, own_file), text_equal(x->file, own_file));

	if (!order)
		order = strcmp(x->file, y->file);
	return order                    ? order
	       : x->number != y->number ? COMPARE(x->number, y->number)
					: COMPARE(x->address, y->address);
}

/* Lists the source lines by file and number, with the function's own file first. */
static void list_source(struct lister *lister)
{
	struct listing *listing = &lister->result->listing;
	line_vec *instructions = &lister->instructions;
	const char *own_file = NULL;

	vec_foreach(line, instructions) {
		if (!own_file && line->file && !line->inlined)
			own_file = line->file;
		if (!line->file)
			line->file = UNKNOWN_NAME;
	}
	qsort_r(instructions->items, instructions->count, sizeof *instructions->items,
		compare_positions, (void *)(own_file ? own_file : ""));
	vec_foreach(line, instructions) {
		const struct line *previous = line > instructions->items ? line - 1 : NULL;

		if (previous && text_equal(previous->file, line->file))
			lister_fill_gap(lister, line->file, previous->number, line->number);
		if (!previous || !same_line(line, previous))
			vec_push(&listing->lines,
				 source_of(line,
					   lister_source_id(lister, line->file, line->number)));
		struct line *sum = &vec_last(&listing->lines);

		amount_add(&sum->self, &line->self);
		amount_add(&sum->beneath, &line->beneath);
		if (line->flow == FLOW_CALL && line->target.dso &&
		    (!sum->target.dso || line->beneath.weight)) {
			sum->target = line->target;
			sum->target_name = line->target_name;
		}
	}
}

static void explain_source(const struct lister *lister)
{
	struct dso *dso = lister->dso;
	size_t complaints = 0;
	bool lacks_lines = !lister->has_lines && !lister->pending;
	bool downloads = lacks_lines && dso_may_download(dso);

	if (downloads)
		needs_of(&lister->namer->needs, dso)->debug_file = true;
	lister->namer->waiting |= downloads || dso_is_loading(dso);
	if (lacks_lines && !downloads && !dso_is_loading(dso))
		lister_remark(lister, dso_advise_on_lines(dso));
	vec_foreach(file, &lister->files) {
		char *complaint = complaints < MOST_COMPLAINTS
					  ? source_file_complaint(*file, dso_name(dso))
					  : NULL;

		complaints += complaint != NULL;
		if ((*file)->problem == SOURCE_NEEDS_PREFIX)
			complaints = MOST_COMPLAINTS;
		lister_remark(lister, complaint);
	}
}

/* Returns the function's code; or NULL if it has yet to be read, or cannot be, as a remark says. */
static const uint8_t *bytes_of(const struct lister *lister)
{
	const struct hit_function *function = lister->function;
	auto_free char *refusal = disassembly_refusal(lister->dso, function->extent.size);
	struct function_bytes code =
		refusal ? (struct function_bytes){ .complaint = refusal }
			: dso_function_bytes(lister->dso, function->offset, function->extent.size);

	if (!refusal && !code.bytes) {
		struct dso_needs *needs = needs_of(&lister->namer->needs, lister->dso);

		vec_push(&needs->functions, { function->offset, function->extent.size });
	}
	if (code.complaint)
		lister_remark(lister, xasprintf(_("Its instructions cannot be shown: %s."),
						code.complaint));
	lister->namer->waiting |= !code.bytes && !code.complaint;
	return code.bytes;
}

static const struct disassembly *disassemble(struct listing_cache *cache,
					     const struct lister *lister)
{
	const struct hit_function *function = lister->function;

	vec_foreach(known, &cache->functions) {
		if (memcmp(&(*known)->extent, &function->extent, sizeof function->extent) == 0 &&
		    (*known)->syntax == lister->request->syntax) {
			(*known)->used = true;
			return *known;
		}
	}
	const uint8_t *bytes = bytes_of(lister);

	if (!bytes)
		return NULL;
	struct disassembly *code =
		disassembly_create(lister->dso, function->extent, bytes, lister->request->syntax);

	code->used = true;
	vec_push(&cache->functions, code);
	return code;
}

/* Stored code has no instructions, so each site that has samples stands in for one. */
static void list_stored_function(struct lister *lister)
{
	const struct hit_function *function = lister->function;

	lister_add_heading(lister);
	vec_foreach(hit, &function->hits) {
		struct line line = { .self = hit->self,
				     .beneath = hit->beneath,
				     .location = { function->offset + hit->distance,
						   dso_id(lister->dso) } };

		add_position(lister, &line, NULL);
		if (hit->self.weight || hit->beneath.weight)
			vec_push(&lister->instructions, line);
	}
	if (!lister->instructions.count)
		return;
	explain_source(lister);
	if (lister->has_lines)
		list_source(lister);
}

static void list_function(struct listing_cache *cache, struct lister *lister)
{
	const struct hit_function *function = lister->function;

	lister_add_heading(lister);
	if (!function->extent.size) {
		if (!namer_at(lister->namer, function->function)->loading)
			lister_remark(
				lister,
				xstrdup(_(
					"Nothing tells where this code's functions begin and end.")));
		return;
	}
	const struct disassembly *code = disassemble(cache, lister);

	if (code)
		describe_instructions(lister, code);
	if (function->inlined)
		keep_only_inlined(lister);
	if (!lister->instructions.count)
		return;
	if (lister->request->mode != LISTING_INSTRUCTIONS)
		explain_source(lister);
	if (lister->request->mode == LISTING_SOURCE && lister->has_lines)
		list_source(lister);
	else
		list_instructions(lister, lister->request->mode == LISTING_MIXED);
}

static void forget_unused(struct listing_cache *cache)
{
	size_t kept = 0;

	vec_foreach(code, &cache->functions) {
		if ((*code)->used) {
			(*code)->used = false;
			cache->functions.items[kept++] = *code;
		} else {
			disassembly_destroy(*code);
		}
	}
	cache->functions.count = kept;
}

void listing_cache_deinit(struct listing_cache *cache)
{
	forget_unused(cache);
	vec_free(&cache->functions);
}

void listing_mark_dsos(const struct listing_cache *cache, const struct dso_set *dsos)
{
	vec_foreach(code, &cache->functions)
		dso_mark(dso_set_find(dsos, (*code)->extent.dso));
}

void listing_fill(struct listing_cache *cache, struct filter_cache *filter, struct result *result)
{
	const struct lister blank = { filter->namer, &filter->query->listing, result };
	CLEANUP(hits_deinit) struct hits hits;

	hits_find(&hits, filter, result->window.span);
	result->listing.self = hits.self;
	result->listing.total = hits.total;
	for (size_t i = 0; i < MIN(hits.functions.count, MOST_FUNCTIONS); i++) {
		struct lister lister = blank;

		lister.function = &hits.functions.items[i];
		lister.dso = dso_set_find(filter->namer->dsos, lister.function->extent.dso);
		lister.id =
			hash_bytes(&lister.function->extent, sizeof lister.function->extent) | 1;
		if (lister.function->inlined)
			lister.id ^= namer_at(filter->namer, lister.function->inlined)->hash << 1;
		if (script_dso_runtime(lister.dso))
			list_script_function(&lister);
		else if (lister.dso && dso_is_stored(lister.dso))
			list_stored_function(&lister);
		else
			list_function(cache, &lister);
		vec_free(&lister.instructions);
		vec_free(&lister.files);
	}
	if (hits.functions.count > MOST_FUNCTIONS)
		lister_remark(&blank,
			      xasprintf(_("Of %zu functions of this name, these are the hottest."),
					hits.functions.count));
	/*
	 * The screen opens at the hottest line and may not show the remarks, so they are notices
	 * too.
	 */
	vec_foreach(line, &result->listing.lines)
		if (line->kind == LINE_REMARK && filter->query->quick)
			vec_push(&result->notices, xstrdup(line->text));
	if (!hits.functions.count && blank.request->symbol && !filter->namer->waiting)
		lister_remark(
			&blank,
			xasprintf(
				_("No function named %s has samples. Give the name as the list of functions has it."),
				blank.request->symbol));
	forget_unused(cache);
}
