#include "engine/gaps.h"

#include "base/number.h"
#include "base/ranges.h"
#include "machine/lasting_maps.h"

static void withdraw(struct model *model, struct record about, struct mapping range)
{
	about.type = RECORD_MAP;
	about.map = range;
	about.map.path = UNKNOWN_NAME;
	if (range.start < range.end)
		model_apply(model, &about);
}

static void withdraw_all_but(struct model *model, struct record about, map_vec *lasting)
{
	uint64_t from = 0;

	vec_sort(lasting, compare_starts);
	vec_foreach(map, lasting) {
		withdraw(model, about, (struct mapping){ from, map->start });
		from = map->end;
	}
	withdraw(model, about, (struct mapping){ from, UINT64_MAX });
}

void gaps_check_process(struct model *model, pid_t pid, pid_t tid)
{
	struct machine *machine = &model->machine;
	const struct thread *thread = machine_thread(machine, pid, tid);
	struct process *process = thread->process;
	struct record about = { .mode = MODE_USER,
				.time = model_now(model),
				.pid = pid,
				.tid = pid,
				.synthetic = true };
	map_vec lasting = { 0 };

	process->checked_in = machine->epoch;
	if (!model->lookup.process || !map_set_count(process->maps))
		return;
	if (find_lasting_maps(machine, thread, &lasting)) {
		about.tid = tid;
		withdraw_all_but(model, about, &lasting);
	} else {
		/* It may have run another program, whose name we have missed as well. */
		about.type = RECORD_COMM;
		about.comm.exec = true;
		strcpy(about.comm.name, UNKNOWN_NAME);
		model_apply(model, &about);
	}
	vec_free(&lasting);
	process->known_in = 0;
	process->looked_up_at = 0;
}

static void check_once(struct model *model, pid_t pid, pid_t tid)
{
	if (pid > 0 && tid > 0 &&
	    machine_thread(&model->machine, pid, tid)->process->checked_in != model->machine.epoch)
		gaps_check_process(model, pid, tid);
}

static bool screen_map(struct model *model, struct record *record)
{
	if (mode_is_kernel(record->mode) || record->pid <= 0)
		return true;
	check_once(model, record->pid, record->tid);
	if (!model_is_in_gap(model))
		return true;
	record->map = (struct mapping){ record->map.start, record->map.end, .path = UNKNOWN_NAME };
	machine_process(&model->machine, record->pid)->scan_has_holes |= record->synthetic;
	return !record->synthetic;
}

static void screen_end_of_scan(struct model *model, struct record *record)
{
	check_once(model, record->pid, record->tid);
	struct process *process = machine_process(&model->machine, record->pid);

	record->comm.follows_maps = !model_is_in_gap(model) && !process->scan_has_holes;
	process->scan_has_holes = false;
}

static void withdraw_kernel_code(struct model *model, uint64_t until)
{
	map_vec present = { 0 };

	for (const struct map *map = NULL; (map = map_set_next(model->machine.ksymbols, map));)
		if (map->dso)
			vec_push(&present, *map);
	vec_foreach(map, &present)
		model_apply(model, &(struct record){ RECORD_KSYMBOL, .synthetic = true,
						     .ksymbol = { map->start,
								  (uint32_t)(map->end - map->start),
								  .removed = true, .name = "" } });
	vec_free(&present);
	model->kernel_code_lost_until = MAX(model->kernel_code_lost_until, until);
}

void gaps_restore_kernel_code(struct model *model)
{
	if (model_now(model) <= model->kernel_code_lost_until)
		return;
	model->kernel_code_lost_until = 0;
	if (model->lookup.kernel_code)
		model->lookup.kernel_code(model->lookup.context);
}

bool gaps_screen(struct model *model, struct record *record)
{
	switch (record->type) {
	case RECORD_MAP:
		return screen_map(model, record);
	case RECORD_COMM:
		if (record->comm.follows_maps && record->pid > 0 && record->tid > 0)
			screen_end_of_scan(model, record);
		break;
	case RECORD_FORK:
		if (machine_find_process(&model->machine, record->parent.pid))
			check_once(model, record->parent.pid, record->parent.tid);
		break;
	case RECORD_KSYMBOL:
		record->ksymbol.removed |= model_now(model) <= model->kernel_code_lost_until &&
					   model->kernel_code_lost_until;
		break;
	case RECORD_LOST:
		if (record->lost.kernel_code && record->lost.until)
			withdraw_kernel_code(model, record->lost.until);
		break;
	default:
		break;
	}
	return true;
}
