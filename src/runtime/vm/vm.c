#include "runtime/vm/vm.h"

#include "base/i18n.h"
#include "base/log.h"
#include "base/number.h"
#include "os/task_reader.h"
#include "runtime/script_dso.h"

#include <errno.h>

#define RETRY_AFTER (20 * MILLISECOND)
#define LONGEST_READING_AHEAD (2 * MILLISECOND)
#define LONGEST_START_UP (20 * SECOND)

enum {
	MOST_CACHED_BYTES = 24 * MIB
};

struct vm {
	struct dso_set *set;
	const struct runtime *runtime;
	struct runtime_file file;
	struct dso *dso;
	char comm[COMM_SIZE];
	struct task_subject subject;
	size_t forks; /* the further processes that share it */
	bool has_symbols, has_given_caveat;
	bool is_last_try;                  /* its runtime should long have started up */
	uint64_t first_tried_at, retry_at; /* the latter is FOREVER once it has given up */

	bool is_lent;      /* to a job, which owns all that follows */
	bool is_abandoned; /* by its process, so the job frees it */
	struct vm_target target;
	struct vm_reader *reader; /* NULL until it has been opened */
	struct error error;
	struct vm_step step;
};

struct vm_job {
	struct job job;
	struct vm *vm;
	struct vm_frame frame; /* whose stack follows */
};

struct vm *vm_create(struct dso_set *set, struct interpreters *interpreters,
		     const struct runtime *runtime, const struct runtime_file *file,
		     const char *comm)
{
	struct vm *vm = xmalloc(sizeof *vm);

	*vm = (struct vm){ set,
			   runtime,
			   *file,
			   script_dso_create(set, runtime, &file->user),
			   .subject = task_subject(set->host, file->user.pid, "mem"),
			   .target = { set->host, file->user.pid, file->user.tid, .memory.fd = -1,
				       .bias = file->bias, .variables = file->variables,
				       .interpreter = runtime->reader->interpreter,
				       .interpreters = interpreters,
				       .spells_like_map = set->options->jvm_attach } };
	snprintf(vm->comm, sizeof vm->comm, "%s", comm);
	return vm;
}

struct vm *vm_for_fork(struct vm *vm)
{
	if (!vm || vm->is_lent || !vm->reader)
		return NULL;
	vm->forks++;
	return vm;
}

void vm_destroy(struct vm *vm)
{
	if (!vm)
		return;
	if (vm->forks) {
		vm->forks--;
		return;
	}
	vm->is_abandoned = true;
	if (vm->is_lent)
		return;
	if (vm->reader)
		vm->runtime->reader->close(vm->reader);
	process_memory_close(&vm->target.memory);
	symtab_deinit(&vm->target.symbols);
	free(vm);
}

struct dso *vm_dso(const struct vm *vm)
{
	return vm->dso;
}

void vm_mark_dsos(const struct vm *vm)
{
	dso_mark(vm->dso);
	dso_mark(vm->file.dso);
}

bool vm_may_own(const struct vm *vm, const struct dso *dso)
{
	return dso == vm->file.dso || dso_code_kind(dso) == CODE_JIT;
}

static void ask_reader(struct vm *vm, const struct vm_frame *frame)
{
	vm->target.memory.failed = vm->target.memory.deferred = false;
	vm->step.caller = CALLER_BY_UNWINDER;
	vm->step.replaces_native = false;
	vm->step.count = 0;
	vm->runtime->reader->step(vm->reader, frame, &vm->step);
}

static bool go_to_caller(struct vm_frame *frame, const struct vm_step *step)
{
	const struct abi *abi = arch.native;
	uint64_t link = frame->registers.values[abi->fp], fp, pc;

	frame->is_return = true;
	if (step->caller == CALLER_IN_REGISTERS) {
		frame->registers = step->registers;
		return true;
	}
	if (step->caller != CALLER_BY_LINK || !register_is_known(&frame->registers, abi->fp) ||
	    !stack_read(&frame->copy, link, sizeof fp, &fp) ||
	    !stack_read(&frame->copy, link + sizeof fp, sizeof pc, &pc))
		return false;
	frame->registers.known = 0;
	register_set(&frame->registers, abi->sp, link + sizeof fp + sizeof pc);
	register_set(&frame->registers, abi->fp, fp);
	register_set(&frame->registers, abi->pc, pc);
	return true;
}

/* The frame that was asked for is stepped last, so that its functions are still valid. */
static void read_frames(struct vm *vm, const struct vm_frame *first)
{
	struct vm_frame frame = *first;
	uint64_t deadline = clock_now() + LONGEST_READING_AHEAD;
	size_t count = 0;

	if (vm->reader->bytes > MOST_CACHED_BYTES)
		vm->runtime->reader->forget(vm->reader);
	do
		ask_reader(vm, &frame);
	while ((!count++ || clock_now() < deadline) && go_to_caller(&frame, &vm->step));
	if (count > 1)
		ask_reader(vm, first);
}

