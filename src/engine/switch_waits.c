#include "engine/switch_waits.h"

#include "base/number.h"

#define LENT_FOR (2 * SECOND)
/* Such waits are too many to be logged one by one, so those with a stack stand for all. */
#define SHORT_WAIT MILLISECOND

/* Lengths are about the same if they have the same highest bit. The longest borrow nothing. */
enum {
	SHORTEST_CLASS = 12,
	LONGEST_CLASS = 27,
	CLASSES = LONGEST_CLASS - SHORTEST_CLASS + 1,
};

static enum label label_for(const struct waits *waits, const struct switch_out *out)
{
	if (out->was_found_asleep)
		return waits->lost_until ? LABEL_SLEEPING : LABEL_ASLEEP_BEFORE;
	if (out->preempted)
		return LABEL_PREEMPTED;
	return waits->period > 1 ? LABEL_NOT_SAMPLED : LABEL_SLEEPING;
}

void waits_switch_out(struct waits *waits, uint64_t thread, struct switch_out out)
{
	struct thread_waits *own = waits_of(waits, thread);
	struct cell_key key = own->stack;
	bool has_stack = key.leaf;

	own->stack = (struct cell_key){ 0 };
	if (out.time < waits->lost_until || (own->is_open && out.was_found_asleep))
		return;
	/* It has been running, although it seemed to wait. */
	if (own->is_open)
		wait_withdraw(waits, own);
	key.context = out.context;
	key.cpu = out.cpu;
	if (!has_stack || out.preempted || out.was_found_asleep)
		waits_append_label(waits, &key, label_for(waits, &out));
	wait_begin(waits, own, key, out.time, 1);
	own->lacks_stack = !has_stack;
	own->was_found_asleep = out.was_found_asleep;
}

/* NULL for a wait that is too long. */
static struct lender *lender_for(const struct waits *waits, struct thread_waits *own,
				 uint64_t length)
{
	enum task_state state = profile_context_at(waits->profile, own->key.context).state;
	size_t class = MAX(highest_bit(length), SHORTEST_CLASS) - SHORTEST_CLASS;

	if (class >= CLASSES)
		return NULL;
	vec_extend(&own->lenders, 2 * (size_t)CLASSES);
	return &own->lenders.items[2 * class + (state == TASK_PREEMPTED)];
}

static void borrow_or_lend(const struct waits *waits, struct thread_waits *own,
			   struct wait_end *end)
{
	uint64_t length = subtract_or_zero(end->time, own->start);
	struct lender *lender = lender_for(waits, own, length);

	if (length < SHORT_WAIT)
		end->logged = own->lacks_stack ? 0 : (double)waits->period;
	if (lender && !own->lacks_stack)
		*lender = (struct lender){ own->key, end->time, length };
	if (!lender || !own->lacks_stack || !lender->stack.leaf ||
	    end->time > lender->end + LENT_FOR)
		return;
	end->key = lender->stack;
	end->key.context = own->key.context;
	end->key.cpu = own->key.cpu;
	end->longest = MIN(length, lender->length);
	cell_key_set_grain(&end->key, waits->period * length);
}

void waits_switch_in(struct waits *waits, uint64_t thread, uint64_t time)
{
	struct thread_waits *own = u64map_get_pointer(&waits->threads, thread);

	if (!own || !own->is_open)
		return;
	struct wait_end end = { time, own->key, .logged = 1 };

	if (waits->period > 1 && !own->was_found_asleep)
		borrow_or_lend(waits, own, &end);
	wait_end(waits, own, end);
}
