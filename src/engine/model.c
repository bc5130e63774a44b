#include "engine/model.h"

#include "base/number.h"
#include "engine/recording.h"
#include "machine/data.h"
#include "profile/budget.h"
#include "source/kernel_maps.h"

#define LINGER_AFTER_EXIT (500 * MILLISECOND)
#define LEARN_AT_MOST_EVERY (250 * MILLISECOND)
#define COLLECT_AT_MOST_EVERY (10 * SECOND)

enum {
	TYPICAL_DSO_BYTES = 64 * KIB
};

bool model_init(struct model *model, const struct model_settings *settings)
{
	*model = (struct model){ .waits.profile = &model->profile };
	bool ready = dso_set_init(&model->dsos, settings->host, settings->symbols, &model->notices,
				  settings->load_aside);

	model->events[WAIT_EVENT] =
		(struct event_info){ .name = "off-cpu", .in_nanoseconds = true };
	machine_init(&model->machine, &model->dsos);
	model->machine.tracks_data = settings->data;
	profile_init(&model->profile, &settings->history);
	querier_init(&model->querier, &model->profile, &model->dsos);
	if (settings->stacks)
		model_take_stacks(model, settings->unwinding);
	return ready;
}

void model_take_stacks(struct model *model, struct unwind_settings settings)
{
	model->dsos.unwinding = true;
	model->unwinder = unwinder_create(&model->machine, settings);
}

void model_begin(struct model *model, const struct origin *origin)
{
	struct machine before = model->machine;

	waits_deinit(&model->waits);
	machine_deinit(&model->machine);
	dso_set_begin(&model->dsos, origin);
	machine_init(&model->machine, &model->dsos);
	model->machine.last_serial = before.last_serial;
	model->machine.tracks_data = before.tracks_data;
	model->collected_at = 0;
}

void model_deinit(struct model *model)
{
	if (model->unwinder)
		unwinder_destroy(model->unwinder);
	vec_free(&model->callers);
	waits_deinit(&model->waits);
	querier_deinit(&model->querier);
	profile_deinit(&model->profile);
	machine_deinit(&model->machine);
	dso_set_deinit(&model->dsos);
	notices_deinit(&model->notices);
}

static uint64_t run_time(const struct model *model, uint64_t time)
{
	return subtract_or_zero(time, model->start_time);
}

void model_advance(struct model *model, uint64_t time)
{
	struct profile *profile = &model->profile;

	time = run_time(model, time);
	profile_bridge_gap(profile, time);
	while (profile->next_cut <= time) {
		waits_count_until(&model->waits, profile->next_cut);
		profile_advance(profile, profile->next_cut);
	}
	profile_advance(profile, time);
}

void model_cut(struct model *model)
{
	waits_count_until(&model->waits, profile_now(&model->profile));
	profile_cut(&model->profile);
}

/* The thread of a record, once its source has said what it can about anything that we lack. */
static struct thread *known_thread(struct model *model, const struct record *record,
				   bool needs_maps)
{
	struct machine *machine = &model->machine;
	const struct learner *learner = &model->learner;

	struct thread *thread = machine_thread(machine, record->pid, record->tid);
	struct process *process = thread->process;

	if (needs_maps && process->known_in != machine->era && process->pid > 0 &&
	    learner->process &&
	    (!process->learned_at || record->time > process->learned_at + LEARN_AT_MOST_EVERY)) {
		process->known_in = machine->era;
		process->learned_at = record->time;
		learner->process(learner->context, process->pid);
	}
	if (!thread->named && thread->tid > 0 && learner->thread)
		learner->thread(learner->context, process->pid, thread->tid);
	thread->named = true;
	return thread;
}

static const char *cgroup_path(struct model *model, uint64_t id)
{
	const struct u64map *cgroups = &model->machine.cgroups;
	uint64_t now = model->start_time + profile_now(&model->profile);

	if (id && !u64map_get(cgroups, id) && model->learner.cgroups &&
	    (!model->cgroups_learned_at ||
	     now > model->cgroups_learned_at + 4 * LEARN_AT_MOST_EVERY)) {
		model->cgroups_learned_at = now;
		model->learner.cgroups(model->learner.context);
	}
	return u64map_get_pointer(cgroups, id);
}

