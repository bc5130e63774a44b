#include "query/script_listing.h"

#include "base/i18n.h"
#include "base/number.h"
#include "query/describe.h"
#include "runtime/script_dso.h"

enum {
	/* Nothing says where the function begins and ends, so this many lines around it are shown.
	 */
	CONTEXT = 3
};

/* What the screen needs to act on the function, as it does on a row. */
static const struct facts *facts_of_script(const struct lister *lister)
{
	struct facts *facts =
		arena_copy(&lister->result->strings, &(struct facts){ 0 }, sizeof *facts);
	const char **strings[] = { &facts->dso, &facts->symbol, &facts->srcfile,
				   &facts->script.name, &facts->script.origin };

	describe_function(lister->namer, lister->function->function, facts);
	facts->other_symbols = facts->srcline = facts->tier = "";
	for (size_t i = 0; i < COUNT_OF(strings); i++)
		*strings[i] = lister_copy(lister, *strings[i]);
	return facts;
}

static int compare_numbers(const void *a, const void *b)
{
	return COMPARE(((const struct line *)a)->number, ((const struct line *)b)->number);
}

/* Makes one line for each line number that has samples, in their order. */
static void list_hot_lines(const struct lister *lister, const char *file, line_vec *sums)
{
	const struct hit_function *function = lister->function;

	vec_foreach(hit, &function->hits) {
		struct location location = { function->offset + hit->distance,
					     function->extent.dso };
		int number = (int)script_dso_frame(lister->dso, location.offset).line;

		if (hit->self.weight || hit->beneath.weight)
			vec_push(sums, { lister_source_id(lister, file, number), LINE_SOURCE, NULL,
					 hit->self, hit->beneath, location, file, number });
	}
	vec_sort(sums, compare_numbers);
}

/* Adds the lines between two that have samples. 0 stands for the file's start, or for its end. */
static void add_context(struct lister *lister, const char *file, int after, int before)
{
	if (after && before && before - after <= LONGEST_GAP + 1) {
		lister_fill_gap(lister, file, after, before);
		return;
	}
	if (after)
		lister_fill_gap(lister, file, after, after + CONTEXT + 1);
	if (before)
		lister_fill_gap(lister, file, MAX(0, before - CONTEXT - 1), before);
}

static void add_lines(struct lister *lister, const struct facts *facts)
{
	const char *file = facts->srcfile;
	line_vec sums = { 0 };
	int previous = 0;

	list_hot_lines(lister, file, &sums);
	vec_foreach(line, &sums) {
		add_context(lister, file, previous, line->number);
		line->text = lister_source_line(lister, file, line->number);
		line->flow = line->beneath.weight ? FLOW_CALL : FLOW_ON;
		line->script = facts;
		lister_add(lister, line);
		previous = line->number;
	}
	add_context(lister, file, previous, 0);
	vec_free(&sums);
}

/* Why a function has no source file, or NULL if it has one. Free it. */
static char *explain_lack_of_file(const struct lister *lister, const struct facts *facts)
{
	if (!facts_are_of_script(facts))
		return xstrdup(_("This is no one function, so it has no source lines."));
	if (namer_at(lister->namer, lister->function->function)->key.role != ROLE_SCRIPT)
		return xstrdup(
			_("This is the runtime's own generated code, which has no source lines."));
	return *facts->srcfile
		       ? NULL
		       : xstrdup(_("The runtime does not say where this function's source is."));
}

void list_script_function(struct lister *lister)
{
	const struct facts *facts = facts_of_script(lister);
	struct line *heading = lister_add_heading(lister);
	char *lack = explain_lack_of_file(lister, facts);

	heading->script = facts;
	heading->address = 0;
	if (lack) {
		lister_remark(lister, lack);
		return;
	}
	const struct source_file *file = lister_source_file(lister, facts->srcfile);

	if (file)
		lister_remark(lister, script_file_complaint(file));
	add_lines(lister, facts);
}
