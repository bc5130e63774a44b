/*
 * The size of a store and the time to open it, for a generated stream as from a busy server of 16
 * cores (tests/support/made_store.c).
 *
 * Usage: store_bench write DIRECTORY DAYS [light]   make a store that ends now
 *        store_bench read DIRECTORY                 time the screen's queries
 *        store_bench describe DIRECTORY             how varied its stacks are, to compare streams
 */
#include "base/number.h"
#include "base/text.h"
#include "engine/engine.h"
#include "store/catalog.h"
#include "store/directory.h"
#include "tests/support/made_store.h"

#include <inttypes.h>
#include <math.h>

enum {
	TRIED_HOURS = 14
};

static void check(bool succeeded, const struct error *error)
{
	if (succeeded)
		return;
	fprintf(stderr, "%s\n", error->message);
	exit(EXIT_FAILURE);
}

static double megabytes_in(const char *directory)
{
	CLEANUP(string_vec_free) string_vec paths = { 0 };
	uint64_t bytes = 0;

	store_list_files(directory, &paths);
	vec_foreach(path, &paths)
		bytes += store_file_state(*path).bytes;
	return (double)bytes / 1e6;
}

/* 10 to 14 cores over the day, and a spike for two minutes at 03:12 UTC. A slice draws several
 * times as many samples as it can keep. */
static struct made_load load_at(uint64_t time, bool is_old, bool is_light)
{
	uint64_t of_day = time % DAY;
	double cores = 12 - 2 * cos(2 * M_PI * (double)of_day / DAY);
	bool spikes = of_day >= 3 * HOUR + 12 * MINUTE && of_day < 3 * HOUR + 14 * MINUTE;

	return (struct made_load){ .steady_cores = is_light ? cores / 2 : 0.2,
				   .spike_cores = spikes ? 5.5 : 0,
				   .idle_cores = MAX(15.8 - cores - (spikes ? 5.5 : 0), 0),
				   .server_cores = is_light ? 0.02 : cores,
				   .most_samples = is_old ? 2000 : 400 };
}

/*
 * Only the last day keeps its short slices, so earlier ones are written as minutes, which saves
 * most of the time. The recorder is off for three hours on the third day from the end.
 */
static void write_store(const char *directory, double days, bool is_light)
{
	struct store_settings settings = { directory, DEFAULT_KEEP, DEFAULT_KEEP_SIZE };
	uint64_t end = clock_read(CLOCK_REALTIME) / MINUTE * MINUTE;
	uint64_t start = end - (uint64_t)(days * 24 * 60) * MINUTE;
	struct made_store store;

	check(made_store_open(&store, &settings, start), &store.error);
	for (uint64_t time = start; time < end; time += MINUTE)
		if (end - time > 60 * HOUR || end - time <= 57 * HOUR)
			check(made_store_record(&store, time, MINUTE,
						end - time > DAY ? MINUTE : STORE_TICK,
						load_at(time, end - time > DAY, is_light)),
			      &store.error);
	check(made_store_close(&store), &store.error);
	printf("%g days, %zu samples: %.1f MB, or %.1f MB a day\n", days, store.samples,
	       megabytes_in(directory), megabytes_in(directory) / days);
}

static struct engine *open_store(const char *path, struct engine_settings *settings,
				 struct engine_status *status)
{
	struct error error;

	*settings = (struct engine_settings){ &real_host, .sampling.stacks = STACKS_AUTO,
					      .history = { 64 * MIB, SECOND }, .max_depth = 1024,
					      .input = path };
	struct engine *engine = engine_start(settings, &error);

	check(engine, &error);
	engine_status(engine, status);
	return engine;
}

/* As the screen's first view asks. Returns the seconds that it took. */
static double time_query(struct engine *engine, struct span window, const char *text, double *error)
{
	struct query query = { .window = window,
			       .filter = { .text = text, .text_in_tasks = true },
			       .keys = FUNCTION_KEYS,
			       .frames = MODE_MIXED,
			       .totals = true,
			       .inlines = true,
			       .trends = true,
			       .timeline = true,
			       .timeline_span = window,
			       .quick = true };
	uint64_t began = clock_now();
	auto_result struct result *result = engine_query(engine, &query);

	*error = summary_standard_error(&result->window);
	return to_seconds(clock_now() - began);
}

