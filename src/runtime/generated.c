#include "runtime/generated.h"

#include "base/i18n.h"
#include "base/log.h"
#include "base/text.h"
#include "dso/needs.h"
#include "os/task_reader.h"
#include "runtime/announcements.h"
#include "runtime/runtimes.h"

#include <assert.h>

#define LOOK_FOR_FILES_EVERY (250 * MILLISECOND)
#define ASK_FOR_NEW_CODE_EVERY SECOND
#define ASK_EVERY (10 * SECOND) /* such a map is a snapshot, and addresses are reused */

static bool find_function(const struct generated *generated, uint64_t offset,
			  struct sampled_function *function, uint64_t *address)
{
	/* A recording's announcements have no times. */
	return sampled_code_find(&generated->sampled, &generated->code, offset,
				 generated->origin ? 0 : FOREVER, function, address);
}

static bool is_loading(const struct dso *dso)
{
	return as_generated(dso)->asking || as_generated(dso)->aside;
}

static struct code_name name_at(const struct dso *dso, uint64_t offset)
{
	struct sampled_function function;
	uint64_t address;

	if (!find_function(as_generated(dso), offset, &function, &address))
		return (struct code_name){ as_generated(dso)->asking ? NAME_LOADING
								     : NAME_UNKNOWN };
	return (struct code_name){ NAME_FOUND, function.name, function.start, function.size,
				   address - function.start };
}

static enum tier tier_at(const struct dso *dso, uint64_t offset)
{
	struct sampled_function function;
	uint64_t address;

	return find_function(as_generated(dso), offset, &function, &address) ? function.tier
									     : TIER_UNKNOWN;
}

static const struct runtime *generator(const struct dso *dso)
{
	return as_generated(dso)->runtime;
}

static bool offset_is_stable(const struct dso *dso, uint64_t offset)
{
	return sampled_offset_has_function(offset);
}

static enum frame_convention frame_convention(const struct dso *dso, uint64_t offset,
					      bool is_return)
{
	const struct runtime *runtime = as_generated(dso)->runtime;
	struct code_name function = offset_is_stable(dso, offset)
					    ? name_at(dso, offset)
					    : (struct code_name){ NAME_UNKNOWN };
	bool is_announced = function.naming == NAME_FOUND;

	if (is_announced && !runtime->frame_convention)
		runtime = runtime_of_function(function.name);
	if (runtime->frame_convention)
		return runtime->frame_convention(is_announced ? &function : NULL, is_return);
	return is_announced ? FRAMES_BY_PROLOGUE : FRAMES_GUESSED;
}

static struct code locate(struct dso *dso, uint64_t address)
{
	return (struct code){ dso, address };
}

static uint64_t public_offset(const struct dso *dso, uint64_t offset)
{
	return name_at(dso, offset).distance;
}

struct read_job {
	struct code_job base;
	struct jit_files files;
	uint64_t address;
	bool is_recorded, whole_function;
	struct sampled_function function; /* without its name; all zeros if there is none */
	bool was_dumped;
	struct task_subject subject;
};

static void read_code(struct job *base)
{
	struct read_job *job = (struct read_job *)base;
	struct code_job *code = &job->base;
	const struct host *host = code->base.dso->set->host;

	job->was_dumped = job->whole_function && job->function.dumped_at &&
			  jit_read_dumped(&job->files, host, job->function.dumped_at, code->bytes,
					  code->size);
	if (job->was_dumped)
		code->read = code->size;
	else if (!job->is_recorded &&
		 (!job->whole_function || jit_process_lives(&job->files, host)))
		code->read = procfs_read_memory(
			host, job->whole_function ? job->files.pid : job->files.tid, job->address,
			code->bytes, code->size);
}

static struct code_job *begin_read(struct dso *dso, uint64_t offset, bool whole_function)
{
	struct generated *generated = as_generated(dso);
	pid_t pid = generated->files.pid;
	struct read_job plan = {
		{ { { read_code, .resource = task_resource(pid) }, dso } },
		generated->files,
		.is_recorded = generated->origin,
		.whole_function = whole_function,
		.subject = task_subject(dso->set->host, pid, "mem"),
	};