static void open_reader(struct vm *vm)
{
	struct process_memory *memory = &vm->target.memory;
	const struct host *host = vm->set->host;

	/* The first thread of a process may have exited, and then has no memory. */
	if (memory->fd >= 0 || process_memory_open(memory, host, vm->file.user.tid) ||
	    process_memory_open(memory, host, vm->file.user.pid))
		vm->reader = vm->runtime->reader->open(&vm->target, &vm->error);
	else if (errno == EACCES || errno == EPERM)
		error_set(&vm->error, false, "%s",
			  _("its memory may not be read; run heattop as root, or as the process's "
			    "user with kernel.yama.ptrace_scope at 0"));
}

static void run_job(struct job *base)
{
	struct vm_job *job = (struct vm_job *)base;
	struct vm *vm = job->vm;

	process_memory_begin(&vm->target.memory);
	if (!vm->reader)
		open_reader(vm);
	if (vm->reader && vm->runtime->reader->step)
		read_frames(vm, &job->frame);
	process_memory_end(&vm->target.memory);
}

/* The topic is the cause, so that many processes with one problem get one notice. */
static void note_failure(struct vm *vm)
{
	uint64_t now = clock_now();

	if (vm->is_last_try && vm->has_symbols && !*vm->error.message)
		error_set(&vm->error, false, _("its tables were not found within %.0f s"),
			  to_seconds(LONGEST_START_UP));
	vm->retry_at = vm->is_last_try || *vm->error.message
			       ? FOREVER
			       : now + MAX(RETRY_AFTER, (now - vm->first_tried_at) / 4);
	if (!*vm->error.message)
		return;
	notices_set(
		vm->set->notices, vm->error.message,
		N_("heattop cannot read the frames of %s in %s (%d), and shows native ones: %s."),
		vm->runtime->name, vm->comm, vm->file.user.pid, vm->error.message);
}

static void finish_job(struct job *base)
{
	struct vm *vm = ((struct vm_job *)base)->vm;

	free(base);
	vm->is_lent = false;
	if (vm->is_abandoned)
		vm_destroy(vm);
	else if (!vm->reader)
		note_failure(vm);
}

/* The job may outlive the sample, so it gets a copy of the stack from that frame on. */
static struct vm_job *plan_job(struct vm *vm, const struct vm_frame *frame)
{
	struct stack_copy copy = frame->copy;
	unsigned sp = arch.native->sp;
	uint64_t inner = register_is_known(&frame->registers, sp)
				 ? MIN(frame->registers.values[sp] - copy.start, copy.size)
				 : copy.size;
	size_t size = copy.size - inner;
	struct vm_job *job = xmalloc(sizeof *job + size);

	*job = (struct vm_job){ { run_job, finish_job, vm->subject.path,
				  task_resource(vm->file.user.pid) },
				vm,
				*frame };
	job->frame.copy = (struct stack_copy){ (uint8_t *)(job + 1), copy.start + inner, size };
	if (copy.bytes)
		memcpy(job + 1, copy.bytes + inner, size);
	return job;
}

static bool step_in_job(struct vm *vm, const struct vm_frame *frame)
{
	struct workers *opener = vm->set->workers.opener;

	if (!workers_accept(opener, task_resource(vm->file.user.pid)))
		return false;
	struct vm_job *job = plan_job(vm, frame);

	vm->is_lent = true;
	if (!workers_call(opener, &job->job))
		return false;
	finish_job(&job->job);
	return vm->reader;
}

static bool open_and_step(struct vm *vm, const struct vm_frame *frame)
{
	if (clock_now() < vm->retry_at)
		return false;
	if (!vm->first_tried_at)
		vm->first_tried_at = clock_now();
	vm->is_last_try = clock_now() > vm->first_tried_at + LONGEST_START_UP;
	if (!vm->has_symbols)
		vm->has_symbols =
			dso_list_symbols(vm->file.dso, &vm->file.user, vm->runtime->reader->symbols,
					 &vm->target.symbols);
	if (!vm->has_symbols)
		note_failure(vm);
	if (!vm->has_symbols || !step_in_job(vm, frame))
		return false;
	log_info("reading the frames of %s in process %d (%s)", vm->runtime->name,
		 vm->file.user.pid, vm->comm);
	return true;
}

void vm_open(struct vm *vm)
{
	struct vm_frame nowhere = { .time = clock_now() };

	register_set(&nowhere.registers, arch.native->pc, 0);
	if (!vm->is_lent && !vm->reader)
		open_and_step(vm, &nowhere);
}

struct vm_reader *vm_interpreter(struct vm *vm)
{
	if (vm->is_lent)
		return NULL;
	if (!vm->reader)
		vm_open(vm);
	return vm->is_lent ? NULL : vm->reader;
}

const struct vm_step *vm_step(struct vm *vm, const struct dso *dso, struct vm_frame *frame)
{
	frame->is_in_file = dso == vm->file.dso;
	if (vm->is_lent)
		return NULL;
	if (!vm->reader)
		return open_and_step(vm, frame) ? &vm->step : NULL;
	ask_reader(vm, frame);
	if (vm->target.memory.deferred && !step_in_job(vm, frame))
		return NULL;
	if (vm->reader->caveat && !vm->has_given_caveat) {
		notices_set(vm->set->notices, vm->runtime->name, vm->reader->caveat, vm->comm,
			    vm->file.user.pid);
		vm->has_given_caveat = true;
	}
	return &vm->step;
}
