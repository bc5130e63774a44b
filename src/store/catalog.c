#include "store/catalog.h"

#include "base/number.h"
#include "base/text.h"
#include "store/directory.h"

#include <errno.h>

static void free_files(catalog_file_vec *files)
{
	vec_foreach(file, files) {
		free(file->path);
		file_outlines_deinit(&file->outlines);
	}
	vec_free(files);
}

void catalog_deinit(struct catalog *catalog)
{
	free_files(&catalog->files);
	vec_free(&catalog->blocks);
}

void catalog_begin_scan(const struct catalog *catalog, struct catalog_scan *scan)
{
	*scan = (struct catalog_scan){ 0 };
	for (size_t i = 0; i < catalog->files.count; i++)
		if (catalog->files.items[i].stamp)
			u64map_set(&scan->known_stamps, catalog->files.items[i].stamp, i + 1);
}

void catalog_scan_directory(struct catalog_scan *scan, const char *directory)
{
	CLEANUP(string_vec_free) string_vec paths = { 0 };

	scan->problem = store_list_files(directory, &paths);
	vec_foreach(path, &paths) {
		struct catalog_file file = { .stamp = store_file_state(*path).stamp };

		file.is_unchanged = u64map_get(&scan->known_stamps, file.stamp);
		if (!file.is_unchanged)
			file_outlines_read(&file.outlines, (struct file_source){ *path });
		if (file.outlines.problem == ENOENT)
			continue;
		file.path = xstrdup(*path);
		vec_push(&scan->files, file);
	}
}

void catalog_scan_snapshot(struct catalog_scan *scan, struct file_source source)
{
	vec_push(&scan->files, { xstrdup(source.path) });
	file_outlines_read(&vec_last(&scan->files).outlines, source);
}

void catalog_scan_deinit(struct catalog_scan *scan)
{
	u64map_deinit(&scan->known_stamps);
	free_files(&scan->files);
}

static bool are_one_event(const struct event_info *a, const struct event_info *b)
{
	return text_equal(a->name, b->name) && a->in_nanoseconds == b->in_nanoseconds &&
	       a->timed == b->timed;
}

int catalog_event_in_run(const struct catalog *catalog, unsigned event,
			 const struct stored_run *run)
{
	for (size_t i = 0; event < catalog->event_count && i < run->events.count; i++)
		if (are_one_event(&catalog->events[event], &run->events.items[i]))
			return (int)i;
	return -1;
}

/* Those of the latest run come first, and each has the rate that it had last. */
static void learn_events(struct catalog *catalog)
{
	uint64_t seen = 0;

	for (size_t i = catalog->blocks.count; i-- > 0;) {
		vec_foreach(event, &catalog->blocks.items[i].outline->run.events) {
			size_t at = 0;

			while (at < catalog->event_count &&
			       !are_one_event(&catalog->events[at], event))
				at++;
			if (at == MAX_EVENTS || seen >> at & 1)
				continue;
			seen |= UINT64_C(1) << at;
			catalog->events[at] = *event;
			catalog->event_count = MAX(catalog->event_count, at + 1);
		}
	}
}

/*
 * A gap never has times of day that an earlier stretch has, as it would after a clock that was
 * behind has been corrected. Returns the time of day at which the gap before that one begins.
 */
static uint64_t start_of_gap(const struct catalog *catalog, uint64_t wall)
{
	const struct wall_clock *clock = &catalog->clock;
	uint64_t end = vec_last(&catalog->blocks).span.to, start = 0;

	for (size_t i = clock->count; i-- > 0; end = clock->anchors[i].time)
		if (clock->anchors[i].wall < wall)
			start = MAX(start, clock->anchors[i].wall + (end - clock->anchors[i].time));
	return start ? MIN(start, wall) : wall;
}

/* The offset of a new block that follows the last. */
static uint64_t offset_after_last(const struct catalog *catalog, const struct outline *outline)
{
	const struct catalog_block *last = &vec_last(&catalog->blocks);
	uint64_t wall = outline_span(outline).from, last_wall = outline_span(last->outline).to;

	return (wall > last_wall ? MAX(start_of_gap(catalog, wall), last_wall) : wall) -
	       last->span.to;
}

