#include "runtime/vm/epoch.h"

#include "base/clock.h"

/* This limits the harm if a runtime frees something in a way that its counter does not show. */
#define CHECK_AT_LEAST_EVERY (10 * SECOND)

void epoch_observe(struct epoch *epoch, uint64_t counter, uint64_t before, uint64_t after)
{
	if (!epoch->number || counter != epoch->counter)
		*epoch = (struct epoch){ counter, after, .number = epoch->number + 1 };
	epoch->until = before;
}

bool lifetime_needs_check(const struct lifetime *lifetime, const struct epoch *epoch, uint64_t time)
{
	return time > lifetime->until &&
	       (lifetime->epoch != epoch->number || time > lifetime->until + CHECK_AT_LEAST_EVERY);
}

void lifetime_begin(struct lifetime *lifetime, const struct epoch *epoch)
{
	*lifetime = (struct lifetime){ epoch->since };
}

/* An object that only an earlier sample refers to may be dead, and about to be freed. */
void lifetime_extend(struct lifetime *lifetime, const struct epoch *epoch, uint64_t time)
{
	lifetime->until = epoch->until;
	lifetime->epoch = time >= epoch->since ? epoch->number : 0;
}
