#include "engine/stack_sizer.h"

#include "base/clock.h"
#include "base/number.h"
#include "sampling/settings.h"

#define OBSERVATION (20 * SECOND)

enum {
	COPY_STEP = 4 * KIB
};

void stack_sizer_note(struct stack_sizer *sizer, const struct stack *stack)
{
	sizer->stacks++;
	sizer->cut += stack->outgrew_copy;
	sizer->most_used = MAX(sizer->most_used, stack->bytes_used);
}

uint32_t stack_sizer_advise(struct stack_sizer *sizer, uint32_t size, uint64_t time)
{
	struct stack_sizer seen = *sizer;
	bool many_cut = seen.cut >= 2 && seen.cut * 500 > seen.stacks;

	if (!many_cut && time < seen.since + OBSERVATION && seen.since)
		return size;
	*sizer = (struct stack_sizer){ .since = time };
	if (many_cut)
		return seen.cut * 20 > seen.stacks ? MAX_STACK_COPY : MIN(2 * size, MAX_STACK_COPY);
	if (seen.cut || seen.stacks < 100)
		return size;
	return (uint32_t)MIN(size, (seen.most_used * 3 / 2 / COPY_STEP + 1) * COPY_STEP);
}