/* It is moved on if it would overlap the one before. */
static void place_block(struct catalog *catalog, struct catalog_block block)
{
	struct span wall = outline_span(block.outline);
	uint64_t end = catalog->blocks.count ? vec_last(&catalog->blocks).span.to : 0;

	if ((int64_t)(wall.from - block.offset) < (int64_t)end)
		block.offset = wall.from - end;
	block.span = (struct span){ wall.from - block.offset, wall.to - block.offset };
	if (block.span.to >= MAX_STORED_TIME)
		return;
	vec_foreach(slice, &block.outline->slices)
		block.cells += slice->cells;
	end = catalog->blocks.count ? end : block.span.from;
	wall_clock_observe(&catalog->clock, end, end + block.offset);
	catalog->end = MAX(catalog->end, block.span.to);
	vec_push(&catalog->blocks, block);
}

static void place_blocks(struct catalog *catalog)
{
	CLEANUP(u64map_deinit) struct u64map places = { 0 };
	auto_free struct catalog_block *before = catalog->blocks.items;
	struct wall_clock clock = catalog->clock;

	for (size_t i = 0; i < catalog->blocks.count; i++)
		u64map_set(&places, before[i].id, i + 1);
	memset(&catalog->blocks, 0, sizeof catalog->blocks);
	catalog->clock.count = 0;
	vec_foreach(file, &catalog->files) {
		vec_foreach(found, &file->outlines.blocks) {
			struct catalog_block block = { hash_mix(hash_string(file->path),
								found->number),
						       file->path, found->number, &found->outline };
			size_t place = u64map_get(&places, block.id);

			if (place)
				block.offset = before[place - 1].offset;
			else if (catalog->blocks.count)
				block.offset = offset_after_last(catalog, block.outline);
			else if (clock.count)
				block.offset = wall_clock_at(&clock, catalog->end) - catalog->end;
			else
				block.offset = outline_span(block.outline).from;
			place_block(catalog, block);
		}
	}
	if (!catalog->blocks.count)
		catalog->clock = clock;
}

bool catalog_update(struct catalog *catalog, struct catalog_scan *scan)
{
	bool has_changed = scan->files.count != catalog->files.count;

	vec_foreach(file, &scan->files)
		has_changed |= !file->is_unchanged;
	if (!has_changed)
		return false;
	vec_foreach(file, &scan->files) {
		if (!file->is_unchanged)
			continue;
		struct catalog_file *known =
			&catalog->files.items[u64map_get(&scan->known_stamps, file->stamp) - 1];

		file->outlines = known->outlines;
		known->outlines = (struct file_outlines){ 0 };
	}
	free_files(&catalog->files);
	catalog->files = scan->files;
	scan->files = (catalog_file_vec){ 0 };
	place_blocks(catalog);
	learn_events(catalog);
	return true;
}

struct span catalog_widen(const struct catalog *catalog, struct span span)
{
	struct span wider = span;

	vec_foreach(block, &catalog->blocks) {
		for (size_t i = 0;
		     span_overlap(block->span, span) && i < block->outline->slices.count; i++) {
			struct span wall = block->outline->slices.items[i].span;
			struct span slice = { wall.from - block->offset, wall.to - block->offset };

			if (span_holds_middle(span, slice))
				return span;
			if (span_overlap(span, slice))
				wider = (struct span){ MIN(wider.from, slice.from),
						       MAX(wider.to, slice.to) };
		}
	}
	return wider;
}

void catalog_describe(const struct catalog *catalog, struct engine_status *status)
{
	status->clock = catalog->clock;
	status->event_count = catalog->event_count;
	memcpy(status->events, catalog->events, sizeof status->events);
	status->stacks = status->watching_waits = false;
	vec_foreach(block, &catalog->blocks) {
		const struct stored_run *run = &block->outline->run;

		status->stacks |= run->stacks;
		status->watching_waits |= run->waits;
		status->cpus = run->cpus;
		memcpy(status->hostname, run->hostname, sizeof status->hostname);
	}
}

void catalog_fill_timeline(const struct catalog *catalog, const struct query *query,
			   struct result *result)
{
	vec_foreach(block, &catalog->blocks) {
		const struct outline *outline = block->outline;
		int event = catalog_event_in_run(catalog, query->event, &outline->run);

		if (query_is_of_waits(query) ? !outline->run.waits : event < 0)
			continue;
		for (size_t i = 0; i < outline->slices.count; i++) {
			struct span wall = outline->slices.items[i].span;
			struct busy_amount busy =
				query_is_of_waits(query)
					? (struct busy_amount){ 0 }
					: outline->busy
						  .items[i * outline->run.events.count + event];

			vec_push(&result->timeline,
				 { { wall.from - block->offset, wall.to - block->offset },
				   { busy.samples, busy.weight } });
		}
	}
}
