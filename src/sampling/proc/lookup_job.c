#include "sampling/proc/lookup_job.h"

static void make(struct job *job)
{
	struct lookup_job *lookup = (struct lookup_job *)job;

	lookup->make(lookup, record_list_sink(&lookup->made));
}

static void hand_on(struct job *job)
{
	struct lookup_job *lookup = (struct lookup_job *)job;

	if (!job->overdue || lookup->may_be_late)
		vec_foreach(record, &lookup->made.records)
			sink_take(lookup->sink, record);
	record_list_deinit(&lookup->made);
	free(lookup);
}

bool lookup_job_run(struct workers *workers, const struct lookup_job *lookup, size_t size)
{
	if (!workers_accept(workers, lookup->job.resource))
		return false;
	struct lookup_job *copy = xcopy(lookup, size);

	copy->job = (struct job){ make, hand_on, copy->subject, lookup->job.resource };
	if (!workers_call(workers, &copy->job))
		return false;
	hand_on(&copy->job);
	return true;
}