static void time_hours(struct engine *engine, uint64_t end, const char *text)
{
	double worst = 0, sum = 0, worst_error = 0, error;

	for (uint64_t i = 0; i < TRIED_HOURS && end > HOUR; i++) {
		uint64_t from = i % 2 ? (end - HOUR) / TRIED_HOURS * i
				      : subtract_or_zero(end - HOUR, i * 47 * MINUTE);
		double seconds =
			time_query(engine, (struct span){ from, from + HOUR }, text, &error);

		worst = MAX(worst, seconds);
		sum += seconds;
		worst_error = MAX(worst_error, error);
	}
	printf("an hour%s: %.3f s on average, %.3f s at worst; standard error up to %.1f points\n",
	       text ? " of one service" : "", sum / TRIED_HOURS, worst, worst_error);
}

static void read_store(const char *directory)
{
	struct engine_settings settings;
	struct engine_status status;
	uint64_t began = clock_now();
	struct engine *engine = open_store(directory, &settings, &status);
	double error;

	time_query(engine, (struct span){ subtract_or_zero(status.now, MINUTE), status.now }, NULL,
		   &error);
	printf("opening and the last minute: %.3f s; standard error %.1f points\n",
	       to_seconds(clock_now() - began), error);
	time_hours(engine, status.now, NULL);
	time_hours(engine, status.now, "java");
	printf("the last day: %.3f s\n",
	       time_query(engine, (struct span){ subtract_or_zero(status.now, DAY), status.now },
			  NULL, &error));
	printf("all of it: %.3f s\n",
	       time_query(engine, (struct span){ 0, status.now }, NULL, &error));
	engine_destroy(engine);
}

struct variety {
	double seconds, samples, cells, frames, nodes;
	uint64_t least_cells; /* of a whole slice */
};

static void count_block(const struct catalog_block *listed, struct variety *variety)
{
	CLEANUP(decompressor_deinit) struct decompressor decompressor = { NULL, SIZE_MAX };
	CLEANUP(block_deinit) struct block block = { 0 };
	auto_database struct database *database = NULL;

	if (database_open_for_reading(listed->path, &database))
		return;
	file_read_block(database, listed->number, COLUMN_CELLS, listed->outline->run.events.count,
			&decompressor, &block);
	variety->seconds += to_seconds(span_length(listed->span));
	vec_foreach(slice, &listed->outline->slices)
		if (span_length(slice->span) >= STORE_TICK)
			variety->least_cells = MIN(variety->least_cells, slice->cells);
	variety->nodes += (double)block.stacks.count;
	vec_foreach(stored, &block.slices)
		vec_foreach(cell, &stored->slice.cells[MEASURE_SAMPLES]) {
			if (block.contexts.items[cell->key.context].is_idle)
				continue;
			variety->cells++;
			variety->samples += (double)cell->count;
			variety->frames +=
				(double)cell->count * (block.depths.items[cell->key.callers] + 1);
		}
}

static void describe_store(const char *directory)
{
	CLEANUP(catalog_deinit) struct catalog catalog = { 0 };
	CLEANUP(catalog_scan_deinit) struct catalog_scan scan;
	struct variety all = { .least_cells = UINT64_MAX };

	catalog_begin_scan(&catalog, &scan);
	catalog_scan_directory(&scan, directory);
	catalog_update(&catalog, &scan);
	vec_foreach(block, &catalog.blocks)
		count_block(block, &all);
	printf("%.0f s: %.0f samples and %.0f cells a second, at least %" PRIu64
	       " cells a slice, %.0f frames a sample; for each cell, %.1f new frames and %.1f bytes; %.1f MB a day\n",
	       all.seconds, all.samples / all.seconds, all.cells / all.seconds, all.least_cells,
	       all.frames / all.samples, all.nodes / all.cells,
	       megabytes_in(directory) * 1e6 / all.cells,
	       megabytes_in(directory) * to_seconds(DAY) / all.seconds);
}

int main(int count, char **arguments)
{
	tune_allocator();
	if (count >= 4 && text_equal(arguments[1], "write")) {
		write_store(arguments[2], strtod(arguments[3], NULL), count > 4);
	} else if (count == 3 && text_equal(arguments[1], "read")) {
		read_store(arguments[2]);
	} else if (count == 3 && text_equal(arguments[1], "describe")) {
		describe_store(arguments[2]);
	} else {
		fputs("Usage: store_bench write DIRECTORY DAYS [light] | read DIRECTORY | describe DIRECTORY\n",
		      stderr);
		return 2;
	}
	return 0;
}
