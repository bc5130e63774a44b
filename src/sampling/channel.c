#include "sampling/channel.h"

#include "base/clock.h"
#include "base/log.h"
#include "base/number.h"
#include "sampling/events/access.h"

#include <errno.h>

static int attach_tasks(struct event_set *set, const struct targets *targets, bool all_threads,
			pid_t *failed)
{
	CLEANUP(int_vec_free) int_vec pids = { 0 };

	if (targets->threads.count && !all_threads) {
		u64map_foreach(slot, &targets->threads) {
			*failed = (pid_t)slot->key;
			int problem = targets_cover(targets, (pid_t)slot->value)
					      ? event_set_open_thread(set, *failed)
					      : 0;

			if (problem && problem != ESRCH)
				return problem;
		}
		return 0;
	}
	targets_list(targets, &pids);
	vec_foreach(pid, &pids) {
		int problem = event_set_open_process(set, *pid, failed);

		/* Some of a user's processes are protected, and nobody asked for them by name. */
		if (problem && !(problem == EACCES && targets->kind == SCOPE_USER))
			return problem;
	}
	return 0;
}

/* Closes `set`, and its rings unless `other` uses them too. */
static void discard(struct channel *channel, struct event_set *set, const struct event_set *other,
		    struct reader *reader)
{
	struct ring_set *rings = set->rings;

	channel->lost += event_set_lost(set);
	event_set_deinit(set);
	if (rings && rings != other->rings) {
		reader_remove(reader, rings);
		overflow_add(&channel->overflow, reader_take_overflow(reader, rings));
		ring_set_destroy(rings);
	}
}

/* New rings of the planned size if they can be had; else the present ones. */
static struct ring_set *choose_rings(const struct channel *channel, const struct attachment *to,
				     const struct channel_plan *plan, struct error *error)
{
	struct ring_set *present =
		ring_set_covers(channel->current.rings, plan->cpus) ? channel->current.rings : NULL;

	if (present && present->size == plan->ring_size)
		return present;
	size_t least = present ? 2 * present->size : plan->least_ring_size;
	struct ring_set *rings =
		ring_set_create(to->host, plan->cpus, plan->ring_size, least, error);

	if (!rings)
		return present && present->size >= plan->least_ring_size ? present : NULL;
	rings->kind = (struct record_batch){ record_layout_of(plan->attrs), plan->side_band,
					     .loose = !plan->side_band && !plan->of_waits,
					     .kernel_code = plan->kernel_code,
					     .of_waits = plan->of_waits };
	rings->kind.layout.is_relayed = plan->is_relayed;
	reader_add(to->reader, rings);
	return rings;
}

bool channel_open(struct channel *channel, const struct attachment *to,
		  const struct channel_plan *plan, struct error *error)
{
	struct event_set set = { .host = to->host,
				 .cores = to->cores,
				 .rings = choose_rings(channel, to, plan, error),
				 .per_cpu = plan->per_cpu,
				 .program = plan->program };
	pid_t failed = 0;

	if (!set.rings)
		return false;
	for (size_t i = 0; i < plan->count; i++) {
		vec_push(&set.attrs, plan->attrs[i]);
		vec_last(&set.attrs).inherit =
			!set.per_cpu && (to->targets->inherit || plan->side_band);
	}
	int problem = set.per_cpu ? event_set_open_cpus(&set, plan->cgroup)
				  : attach_tasks(&set, to->targets, plan->side_band, &failed);

	if (problem) {
		discard(channel, &set, &channel->current, to->reader);
		return access_explain(to->host, problem, failed, error);
	}
	/* The processes that are added later are past that exec. */
	vec_foreach(attr, &set.attrs)
		attr->enable_on_exec = 0;
	if (set.per_cpu) {
		/*
		 * A BPF program goes on writing to the old events until it is told of the new, and
		 * a record of a map had better come twice than not at all.
		 */
		if (!plan->is_relayed && !(plan->side_band && !channel->current.per_cpu))
			event_set_enable(&channel->current, false);
		event_set_enable(&set, true);
	}
	channel->retiring = channel->current;
	channel->current = set;
	memcpy(channel->places, plan->places, sizeof channel->places);
	channel->changed_at = clock_now();
	return true;
}

