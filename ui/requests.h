/*
 * Calls into the engine that take time. They run in order on the screen's own thread, and each
 * answer is handed to a function on the main thread, from workers_collect(ui->engine_pool).
 */
#pragma once

#include "ui/state.h"

/* What a handler wants to keep, it takes out and replaces with NULL. The rest is freed. */
struct answer {
	struct query *query; /* a copy of the one that was asked */
	struct result *result;
	struct location location;
	struct details details;
	struct process_details process;
	uint64_t time; /* of a cut */
	size_t count;  /* of the descendants that were taken in */
	bool failed;
	struct error error;
	void *context; /* from malloc, or NULL */
};

typedef void answer_handler(struct ui *ui, struct answer *answer);

enum urgency {
	IN_BACKGROUND,
	BEFORE_NEXT_KEY, /* keys wait until the handler has run */
};

/* The query is copied, and the context is taken over. */
void request_query(struct ui *ui, const struct query *query, enum urgency urgency,
		   answer_handler *handle, void *context);

/* This runs in the background. */
void request_details(struct ui *ui, struct location location, answer_handler *handle);

/* Keys wait for this. The context is the path of the task's cgroup. */
void request_process(struct ui *ui, const struct facts *task, answer_handler *handle);

/* Keys wait for these. Beginning to watch waits in a live run, or taking in descendants, cuts too.
 */
void request_cut(struct ui *ui, answer_handler *handle);
void request_watch_waits(struct ui *ui, bool watch, answer_handler *handle);
void request_descendants(struct ui *ui, answer_handler *handle);
