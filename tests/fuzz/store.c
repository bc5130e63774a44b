#include "tests/fuzz/store.h"

#include "engine/store_feed.h"
#include "store/database.h"
#include "store/snapshot.h"

static void ask(struct feed *feed, struct query query)
{
	query.window = query.timeline_span = (struct span){ 0, FOREVER };
	query.timeline = query.inlines = query.totals = true;
	result_destroy(feed->answer(feed, &query));
}

static void ask_everything(struct feed *feed)
{
	struct sort_keys all = { 0 };
	auto_buffer struct buffer bytes = { 0 };

	for (enum sort_key key = 0; key < KEY_COUNT; key++)
		sort_keys_add(&all, key);
	for (enum measure measure = 0; measure < MEASURES; measure++) {
		ask(feed,
		    (struct query){
			    .measure = measure, .keys = all, .lane_columns = 7, .traces = true });
		ask(feed, (struct query){ SHAPE_STACKS, .measure = measure, .frames = MODE_MIXED,
					  .quick = true, .trends = true });
	}
	ask(feed, (struct query){ .keys = FUNCTION_KEYS, .listing = { LISTING_MIXED, "feed" } });
	ask(feed,
	    (struct query){ .keys = FUNCTION_KEYS, .listing = { LISTING_MIXED, "Keeper.count" } });
	auto_excerpt struct excerpt *excerpt =
		feed->take_excerpt(feed, &(struct query){ .window.to = FOREVER, .snapshot = true });

	snapshot_write(excerpt, &bytes);
}

void fuzz_snapshot(struct cursor input)
{
	/* A small budget, so that blocks are thinned as they are read. */
	struct engine_settings settings = { &real_host, .history = { KIB, SECOND },
					    .input = "input" };
	struct run_state run = { &settings, .status.stacks = true };
	FILE *file = fopen("input", "w");

	if (!file || fwrite(input.at, 1, input.left, file) != input.left || fclose(file) != 0 ||
	    !model_init(&run.model, &(struct model_settings){ &real_host, &settings.symbols,
							      settings.history }))
		abort();
	auto_free struct feed *feed = store_feed_open(&run, &(struct error){ 0 });

	if (feed) {
		store_feed_start(feed);
		ask_everything(feed);
		feed->destroy(feed);
	}
	model_deinit(&run.model);
}

void fuzz_store_parts(struct cursor input)
{
	static const enum part_column columns[] = { COLUMN_OUTLINE, COLUMN_NAMES, COLUMN_CELLS };
	CLEANUP(part_deinit) struct part part = { 0 };
	auto_database struct database *database = NULL;
	auto_buffer struct buffer bytes = { 0 };

	for (size_t i = 0; i < COUNT_OF(columns); i++) {
		size_t length = cursor_u16(&input);

		length = length < input.left ? length : input.left;
		if (length)
			buffer_append(&part.columns[columns[i]], cursor_take(&input, length),
				      length);
	}
	part_compress(&part);
	if (database_create_in_memory(&database) || database_put(database, &part))
		abort();
	database_serialize(database, &bytes);
	fuzz_snapshot(cursor_over(bytes.bytes, bytes.length));
}
