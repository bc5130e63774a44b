#include "engine/traced_waits.h"

#include "base/number.h"

enum {
	MOST_WAKER_STACKS = 16384 /* so many pile up only if their waits have been lost */
};

static uint64_t waker_key(uint64_t id, pid_t waker)
{
	return hash_mix(hash_mix(0, id), (uint64_t)waker);
}

void waits_note_waker(struct waits *waits, uint64_t id, pid_t waker, uint32_t stack)
{
	if (waits->waker_stacks.count >= MOST_WAKER_STACKS)
		u64map_deinit(&waits->waker_stacks);
	u64map_set(&waits->waker_stacks, waker_key(id, waker), stack);
}

uint32_t waits_take_waker(struct waits *waits, uint64_t id, pid_t waker)
{
	uint32_t stack = (uint32_t)u64map_get(&waits->waker_stacks, waker_key(id, waker));

	u64map_remove(&waits->waker_stacks, waker_key(id, waker));
	return stack;
}

static struct cell_key key_of(struct waits *waits, const struct thread_waits *own,
			      const struct wait_record *wait, struct traced_origin origin)
{
	struct cell_key key = own->stack_id == wait->id ? own->stack : (struct cell_key){ 0 };

	key.context = origin.context;
	key.cpu = origin.cpu;
	if (wait_record_is_runnable(wait))
		waits_append_label(waits, &key,
				   wait->follows_sleep ? LABEL_WOKEN : LABEL_PREEMPTED);
	else if (wait->before_watching)
		waits_append_label(waits, &key, LABEL_ASLEEP_BEFORE);
	else if (!key.leaf)
		waits_append_label(waits, &key,
				   origin.has_stacks ? LABEL_NOT_SAMPLED : LABEL_SLEEPING);
	return key;
}

/* A scan's word is dated by the end of the scan, so the end of the wait can come before it. */
static bool is_out_of_date(const struct thread_waits *own, const struct wait_record *wait)
{
	return wait->id <= own->ended_queue ||
	       (!wait_record_is_runnable(wait) && wait->id <= own->ended_sleep);
}

/*
 * A scan that finds a thread in the run queue reports the sleep before that, but cannot read its
 * stack. That comes when the thread returns, and the sleep is reported once more.
 */
static void take_repeated(struct waits *waits, struct thread_waits *own,
			  const struct wait_record *wait, struct traced_origin origin)
{
	if (wait->id == own->ended_sleep && wait->id == own->stack_id &&
	    wait->span.to == own->ended.span.to)
		wait_correct_stack(waits, own, key_of(waits, own, wait, origin));
}

void waits_take_traced(struct waits *waits, const struct wait_record *wait,
		       struct traced_origin origin)
{
	struct thread_waits *own = waits_of(waits, origin.thread);
	bool goes_on = wait->span.to == FOREVER;
	uint64_t start = MAX(wait->span.from, waits->since), end = MIN(wait->span.to, origin.now);
	bool is_open = own->is_open && own->start == start;
	double factor =
		goes_on ? 1 : (double)wait->weight / (double)MAX(span_length(wait->span), 1);

	/* While records are being lost, its end may be among them. */
	if (goes_on && (is_open || is_out_of_date(own, wait) || origin.now <= waits->lost_until))
		return;
	if (!goes_on && !is_open && end <= (own->is_open ? own->start : own->counted_until)) {
		take_repeated(waits, own, wait, origin);
		return;
	}
	struct cell_key key = key_of(waits, own, wait, origin);

	if (!is_open)
		wait_break_off(waits, own, MIN(start, end));
	if (factor > 1)
		cell_key_set_grain(&key, wait->weight);
	/* A sleep and the time after it in the run queue are one wait. */
	if (!is_open)
		wait_begin(waits, own, key, start,
			   wait->follows_sleep ? 0 : round_count(MAX(factor, 1), wait->id));
	if (goes_on)
		return;
	wait_end(waits, own, (struct wait_end){ end, key, .factor = factor, .logged = 1 });
	*(wait_record_is_runnable(wait) ? &own->ended_queue : &own->ended_sleep) = wait->id;
}
