/* What the engine's loop (engine.c) shares with the requests of other threads (requests.c). */
#pragma once

#include "api/engine.h"
#include "engine/baseline.h"
#include "engine/feed.h"
#include "os/mutex.h"

#include <sys/eventfd.h>

/* Something that only the engine's thread can do, and that its caller waits for. */
struct call {
	void (*run)(struct engine *engine, struct call *call);
	bool watch;
	struct error *error;
	uint64_t time;
	size_t count;
	pid_t pid;
	uint64_t serial;
	struct process_details *details;
	bool succeeded, done;
};

/* What other threads have asked for. */
struct mailbox {
	uint64_t stop_at; /* or 0 */
	uint64_t forget_before;
	struct span held[MAX_HELD];
	bool start_confirmed, may_ask_runtimes, quit;
	struct call *call; /* or NULL */
};

struct engine {
	struct turn_lock lock; /* over these: */
	struct run_state run;
	bool answer_was_incomplete;
	bool was_loading;
	size_t announced_stalls;

	/* Its own thread's: */
	struct feed *feed;
	struct baseline baseline;

	pthread_mutex_t mutex; /* over these, and never held for long: */
	pthread_cond_t changed;
	struct mailbox mailbox;
	struct engine_status status;
	int recording_problem;

	pthread_mutex_t one_query, one_call;
	int wake, news; /* eventfds: for the engine's thread, and for its user */
	pthread_t thread;
	bool running, gave_up_on_recording;
};

/* Copies the status out, ends this thread's turn with the model, and then tells of any news. */
void engine_publish(struct engine *engine);

/*
 * The mailbox is this thread's until the end of the block, and the engine's thread is then woken.
 */
#define POST(engine)                                                        \
	__attribute__((cleanup(end_post), unused)) struct engine *posting = \
		(pthread_mutex_lock(&(engine)->mutex), engine)

static inline void end_post(struct engine **engine)
{
	pthread_mutex_unlock(&(*engine)->mutex);
	eventfd_write((*engine)->wake, 1);
}
