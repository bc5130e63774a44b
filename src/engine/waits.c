#include "engine/waits.h"

#include "base/number.h"
#include "profile/wait_changes.h"
#include "record/record.h"

static void free_thread(struct thread_waits *own)
{
	vec_free(&own->lenders);
	free(own);
}

void waits_deinit(struct waits *waits)
{
	u64map_foreach(slot, &waits->threads)
		free_thread(slot->pointer);
	u64map_deinit(&waits->threads);
	u64map_deinit(&waits->waker_stacks);
	*waits = (struct waits){ waits->profile };
}

struct thread_waits *waits_of(struct waits *waits, uint64_t thread)
{
	struct thread_waits *own = u64map_get_pointer(&waits->threads, thread);

	if (!own)
		u64map_set_pointer(&waits->threads, thread, own = xcalloc(1, sizeof *own));
	return own;
}

void waits_append_label(struct waits *waits, struct cell_key *key, enum label label)
{
	if (key->leaf)
		key->callers = profile_stack(waits->profile, key->callers, key->leaf);
	key->leaf = profile_location(waits->profile, 0, label);
}

void wait_begin(struct waits *waits, struct thread_waits *own, struct cell_key key, uint64_t start,
		uint64_t count)
{
	own->is_open = true;
	own->lacks_stack = own->was_found_asleep = false;
	own->key = key;
	/* In cells of its own, it leaves no false length behind if it is taken back. */
	own->key.is_open = true;
	own->start = MAX(start, waits->since);
	own->count = own->counted_until > own->start ? 0 : count;
	own->counted_from = own->counted_until = MAX(own->counted_until, own->start);
}

/* A wait's count goes to the slice in which it begins. */
static struct wait_change change_of(const struct thread_waits *own, struct span span)
{
	return (struct wait_change){ .span = span,
				     .weight = span_length(span),
				     .count = span.from == own->counted_from ? own->count : 0,
				     .longest = subtract_or_zero(span.to, own->start) };
}

static void count_until(struct waits *waits, struct thread_waits *own, uint64_t time)
{
	struct wait_change change = change_of(own, (struct span){ own->counted_until, time });

	change.to = own->key;
	profile_change_wait(waits->profile, &change);
	own->counted_until = MAX(own->counted_until, time);
}

static void withdraw_after(struct waits *waits, struct thread_waits *own, uint64_t time)
{
	struct wait_change change =
		change_of(own, (struct span){ MAX(time, own->counted_from), own->counted_until });

	change.from = own->key;
	profile_change_wait(waits->profile, &change);
	own->counted_until = MIN(own->counted_until, change.span.from);
}

void wait_withdraw(struct waits *waits, struct thread_waits *own)
{
	withdraw_after(waits, own, 0);
	own->is_open = false;
}

static void log_interval(struct waits *waits, const struct cell_key *key, struct span span,
			 double factor)
{
	double length = (double)span_length(span);

	if (factor > 0 && length > 0 && waits->profile->settings.intervals_for)
		interval_log_add(&waits->profile->intervals[MEASURE_WAITS], MEASURE_WAITS,
				 &(struct interval){ *key, span.to, (float)length,
						     (float)(length * factor) });
}

void wait_end(struct waits *waits, struct thread_waits *own, struct wait_end end)
{
	withdraw_after(waits, own, end.time);
	struct wait_change counted = change_of(
		own, (struct span){ profile_changeable_from(waits->profile, own->counted_from),
				    own->counted_until });
	struct wait_change rest = change_of(own, (struct span){ own->counted_until, end.time });
	double factor = MAX(end.factor, 1);

	end.key.is_open = false;
	counted.from = own->key;
	counted.to = rest.to = end.key;
	counted.longest = rest.longest = end.longest ? end.longest : rest.longest;
	if (factor > 1)
		rest.weight = (uint64_t)((double)rest.weight * factor);
	profile_change_wait(waits->profile, &counted);
	profile_change_wait(waits->profile, &rest);
	log_interval(waits, &end.key, (struct span){ own->counted_from, end.time },
		     factor * end.logged);
	own->counted_until = MAX(own->counted_until, end.time);
	own->is_open = false;
	own->ended =
		(struct wait_change){ .to = end.key,
				      .span = { counted.span.from, end.time },
				      .weight = counted.weight + rest.weight,
				      .count = counted.span.from == own->counted_from ? own->count
										      : 0,
				      .longest = rest.longest };
}