/* `context` has what the thread does not tell. */
static uint32_t context_of(struct model *model, struct thread *thread, struct context context)
{
	struct profile *profile = &model->profile;
	const struct process *process = thread->process;
	uint64_t memo_key = hash_mix(
		hash_mix((uint64_t)profile->generation << 32 | process->renames, thread->cgroup),
		(uint64_t)context.data << 32 | context.state);

	if (thread->memo.key == memo_key)
		return thread->memo.value;
	const char *cgroup = cgroup_path(model, thread->cgroup);

	context.thread = thread->serial;
	context.process = process->serial;
	context.tid = thread->tid;
	context.pid = process->pid;
	context.comm = strpool_intern(&profile->strings, thread->comm);
	context.process_name = strpool_intern(&profile->strings, process->name);
	context.cgroup = cgroup ? strpool_intern(&profile->strings, cgroup) : 0;

	thread->memo.key = cgroup || !thread->cgroup ? memo_key : 0;
	return thread->memo.value = profile_context(profile, &context);
}

static uint32_t add_caller(struct model *model, size_t depth, struct location location)
{
	struct profile *profile = &model->profile;
	const struct known_caller *known = model->callers.items;

	if (depth < model->callers.count && known[depth].location.offset == location.offset &&
	    known[depth].location.dso == location.dso)
		return known[depth].stack;
	uint32_t stack =
		profile_stack(profile, depth ? known[depth - 1].stack : 0,
			      profile_location(profile, (uint32_t)location.dso, location.offset));

	model->callers.count = depth;
	vec_push(&model->callers, { location, stack });
	return stack;
}

static uint32_t callers_of(struct model *model, const struct stack *stack)
{
	uint32_t callers = 0;
	size_t depth = 0;

	if (stack->end != STACK_WHOLE)
		callers = add_caller(model, depth++, (struct location){ LABEL_TRUNCATED, 0 });
	for (size_t i = stack->count - 1; i > 0; i--)
		callers = add_caller(
			model, depth++,
			(struct location){ stack->frames[i].offset, stack->frames[i].dso->id });
	return callers;
}

static struct machine *guest_of(struct model *model, struct process *vmm)
{
	if (!vmm->guest) {
		machine_guest(&model->machine, vmm);
		synthesize_guest(&model->dsos.options->guests, vmm->pid,
				 (struct record_sink){ model_take, model });
	}
	return vmm->guest;
}

static uint32_t data_location(struct model *model, const struct thread *thread, uint64_t address)
{
	struct code data = resolve_data(&model->machine, thread, address);

	/* Nothing reports an mremap. */
	if (data.dso == model->dsos.unknown)
		thread->process->known_in = 0;
	return profile_location(&model->profile, DATA_LOCATION | data.dso->id, data.offset);
}

static void take_sample(struct model *model, const struct record *record)
{
	const struct sample *sample = &record->sample;
	struct thread *thread = known_thread(model, record, true);
	struct cell_key key = { .cpu = (uint16_t)record->cpu, .event = sample->event };
	struct machine *machine = &model->machine;
	struct context context = { 0 };
	const struct stack *stack = NULL;
	struct code leaf;

	if (mode_is_guest(record->mode) && record->pid <= 0) {
		leaf = (struct code){ model->dsos.guest, 0 };
	} else if (mode_is_guest(record->mode)) {
		machine = guest_of(model, thread->process);
		thread = machine_guest_thread(machine, record->tid);
		context.machine = machine->vmm;
		leaf = resolve_sample(machine, thread, record);
	} else if (model->unwinder && (sample->chain_length || sample->registers)) {
		stack = unwind_sample(model->unwinder, thread, record);

		stack_sizer_note(&model->sizer, stack);
		key.callers = callers_of(model, stack);
		key.ending = stack->end;
		leaf = stack->frames[0];
	} else {
		leaf = resolve_sample(machine, thread, record);
	}
	key.leaf = profile_location(&model->profile, leaf.dso->id, leaf.offset);
	if (machine->tracks_data && sample->address)
		context.data = data_location(model, thread, sample->address);
	if (sample->cgroup)
		thread->cgroup = sample->cgroup;
	/* Its cgroup's name may have to be learnt, and so recorded, first. */
	if (model->recorder) {
		cgroup_path(model, thread->cgroup);
		recording_add_sample(model->recorder, record, stack);
	}
	if (sample->event != WAIT_EVENT) {
		key.context = context_of(model, thread, context);
		profile_add(&model->profile, &key, 1, MAX(sample->period, 1));
	} else if (!thread->exited && thread->tid > 0) {
		waits_note_stack(&model->waits, thread->serial, key, sample->period);
	}
}

