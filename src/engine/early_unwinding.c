#include "engine/early_unwinding.h"

#include "base/number.h"
#include "engine/gaps.h"
#include "unwind/early.h"

static bool begin(void *context)
{
	struct model *model = context;

	return turn_try(model->lock);
}

static bool unwind(void *context, struct record *record)
{
	struct model *model = context;
	const struct thread *thread = machine_find_thread(&model->machine, record->tid);

	if (!thread || thread->process->pid != record->pid ||
	    thread->process->known_in != model->machine.epoch || model_is_in_gap(model))
		return false;
	size_t used = unwind_early(model->unwinder, thread->process, record);

	model->sizer.most_used = MAX(model->sizer.most_used, used);
	return used;
}

static void end(void *context)
{
	struct model *model = context;

	turn_end(model->lock);
}

struct early_unwinder model_early_unwinder(struct model *model)
{
	return (struct early_unwinder){ begin, unwind, end, model };
}