void wait_correct_stack(struct waits *waits, struct thread_waits *own, struct cell_key stack)
{
	struct wait_change *change = &own->ended;

	change->from = change->to;
	change->to.callers = stack.callers;
	change->to.leaf = stack.leaf;
	change->to.ending = stack.ending;
	profile_change_wait(waits->profile, change);
	interval_log_change_key(&waits->profile->intervals[MEASURE_WAITS], change->span.to,
				&change->from, &change->to);
}

void wait_break_off(struct waits *waits, struct thread_waits *own, uint64_t time)
{
	if (own->is_open)
		wait_end(waits, own, (struct wait_end){ time, own->key, .logged = 1 });
}

static void break_off_all(struct waits *waits, uint64_t time)
{
	u64map_foreach(slot, &waits->threads) {
		struct thread_waits *own = slot->pointer;

		wait_break_off(waits, own, time);
		if (!own->stack_id)
			own->stack.leaf = 0;
	}
}

void waits_watch(struct waits *waits, enum wait_watch kind, uint64_t time)
{
	struct conditions *conditions = &waits->profile->conditions;

	if (kind == conditions_watch(conditions)) {
		waits->complete_until =
			MAX(waits->complete_until, subtract_or_zero(time, ANNOUNCE_AGE));
		return;
	}
	break_off_all(waits, MIN(time, profile_now(waits->profile)));
	waits_deinit(waits);
	waits->since = waits->complete_until = time;
	conditions_set_watch(conditions, kind, time);
}

void waits_lose(struct waits *waits, struct span span)
{
	if (!conditions_watch(&waits->profile->conditions))
		return;
	break_off_all(waits, span.from);
	waits->lost_until = MAX(waits->lost_until, span.to);
	conditions_add_loss(&waits->profile->conditions, span);
}

void waits_forget_thread(struct waits *waits, uint64_t thread, uint64_t exit_time)
{
	struct thread_waits *own = u64map_get_pointer(&waits->threads, thread);

	if (!own)
		return;
	if (own->is_open && exit_time == FOREVER)
		wait_withdraw(waits, own);
	wait_break_off(waits, own, exit_time);
	free_thread(own);
	u64map_remove(&waits->threads, thread);
}

void waits_count_until(struct waits *waits, uint64_t time)
{
	u64map_foreach(slot, &waits->threads)
		if (((const struct thread_waits *)slot->pointer)->is_open)
			count_until(waits, slot->pointer, time);
}

void waits_list_open(const struct waits *waits, struct interval_log *log)
{
	u64map_foreach(slot, &waits->threads) {
		const struct thread_waits *own = slot->pointer;
		float length = (float)(own->counted_until - own->counted_from);

		if (own->is_open && length > 0)
			interval_log_add(
				log, MEASURE_WAITS,
				&(struct interval){ own->key, own->counted_until, length, length });
	}
}

void waits_list_in_use(const struct waits *waits, cell_vec *in_use)
{
	u64map_foreach(slot, &waits->threads) {
		const struct thread_waits *own = slot->pointer;

		vec_push(in_use, { .key = own->key });
		vec_push(in_use, { .key = own->stack });
		vec_push(in_use, { .key = own->ended.to });
		vec_foreach(lender, &own->lenders)
			vec_push(in_use, { .key = lender->stack });
	}
	u64map_foreach(slot, &waits->waker_stacks)
		vec_push(in_use, { .key.callers = (uint32_t)slot->value });
}
