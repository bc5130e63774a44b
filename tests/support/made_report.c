#include "tests/support/made_report.h"

#include "tests/support/made_store.h"

void made_report_ask(struct made_report *made, struct world *world, enum format format,
		     struct query query)
{
	static int pid = 10;

	*made = (struct made_report){
		{ format, &made->scope, &made->status, &made->query },
		{ SCOPE_PROCESSES, { &pid, 1 } },
		{ .hostname = "web1", .name = "app", .stacks = true, .event_count = 1 },
		query,
	};
	wall_clock_observe(&made->status.clock, 0, MADE_EPOCH);
	sort_keys_add(&made->query.keys, KEY_SYMBOL);
	report_fit_query(format, &made->query);
	made->report.result = made->result = world_query(world, made->query);
	for (enum supplement_kind kind = 0; kind < SUPPLEMENTS; kind++) {
		struct query *further = &made->further_queries[kind];

		*further = made->query;
		if (report_supplement_query(format, &made->status, kind, further))
			made->further_results[kind] = world_query(world, *further);
		made->report.supplements[kind] =
			(struct supplement){ further, made->further_results[kind] };
	}
}

static void rename_rows(struct result *result, const char *prefix, const char *name)
{
	vec_foreach(row, &result->rows)
		if (text_after(row->facts.symbol, prefix))
			row->facts.symbol =
				format("%s%s", name, row->facts.symbol + strlen(prefix));
}

void made_report_rename(struct made_report *made, const char *prefix, const char *name)
{
	rename_rows(made->result, prefix, name);
	for (enum supplement_kind kind = 0; kind < SUPPLEMENTS; kind++)
		if (made->further_results[kind])
			rename_rows(made->further_results[kind], prefix, name);
}

const char *made_report_write(struct made_report *made)
{
	struct buffer out = { 0 };

	report_write(&made->report, &out);
	result_destroy(made->result);
	for (enum supplement_kind kind = 0; kind < SUPPLEMENTS; kind++)
		result_destroy(made->further_results[kind]);
	return keep(buffer_take(&out));
}

const char *made_report(struct world *world, enum format format, struct query query)
{
	struct made_report made;

	made_report_ask(&made, world, format, query);
	return made_report_write(&made);
}

const char *browse(const char *name)
{
	return shell(
		"HOME=$PWD chromium --headless --disable-gpu --disable-quic --no-first-run --disable-background-networking --disable-component-update --disable-sync --user-data-dir=browser %s --dump-dom file://$PWD/%s",
		geteuid() ? "" : "--no-sandbox", name);
}