static void take_switch(struct model *model, const struct record *record)
{
	if (record->tid <= 0)
		return;
	struct thread *thread = known_thread(model, record, false);
	bool preempted = record->context_switch.preempted;
	uint64_t time = MAX(run_time(model, record->time), model->profile.open.span.from);

	if (!record->context_switch.out)
		waits_switch_in(&model->waits, thread->serial, time);
	else if (!thread->exited)
		waits_switch_out(
			&model->waits, thread->serial,
			(struct wait_start){
				.time = time,
				.context = context_of(
					model, thread,
					(struct context){ .state = preempted ? TASK_PREEMPTED
									     : TASK_SLEEPING }),
				.cpu = (uint16_t)record->cpu,
				.preempted = preempted,
				.before_watching = record->synthetic,
			});
}

void model_take(void *context, const struct record *record)
{
	struct model *model = context;
	const struct thread *thread;

	if (!record->synthetic) {
		model_advance(model, record->time);
		model->last_activity = record->time;
	}
	switch (record->type) {
	case RECORD_SAMPLE:
		take_sample(model, record);
		return;
	case RECORD_SWITCH:
		take_switch(model, record);
		break;
	case RECORD_EXIT:
		if ((thread = machine_find_thread(&model->machine, record->tid)))
			waits_forget_thread(&model->waits, thread->serial);
		break;
	case RECORD_LOST:
		model->profile.open.lost += record->lost.count;
		break;
	case RECORD_THROTTLE:
		model->profile.open.throttled++;
		break;
	default:
		break;
	}
	machine_apply(&model->machine, record);
	if (model->recorder)
		recording_add(model->recorder, &model->machine, record);
}

static void collect_garbage(struct model *model)
{
	CLEANUP(u64map_deinit) struct u64map needed = { 0 };
	cell_vec in_use = { 0 };

	waits_count_until(&model->waits, profile_now(&model->profile));
	waits_list_in_use(&model->waits, &in_use);
	profile_collect(&model->profile, &in_use, &needed);
	vec_free(&in_use);
	model->callers.count = 0;
	u64map_foreach(slot, &needed)
		if (dso_set_find(&model->dsos, (uint32_t)slot->key))
			dso_set_find(&model->dsos, (uint32_t)slot->key)->marked = true;
	machine_mark_dsos(&model->machine);
	dso_set_sweep(&model->dsos);
}

/* What collecting could free without thinning. */
static size_t collectable_size(const struct model *model)
{
	return interner_bytes(&model->profile.stacks) + interner_bytes(&model->profile.contexts) +
	       model->dsos.by_id.count * TYPICAL_DSO_BYTES;
}

bool model_tend(struct model *model)
{
	const struct profile *profile = &model->profile;
	uint64_t now = profile_now(profile);
	bool names_came = dso_set_collect(&model->dsos);

	machine_reap(&model->machine, subtract_or_zero(model->start_time + now, LINGER_AFTER_EXIT));
	if (profile_bytes(profile) > profile->settings.budget ||
	    (now > model->collected_at + COLLECT_AT_MOST_EVERY &&
	     collectable_size(model) > model->collected_size / 2 * 3)) {
		collect_garbage(model);
		model->collected_at = now;
		model->collected_size = collectable_size(model);
	}
	dso_set_close_files(&model->dsos);
	return names_came;
}

struct result *model_query(struct model *model, const struct query *query)
{
	if (query->event == WAIT_EVENT)
		waits_count_until(&model->waits, profile_now(&model->profile));
	return querier_answer(&model->querier, query, &model->events[query->event]);
}
