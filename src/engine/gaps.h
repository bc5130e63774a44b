/*
 * Keeps names right when records of maps and tasks are lost. The time in which some may be missing
 * is a gap. From its start, a process keeps only the maps that cannot have changed, and no new map
 * is believed, since a lost record may have replaced it. After its end, /proc is read again.
 *
 * What is withdrawn becomes a record of a map named UNKNOWN_NAME, so that a replay, which cannot
 * ask /proc, gives the same names.
 */
#pragma once

#include "engine/model.h"

static inline bool model_is_in_gap(const struct model *model)
{
	return model->machine.gap_end && model_now(model) <= model->machine.gap_end;
}

/* Withdraws the maps that may have changed. Needed if the process was not checked in this epoch. */
void gaps_check_process(struct model *model, pid_t pid, pid_t tid);

/*
 * Must see each live record other than a sample before it is applied. Returns false if it is to be
 * dropped, and may change it to what can be believed of it.
 */
bool gaps_screen(struct model *model, struct record *record);

/* Learns the kernel's generated code again, if that was withdrawn and its gap has ended. */
void gaps_restore_kernel_code(struct model *model);
