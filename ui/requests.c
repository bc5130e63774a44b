#include "ui/requests.h"

#include "os/workers.h"

#include <assert.h>

/* A job may outlive the screen if it is stuck, so `run` uses nothing of `ui`. */
struct request {
	struct job job;
	struct engine *engine;
	bool watch, cuts;
	pid_t pid;
	uint64_t serial;
	struct answer answer;

	struct ui *ui;
	enum urgency urgency;
	answer_handler *handle;
};

static void finish(struct job *job)
{
	struct request *request = (struct request *)job;
	struct answer *answer = &request->answer;
	struct ui *ui = request->ui;

	if (request->urgency == BEFORE_NEXT_KEY) {
		assert(ui->awaited_requests);
		ui->awaited_requests--;
	}
	if (!*workers_cancelled(ui->engine_pool))
		request->handle(ui, answer);
	ui->needs_drawing = true;
	query_destroy(answer->query);
	result_destroy(answer->result);
	details_deinit(&answer->details);
	free(answer->context);
	free(request);
}

static void submit(struct ui *ui, void (*run)(struct job *), const struct request *filled_in)
{
	struct request *request = xcopy(filled_in, sizeof *request);

	request->job = (struct job){ run, finish };
	request->engine = ui->engine;
	request->ui = ui;
	ui->awaited_requests += request->urgency == BEFORE_NEXT_KEY;
	workers_submit(ui->engine_pool, &request->job);
}

static void run_query(struct job *job)
{
	struct request *request = (struct request *)job;

	request->answer.result = engine_query(request->engine, request->answer.query);
}

void request_query(struct ui *ui, const struct query *query, enum urgency urgency,
		   answer_handler *handle, void *context)
{
	submit(ui, run_query,
	       &(struct request){ .answer = { query_copy(query), .context = context },
				  .urgency = urgency,
				  .handle = handle });
}

static void run_details(struct job *job)
{
	struct request *request = (struct request *)job;

	engine_details(request->engine, request->answer.location, &request->answer.details);
}

void request_details(struct ui *ui, struct location location, answer_handler *handle)
{
	submit(ui, run_details, &(struct request){ .answer.location = location, .handle = handle });
}

static void run_process(struct job *job)
{
	struct request *request = (struct request *)job;

	engine_process_details(request->engine, request->pid, request->serial,
			       &request->answer.process);
}

void request_process(struct ui *ui, const struct facts *task, answer_handler *handle)
{
	submit(ui, run_process,
	       &(struct request){ .pid = task->pid,
				  .serial = task->process,
				  .answer.context = xstrdup(task->cgroup),
				  .urgency = BEFORE_NEXT_KEY,
				  .handle = handle });
}

static void run_cut(struct job *job)
{
	struct request *request = (struct request *)job;

	request->answer.time = engine_cut(request->engine);
}

void request_cut(struct ui *ui, answer_handler *handle)
{
	submit(ui, run_cut, &(struct request){ .urgency = BEFORE_NEXT_KEY, .handle = handle });
}

static void run_watch_waits(struct job *job)
{
	struct request *request = (struct request *)job;

	request->answer.failed =
		!engine_watch_waits(request->engine, request->watch, &request->answer.error);
	if (request->cuts)
		run_cut(job);
}

void request_watch_waits(struct ui *ui, bool watch, answer_handler *handle)
{
	submit(ui, run_watch_waits,
	       &(struct request){ .watch = watch,
				  .cuts = watch && !ui->status.ended && !ui->status.recording,
				  .urgency = BEFORE_NEXT_KEY,
				  .handle = handle });
}

static void run_descendants(struct job *job)
{
	struct request *request = (struct request *)job;
	struct answer *answer = &request->answer;

	answer->failed =
		!engine_include_descendants(request->engine, &answer->count, &answer->error);
	if (answer->count)
		run_cut(job);
}

void request_descendants(struct ui *ui, answer_handler *handle)
{
	submit(ui, run_descendants,
	       &(struct request){ .urgency = BEFORE_NEXT_KEY, .handle = handle });
}