	if (generated->origin && !whole_function)
		return NULL;
	struct read_job *job = dso_job_create(&plan.base.base, sizeof plan);

	find_function(generated, offset, &job->function, &job->address);
	job->function.name = NULL;
	job->files.tid = generated->tid;
	job->base.base.job.subject = job->subject.path;
	return &job->base;
}

/* Whether the function is still at its address, going by announcements that are newer than the
 * read. */
static bool is_still_there(struct generated *generated, const struct sampled_function *function)
{
	if (generated->was_replaced || !announcements_poll(generated))
		return false;
	uint32_t first = jit_code_find(&generated->code, function->start, FOREVER);
	uint32_t last =
		jit_code_find(&generated->code, function->start + function->size - 1, FOREVER);
	const struct jit_function *present = first && first != JIT_AMBIGUOUS && first == last
						     ? jit_code_function(&generated->code, first)
						     : NULL;

	return present && present->start == function->start && present->size == function->size &&
	       (!function->number || present->number == function->number);
}

static char *end_read(struct code_job *base)
{
	const struct read_job *job = (struct read_job *)base;

	if (job->is_recorded)
		return xstrdup(_("a recording does not hold generated code"));
	if (!job->whole_function || job->was_dumped ||
	    (base->read == base->size &&
	     is_still_there(as_generated(base->base.dso), &job->function)))
		return NULL;
	return xstrdup(_(
		"its process has ended, has reused its memory, or may not be read. A jitdump file would keep the code"));
}

static void refresh(struct dso *dso)
{
	struct generated *generated = as_generated(dso);

	if (!generated->sampled.unnamed.count)
		return;
	announcements_ask(generated, ASK_FOR_NEW_CODE_EVERY);
	announcements_poll_aside(generated);
}

static void provide(struct dso *dso, const struct dso_needs *needs)
{
	if (needs->names && clock_now() > as_generated(dso)->files.polled_at + LOOK_FOR_FILES_EVERY)
		refresh(dso);
}

static char *describe_names(const struct dso *dso)
{
	const struct generated *generated = as_generated(dso);

	if (!generated->code.additions)
		return xstrdup(_("none"));
	return xstrdup(generated->files.files[JIT_DUMP].done ? generated->dump_path
							     : generated->files.map_path);
}

static char *advise(const struct dso *dso)
{
	const struct generated *generated = as_generated(dso);
	pid_t pid = generated->files.pid;

	if (generated->origin)
		return xasprintf(
			_("Generated code in %s (%d) has no names. They come from /tmp/perf-%d.map, on the machine that was recorded."),
			generated->comm, pid, pid);
	if (announcements_may_ask(generated))
		return NULL; /* a failure has its own notice */
	return xasprintf(_("Generated code in %s (%d) has no names. %s"), generated->comm, pid,
			 _(generated->runtime->remedy));
}

static size_t history_bytes(const struct dso *dso)
{
	return sampled_code_bytes(&as_generated(dso)->sampled);
}

static size_t bytes(const struct dso *dso)
{
	return sizeof(struct generated) + jit_code_bytes(&as_generated(dso)->code) +
	       history_bytes(dso);
}

static void prune(struct dso *dso, const struct u64map *offsets)
{
	sampled_code_keep_only(&as_generated(dso)->sampled, offsets);
}

static void retire(struct dso *dso, const struct u64map *offsets)
{
	struct generated *generated = as_generated(dso);

	sampled_code_name_late(&generated->sampled, &generated->code, FOREVER);
	jit_code_deinit(&generated->code);
}

static void destroy(struct dso *dso)
{
	struct generated *generated = as_generated(dso);

	jit_code_deinit(&generated->code);
	sampled_code_deinit(&generated->sampled);
	free(generated->dump_path);
}