void channel_close(struct channel *channel, const struct attachment *to)
{
	discard(channel, &channel->retiring, &channel->current, to->reader);
	discard(channel, &channel->current, &channel->retiring, to->reader);
	u64map_deinit(&channel->newest_id);
}

int channel_add_process(struct channel *channel, pid_t pid)
{
	pid_t failed;

	return channel_is_open(channel) && !channel->current.per_cpu
		       ? event_set_open_process(&channel->current, pid, &failed)
		       : 0;
}

int channel_note_fork(struct channel *channel, const struct record *fork)
{
	/* It was born before its parent had the current events, and we knew nothing of it then. */
	if (fork->time > channel->changed_at)
		return 0;
	size_t before = channel->current.open.count;
	int problem = channel_add_process(channel, fork->pid);

	if (channel->current.open.count > before && channel_is_changing(channel))
		channel->changed_at = clock_now();
	return problem;
}

static uint64_t stream_key(pid_t tid, uint32_t cpu, uint64_t event)
{
	return (uint64_t)(uint32_t)tid << 32 | (uint64_t)cpu << 8 | event;
}

void channel_note_exit(struct channel *channel, pid_t tid)
{
	if (!channel->newest_id.count)
		return;
	vec_foreach(ring, &channel->current.rings->rings)
		for (size_t event = 1; event <= channel->current.attrs.count; event++)
			u64map_remove(&channel->newest_id,
				      stream_key(tid, (uint32_t)ring->cpu, event));
}

void channel_finish_change(struct channel *channel, const struct attachment *to, uint64_t time)
{
	if (channel_is_changing(channel) && time > channel->changed_at + FORK_DURATION)
		discard(channel, &channel->retiring, &channel->current, to->reader);
}

int channel_claim(struct channel *channel, const struct attachment *to, const struct record *record)
{
	const struct event_set *set = &channel->current;
	uint64_t event = u64map_get(&set->event_of_id, record->id);

	if (!event) {
		set = &channel->retiring;
		event = u64map_get(&set->event_of_id, record->id);
	}
	if (!event || set->per_cpu)
		return event && targets_include(to->targets, record) ? channel->places[event - 1]
								     : -1;
	/*
	 * A thread can have an event twice, inherited and its own or old and new. The later wins.
	 */
	uint64_t key = stream_key(record->tid, record->cpu, event);
	uint64_t newest = u64map_get(&channel->newest_id, key);

	if (record->id > newest)
		u64map_set(&channel->newest_id, key, record->id);
	return record->id < newest ? -1 : channel->places[event - 1];
}

struct overflow channel_take_overflow(struct channel *channel, const struct attachment *to)
{
	struct overflow overflow = channel->overflow;

	channel->overflow = (struct overflow){ 0 };
	if (channel_is_open(channel))
		overflow_add(&overflow, reader_take_overflow(to->reader, channel->current.rings));
	if (channel_is_changing(channel))
		overflow_add(&overflow, reader_take_overflow(to->reader, channel->retiring.rings));
	return overflow;
}

uint64_t channel_lost(const struct channel *channel)
{
	return channel->lost + event_set_lost(&channel->current) +
	       event_set_lost(&channel->retiring);
}

double channel_running(const struct channel *channel, size_t place)
{
	for (size_t event = 0; event < channel->current.attrs.count; event++)
		if (channel->places[event] == place)
			return event_set_running(&channel->current, event);
	return 1;
}

void channel_log(const struct channel *channel, const char *purpose)
{
	const struct event_set *set = &channel->current;

	log_info("opened %zu events for %s, on %s: %zu rings of %zu KiB, stack copies of %u bytes",
		 set->open.count, purpose, set->per_cpu ? "CPUs" : "tasks", set->rings->rings.count,
		 set->rings->size / KIB, set->attrs.items[0].sample_stack_user);
}
