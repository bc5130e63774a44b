#include "runtime/interpreter/reader.h"

#include "base/number.h"
#include "runtime/interpreter/host_walk.h"
#include "runtime/interpreter/sleeper.h"
#include "runtime/script_dso.h"

struct interpreter_reader {
	struct vm_reader base;
	struct program_key key;
	struct walk_settings settings;
	struct script_loop loop;
	struct u64map fetched_pages; /* when each was, by process and page */
};

enum {
	MOST_FETCHED_PAGES = 1024, /* that are remembered */
	PAGE_SHIFT = 12,
};

static struct interpreter_reader *as_interpreter(const struct vm_reader *reader)
{
	return (struct interpreter_reader *)reader;
}

/* The key is read first. If the process has had an exec by then, its memory cannot be read. */
static bool configure(struct interpreter_reader *reader, struct error *error)
{
	struct vm_target *target = reader->base.target;
	struct program_addresses program = procfs_program_addresses(target->host, target->tid);

	if (!program.stack_start)
		program = procfs_program_addresses(target->host, target->pid);
	struct host_walk *host = host_walk_create(&target->memory);
	bool is_ready = program.stack_start &&
			target->interpreter->configure(target, &host->walk, &reader->loop, error);

	reader->key =
		(struct program_key){ program.code_start, program.code_end, program.stack_start };
	reader->settings = host->walk.settings;
	reader->settings.language = target->interpreter->language;
	host_walk_destroy(host);
	return is_ready;
}

struct vm_reader *interpreter_open(struct vm_target *target, struct error *error)
{
	struct interpreter_reader reader = { { target } };

	if (!configure(&reader, error) ||
	    !interpreters_add(target->interpreters, target->interpreter, &reader.key,
			      &reader.settings, error))
		return NULL;
	return xcopy(&reader, sizeof reader);
}

void interpreter_close(struct vm_reader *reader)
{
	interpreters_remove(reader->target->interpreters, &as_interpreter(reader)->key);
	u64map_deinit(&as_interpreter(reader)->fetched_pages);
	free(reader);
}

struct script_loop interpreter_loop(const struct vm_reader *reader)
{
	return as_interpreter(reader)->loop;
}

/* The samples from before a page was fetched all lack it. */
static void fetch_page(struct interpreter_reader *reader, const struct record *sample,
		       uint64_t address)
{
	uint64_t key = hash_mix((uint64_t)sample->pid, address >> PAGE_SHIFT);

	if (!(address >> PAGE_SHIFT) || sample->time < u64map_get(&reader->fetched_pages, key))
		return;
	if (reader->fetched_pages.count >= MOST_FETCHED_PAGES)
		u64map_deinit(&reader->fetched_pages);
	if (interpreters_fetch_page(reader->base.target->interpreters, sample->pid, sample->tid,
				    address))
		u64map_set(&reader->fetched_pages, key, clock_now());
}

/* It is tried once, so that a function keeps one name. */
static void qualify(const struct interpreter *interpreter, struct dso *dso,
		    struct described_function *described)
{
	struct script_function *plain = described->function;
	CLEANUP(source_text_deinit) struct source_text source = { 0 };

	described->lacks_scope = false;
	if (!script_dso_read_source(dso, plain->file, &source))
		return;
	auto_free char *whole = source_text_join(&source);
	auto_free char *name = interpreter->qualify(whole, described->first_line, plain->name);

	if (!name)
		return;
	described->function = script_function_create_at(name, plain->file, plain->place);
	free(plain);
}

static struct script_frame name_frame(struct interpreter_reader *reader,
				      const struct record *sample,
				      const struct walked_frame *walked, struct dso *dso)
{
	const struct vm_target *target = reader->base.target;
	struct described_function *described =
		function_table_find(&target->interpreters->functions, walked->function);

	if (walked->flags & WALKED_UNREADABLE)
		fetch_page(reader, sample, walked->function);
	if (walked->flags & WALKED_UNREADABLE || !described)
		return (struct script_frame){ .flags = SCRIPT_ADDED };
	if (described->lacks_scope && target->interpreter->qualify)
		qualify(target->interpreter, dso, described);
	return (struct script_frame){ described->function,
				      described_line(described, walked->position),
				      .flags = SCRIPT_ADDED };
}

/* The bytes are those of a struct walked_stack, and may not be aligned. */
static void name_frames(struct interpreter_reader *reader, const struct record *sample,
			struct cursor in, struct script_stack *stack)
{
	uint32_t count = cursor_u32(&in);
	uint16_t end = cursor_u16(&in);
	struct walked_frame frame;

	if (cursor_u16(&in) != reader->settings.language)
		return;
	stack->end = end;
	stack->base = cursor_u64(&in);
	for (size_t i = 0; i < MIN(count, MOST_WALKED_FRAMES); i++) {
		cursor_copy(&in, &frame, sizeof frame);
		vec_push(&stack->entries, { name_frame(reader, sample, &frame, stack->dso),
					    frame.flags, frame.address });
	}
}

static struct walked_stack *walk_sleeper(const struct interpreter_reader *reader,
					 const struct record *sample)
{
	const struct vm_target *target = reader->base.target;
	const struct abi *abi = arch.native;
	struct sleeper sleeper = { target->interpreter, reader->settings, sample->pid, sample->tid,
				   sample->sample.registers[abi->sampled_at[abi->sp]] };

	return sleeper_walk(target->interpreters, &sleeper);
}

void interpreter_read_stack(struct vm_reader *reader, const struct record *sample,
			    struct script_stack *stack)
{
	struct interpreter_reader *own = as_interpreter(reader);

	stack->end = WALK_WHOLE;
	stack->entries.count = 0;
	if (sample->sample.raw) {
		interpreters_receive(reader->target->interpreters);
		name_frames(own, sample, cursor_over(sample->sample.raw, sample->sample.raw_size),
			    stack);
	} else if (sample->synthetic && sample->sample.stack_size) {
		auto_free struct walked_stack *walked = walk_sleeper(own, sample);

		if (walked)
			name_frames(own, sample, cursor_over(walked, sizeof *walked), stack);
	}
}