static const struct dso_ops generated_ops = {
	CODE_JIT,
	.frame_convention = frame_convention,
	.offset_is_stable = offset_is_stable,
	.begin_read = begin_read,
	.end_read = end_read,
	.generator = generator,
	.name_at = name_at,
	.tier_at = tier_at,
	.locate = locate,
	.public_offset = public_offset,
	.is_loading = is_loading,
	.provide = provide,
	.refresh = refresh,
	.describe_names = describe_names,
	.advise = advise,
	.bytes = bytes,
	.history_bytes = history_bytes,
	.prune = prune,
	.retire = retire,
	.destroy = destroy,
};

struct dso *generated_create(struct dso_set *set, pid_t pid, const char *comm, uint64_t since)
{
	struct generated *generated = dso_set_add(set, &generated_ops, sizeof *generated, "[jit]");

	generated->origin = set->provider->origin;
	generated->runtime = &unknown_runtime;
	generated->files.pid = generated->tid = pid;
	generated->files.program_since = since;
	snprintf(generated->comm, sizeof generated->comm, "%s", comm);
	return &generated->base;
}

/* A jitdump file is written in large blocks, so its names may come long after their samples. */
bool generated_is_announced(struct code code)
{
	const struct generated *generated = as_generated(code.dso);

	if (code.dso->ops != &generated_ops || generated->runtime->map_is_snapshot)
		return false;
	return sampled_offset_has_function(code.offset) ||
	       (generated->dump_path && !generated->runtime->map_is_complete);
}

bool generated_omits_links(const struct dso *dso)
{
	return dso->ops == &generated_ops && as_generated(dso)->runtime->omits_links;
}

void generated_note_exec(struct dso *dso, uint64_t time)
{
	struct generated *generated = as_generated(dso);

	assert(dso->ops == &generated_ops);
	/* A recording's lines have no times of their own, so all are kept or none. */
	if (!generated->origin ||
	    !jit_recorded_map_predates(&generated->files, generated->origin, time))
		sampled_code_disown(&generated->sampled, &generated->code, time);
	generated->was_replaced = true;
	jit_files_abandon(&generated->files);
	dso->set->names_version++;
}

void generated_set_runtime(struct dso *dso, const struct runtime *runtime)
{
	struct generated *generated = as_generated(dso);

	assert(dso->ops == &generated_ops);
	if (runtime != generated->runtime)
		log_info("process %d (%s) runs %s", generated->files.pid, generated->comm,
			 runtime->name);
	generated->runtime = runtime;
	generated->code.read_label = runtime->read_label;
}

bool is_jitdump_path(const char *path)
{
	const char *name = text_base_name(path);

	return text_after(name, "jit-") && text_ends_with(name, ".dump");
}

void generated_set_jitdump(struct dso *dso, const char *path)
{
	assert(dso->ops == &generated_ops);
	if (!as_generated(dso)->dump_path)
		as_generated(dso)->dump_path = xstrdup(path);
}

static bool is_poll_due(const struct generated *generated, uint64_t time)
{
	uint64_t polled_at = generated->files.polled_at;

	return generated->origin ||
	       time > polled_at +
			       (generated->code.additions || !polled_at ? 0 : LOOK_FOR_FILES_EVERY);
}

uint64_t generated_offset(struct dso *dso, pid_t tid, uint64_t address, uint64_t time)
{
	struct generated *generated = as_generated(dso);
	bool is_up_to_date = true;

	assert(dso->ops == &generated_ops);
	generated->tid = tid;
	generated->sampled_at = time;
	if (is_poll_due(generated, time)) {
		is_up_to_date = announcements_poll(generated);
		announcements_ask(generated, ASK_EVERY);
	}
	uint64_t offset = sampled_code_offset(&generated->sampled, &generated->code, address, time,
					      is_up_to_date);

	if (!sampled_offset_has_function(offset))
		announcements_ask(generated, ASK_FOR_NEW_CODE_EVERY);
	return offset;
}
