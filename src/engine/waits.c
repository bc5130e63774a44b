#include "engine/waits.h"

#include "base/number.h"
#include "record/record.h"

/* When few switches have a stack, those of short waits stand in for the short waits without. */
#define SHORT_WAIT MILLISECOND

struct wait {
	struct cell_key stack; /* for the next switch out; its leaf is 0 if there is none */
	struct cell_key key;   /* of the present or the latest wait */
	uint64_t since;
	bool off, has_stack, preempted, counted;
	uint64_t unattributed; /* short waits without a stack */
};

static struct wait *wait_of(struct waits *waits, uint64_t thread)
{
	struct wait *wait = u64map_get_pointer(&waits->threads, thread);

	if (!wait)
		u64map_set_pointer(&waits->threads, thread, wait = xcalloc(1, sizeof *wait));
	return wait;
}

void waits_deinit(struct waits *waits)
{
	u64map_foreach(slot, &waits->threads)
		free(slot->pointer);
	u64map_deinit(&waits->threads);
}

void waits_note_stack(struct waits *waits, uint64_t thread, struct cell_key stack, uint64_t period)
{
	wait_of(waits, thread)->stack = stack;
	waits->period = period;
}

/* Makes a label the leaf, below whatever stack there is. */
static void append_label(struct profile *profile, struct cell_key *key, enum label label)
{
	if (key->leaf)
		key->callers = profile_stack(profile, key->callers, key->leaf);
	key->leaf = profile_location(profile, 0, label);
}

void waits_switch_out(struct waits *waits, uint64_t thread, struct wait_start start)
{
	struct wait *wait = wait_of(waits, thread);

	wait->key = wait->stack;
	wait->stack = (struct cell_key){ 0 };
	wait->key.context = start.context;
	wait->key.cpu = start.cpu;
	wait->has_stack = wait->key.leaf;
	wait->preempted = start.preempted;
	wait->since = start.time;
	wait->off = true;
	wait->counted = false;
	if (start.before_watching)
		append_label(waits->profile, &wait->key, LABEL_ASLEEP_BEFORE);
	else if (start.preempted)
		append_label(waits->profile, &wait->key, LABEL_PREEMPTED);
	else if (!wait->has_stack)
		append_label(waits->profile, &wait->key,
			     waits->period > 1 ? LABEL_NOT_SAMPLED : LABEL_SLEEPING);
}

static void count(struct waits *waits, struct wait *wait, uint64_t time, uint64_t extra)
{
	if (time > wait->since)
		profile_add(waits->profile, MEASURE_WAITS, &wait->key, !wait->counted,
			    time - wait->since + extra);
	wait->counted |= time > wait->since;
	wait->since = MAX(wait->since, time);
}

/* That time was spent asleep, whatever the thread has done since. */
static void count_unattributed(struct waits *waits, struct wait *wait)
{
	if (!wait->unattributed)
		return;
	struct context context =
		*(const struct context *)interner_at(&waits->profile->contexts, wait->key.context);

	context.state = TASK_SLEEPING;
	struct cell_key key = { .context = profile_context(waits->profile, &context),
				.cpu = wait->key.cpu };

	append_label(waits->profile, &key, LABEL_NOT_SAMPLED);
	profile_add(waits->profile, MEASURE_WAITS, &key, 0, wait->unattributed);
	wait->unattributed = 0;
}

void waits_switch_in(struct waits *waits, uint64_t thread, uint64_t time)
{
	struct wait *wait = u64map_get_pointer(&waits->threads, thread);

	if (!wait || !wait->off)
		return;
	uint64_t length = subtract_or_zero(time, wait->since);
	bool is_short =
		waits->period > 1 && !wait->counted && !wait->preempted && length < SHORT_WAIT;

	wait->off = false;
	if (is_short && !wait->has_stack) {
		wait->unattributed += length;
		profile_add(waits->profile, MEASURE_WAITS, &wait->key, 1, 0);
		return;
	}
	uint64_t share = is_short ? MIN(wait->unattributed, (waits->period - 1) * length) : 0;

	wait->unattributed -= share;
	count(waits, wait, time, share);
}

void waits_forget_thread(struct waits *waits, uint64_t thread)
{
	struct wait *wait = u64map_get_pointer(&waits->threads, thread);

	if (wait)
		count_unattributed(waits, wait);
	free(wait);
	u64map_remove(&waits->threads, thread);
}

void waits_count_until(struct waits *waits, uint64_t time)
{
	u64map_foreach(slot, &waits->threads) {
		struct wait *wait = slot->pointer;

		if (wait->off)
			count(waits, wait, time, 0);
		count_unattributed(waits, wait);
	}
}

void waits_list_in_use(const struct waits *waits, cell_vec *in_use)
{
	u64map_foreach(slot, &waits->threads) {
		const struct wait *wait = slot->pointer;

		vec_push(in_use, { .key = wait->key });
		vec_push(in_use, { .key = wait->stack });
	}
}
