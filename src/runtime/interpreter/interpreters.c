#include "runtime/interpreter/interpreters.h"

#include "base/i18n.h"
#include "base/log.h"
#include "os/mutex.h"
#include "os/task_reader.h"

enum {
	MOST_PAGES_A_SECOND = 500,
	LEAST_UNREAD_SAMPLES = 20,
};

struct program {
	struct walk_settings settings;
	size_t users;
};

void interpreters_deinit(struct interpreters *all)
{
	bpf_walker_unload(all->walker);
	function_table_deinit(&all->functions);
	u64map_deinit(&all->programs);
}

static void take_description(void *context, const struct description *description, size_t size)
{
	struct interpreters *all = context;

	function_table_add(&all->functions, all->seen[description->language], description, size);
}

static bool load_walker(struct interpreters *all, struct error *error)
{
	if (!all->walker && !*all->refusal.message) {
		uint64_t start = clock_now();

		all->walker = bpf_walker_load(take_description, all, &all->refusal);
		if (all->walker)
			log_info("loaded the BPF program for scripts in %.0f ms",
				 1000 * to_seconds(clock_now() - start));
	}
	*error = all->refusal;
	return all->walker;
}

bool interpreters_add(struct interpreters *all, const struct interpreter *interpreter,
		      const struct program_key *key, const struct walk_settings *settings,
		      struct error *error)
{
	HOLD(held, &all->mutex);
	uint64_t hash = hash_bytes(key, sizeof *key);
	struct program *program = u64map_get_pointer(&all->programs, hash);

	if (!load_walker(all, error))
		return false;
	all->seen[interpreter->language] = interpreter;
	if (program && memcmp(&program->settings, settings, sizeof *settings) != 0)
		return fail(error, "%s",
			    _("it was forked from the same program as another process, which has "
			      "its interpreter at another address"));
	if (!program && !bpf_walker_add(all->walker, key, settings))
		return fail(error, "%s", _("too many interpreters are being read already"));
	if (!program) {
		program = xcopy(&(struct program){ *settings }, sizeof *program);
		u64map_set_pointer(&all->programs, hash, program);
	}
	program->users++;
	return true;
}

void interpreters_remove(struct interpreters *all, const struct program_key *key)
{
	HOLD(held, &all->mutex);
	uint64_t hash = hash_bytes(key, sizeof *key);
	struct program *program = u64map_get_pointer(&all->programs, hash);

	if (--program->users)
		return;
	bpf_walker_remove(all->walker, key);
	u64map_remove(&all->programs, hash);
	free(program);
}

void interpreters_receive(struct interpreters *all)
{
	if (function_table_trim(&all->functions))
		bpf_walker_forget(all->walker);
	bpf_walker_receive(all->walker);
}

/* What could not be read may begin on a page that is there, and end on the next. */
bool interpreters_fetch_page(struct interpreters *all, pid_t pid, pid_t tid, uint64_t address)
{
	uint64_t now = clock_now();
	uint8_t bytes[LONGEST_TABLE];

	if (now > all->pages_asked_since + SECOND) {
		all->pages_asked_since = now;
		all->pages_asked = 0;
	}
	if (all->pages_asked++ >= MOST_PAGES_A_SECOND)
		return false;
	task_read_memory(all->opener, all->host, pid, tid, address, bytes, sizeof bytes);
	return true;
}

/* Without the BPF program, another notice has said why. */
void interpreters_count_sample(struct interpreters *all, struct notices *notices, uint64_t time,
			       bool has_frames)
{
	all->samples++;
	all->unread_samples += !has_frames && all->walker;
	if (!all->has_told_of_unread && all->unread_samples >= LEAST_UNREAD_SAMPLES &&
	    10 * all->unread_samples > all->samples) {
		all->has_told_of_unread = true;
		notices_set(
			notices, "unread-scripts",
			N_("Some samples of scripts have only native frames. That is so for the first 0.1 s or more of an interpreter that starts during the run, and for tracepoints."));
	} else if (all->has_told_of_unread && 20 * all->unread_samples < all->samples) {
		all->has_told_of_unread = false;
		notices_end(notices, "unread-scripts", time);
	}
}
