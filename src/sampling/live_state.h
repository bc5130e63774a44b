/* What live.c shares with live_pump.c and live_adapt.c. */
#pragma once

#include "api/notices.h"
#include "sampling/events/dither.h"
#include "sampling/plan.h"
#include "sampling/proc/kernel_maps.h"
#include "sampling/proc/scanner.h"
#include "sampling/settings.h"

enum channel_name {
	KERNEL_CODE,
	SIDE_BAND,
	SAMPLES,
	WAITS,
	CHANNELS
};

struct live {
	struct planner planner;
	struct targets targets;
	struct attachment attachment;
	struct channel channels[CHANNELS];
	bool per_cpu[CHANNELS];
	struct dither dither;
	struct module_watch modules;
	uint64_t device_changes, cores_signature;
	bool cpus_unchecked;
	bool missed_changes; /* of tasks, which the next pump must report as a loss */
	int device_changes_fd;
	uint64_t losses_reported; /* of samples, since their events were last opened */
	uint64_t changed_at;      /* the time of the latest record that was no sample */
	/* The next sample is most often of the same event and thread. It lasts until any change. */
	struct {
		uint64_t id;
		pid_t tid;
		struct claim {
			/* Its place in its channel, or -1 if the record does not count. */
			int event;
			bool of_waits;
		} claim;
	} last_claim;
	struct order order;
	struct scanner scanner;
	struct record_sink sink;
	struct notices *notices;
	uint64_t start_time, complete_until, discovered_at;
	bool behind;
	uint32_t stack_copy, most_stack_copy;
	struct {
		uint64_t births, deaths, counted_since;
		bool answered;
	} turnover;
	struct {
		uint64_t period, count, counted_since;
		bool sleepers_due;
	} switches;
};

/* Opens a channel, or changes it. */
bool live_open_channel(struct live *live, enum channel_name name, struct channel_plan plan,
		       struct error *error);
