#include "tests/support/stores.h"

void begin_recorder(struct made_store *store, uint64_t now, uint64_t keep, uint64_t keep_size)
{
	struct store_settings settings = { "store", keep ? keep : DEFAULT_KEEP,
					   keep_size ? keep_size : DEFAULT_KEEP_SIZE };

	if (!made_store_open(store, &settings, now))
		give_up("%s", store->error.message);
}

void record_load(struct made_store *store, uint64_t from, uint64_t length, uint64_t tick,
		 struct made_load load)
{
	if (!made_store_record(store, from, length, tick, load))
		give_up("%s", store->error.message);
}

void end_recorder(struct made_store *store)
{
	if (!made_store_close(store))
		give_up("%s", store->error.message);
}

json_t *stored_report(const char *pattern, ...)
{
	char arguments[1024];
	va_list list;

	va_start(list, pattern);
	vsnprintf(arguments, sizeof arguments, pattern, list);
	va_end(list);
	return parse_report(shell("TZ=UTC $HEATTOP --format json -i %s", arguments));
}

void viewer_open_within(struct viewer *viewer, const char *path, size_t budget)
{
	struct error error;

	viewer->settings = (struct engine_settings){ &real_host,
						     .sampling.stacks = STACKS_AUTO,
						     .history = { budget, SECOND },
						     .max_depth = 1024,
						     .input = path,
						     .follows_store = true };
	if (!(viewer->engine = engine_start(&viewer->settings, &error)))
		give_up("%s", error.message);
	engine_status(viewer->engine, &viewer->status);
}

void viewer_close(struct viewer *viewer)
{
	engine_destroy(viewer->engine);
}

struct result *viewer_ask(struct viewer *viewer, struct query query)
{
	engine_cut(viewer->engine);
	engine_status(viewer->engine, &viewer->status);
	if (!query.window.to)
		query.window.to = FOREVER;
	if (!query.keys.count)
		query.keys = FUNCTION_KEYS;
	return engine_query(viewer->engine, &query);
}

double stored_seconds(const char *path, const char *symbol)
{
	struct viewer viewer;
	uint64_t weight = 0;

	viewer_open(&viewer, path);
	auto_result struct result *result = viewer_ask(&viewer, (struct query){ 0 });

	vec_foreach(row, &result->rows)
		if (!symbol || text_equal(row->facts.symbol, symbol))
			weight += row->self.weight;
	viewer_close(&viewer);
	return to_seconds(weight);
}
