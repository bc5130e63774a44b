#include "unwind/interleave.h"

#include "base/number.h"
#include "runtime/generated.h"
#include "runtime/interpreter/interpreters.h"
#include "runtime/script_dso.h"
#include "runtime/vm/vm.h"
#include "unwind/script_loop.h"

#define NOWHERE SIZE_MAX

enum {
	NEAR_SCRIPT_STACK = 256
};

/* A place is the index of the native frame that a script frame stands just outside of. */
struct pairing {
	struct walk *walk;
	struct stack *native;
	struct script_stack *script;
	struct loop_code loop;
	size_t *places;
	size_t next; /* the innermost native frame that is outside all runs so far */
};

static bool is_loop(const struct pairing *pairing, size_t index)
{
	return loop_code_holds(&pairing->loop, pairing->native->frames[index]);
}

/* `inside` is an address within the loop's frame, or 0. */
static size_t find_loop(const struct pairing *pairing, uint64_t inside)
{
	const struct stack *native = pairing->native;

	for (size_t i = pairing->next; i < native->count; i++) {
		uint64_t from = native->pointers[i];
		uint64_t to = i + 1 < native->count ? native->pointers[i + 1] : 0;
		bool is_known = inside && from && to;

		if (is_known && inside - from < to - from &&
		    native->frames[i].dso == pairing->loop.file)
			return i;
		if (!is_known && is_loop(pairing, i))
			return i;
	}
	return NOWHERE;
}

/*
 * A loop may be sampled before its run has begun or after it has ended, and the other way round.
 * Only a whole stack shows that: by one loop or one run too many, which is then the innermost.
 */
static int count_extra_loops(const struct pairing *pairing)
{
	const struct stack *native = pairing->native;
	int extra = 0;

	if (native->end != STACK_WHOLE || pairing->script->end != WALK_WHOLE)
		return 0;
	vec_foreach(entry, &pairing->script->entries) {
		if (entry->flags & WALKED_ENDS_RUN && entry->address &&
		    native->pointers[native->count - 1])
			return 0;
		extra -= entry->flags & WALKED_ENDS_RUN;
	}
	for (size_t i = native->kernel_frames; i < native->count; i++)
		extra += is_loop(pairing, i);
	return extra;
}

/* Frames that have no loop go outside the next native frame of the interpreter. */
static size_t place_without_loop(const struct pairing *pairing)
{
	const struct stack *native = pairing->native;

	for (size_t i = pairing->next; i < native->count; i++)
		if (native->frames[i].dso == pairing->loop.file)
			return i;
	return native->count - 1;
}

/* Goes inwards from the loop. A function of an extension calls the next through the interpreter. */
static void place_run(struct pairing *pairing, size_t first, size_t last, size_t place,
		      size_t lowest)
{
	const struct code *frames = pairing->native->frames;
	const struct dso *caller = pairing->loop.file;

	for (size_t i = last + 1; i-- > first;) {
		const struct stack_entry *entry = &pairing->script->entries.items[i];

		if (entry->flags & WALKED_IN_C) {
			const struct map *map =
				map_set_find(pairing->walk->thread->process->maps, entry->address);

			while (caller != pairing->loop.file && place > lowest &&
			       frames[place].dso == caller)
				place--;
			caller = map ? map->dso : NULL;
			for (size_t at = place + 1; at-- > lowest;) {
				if (frames[at].dso == caller) {
					place = at;
					break;
				}
			}
		}
		pairing->places[i] = place;
	}
}

static void place_frames(struct pairing *pairing)
{
	const struct stack *native = pairing->native;
	const struct stack_entry *entries = pairing->script->entries.items;
	size_t count = pairing->script->entries.count;
	int extra = count_extra_loops(pairing);
	size_t lowest = pairing->next;

	if (extra == 1)
		pairing->next = find_loop(pairing, 0) + 1;
	for (size_t first = 0, last = 0; last < count; last++) {
		bool ends_run = entries[last].flags & WALKED_ENDS_RUN;

		if (!ends_run && last + 1 < count)
			continue;
		bool lacks_loop = !ends_run || (extra == -1 && !first);
		size_t loop = lacks_loop ? NOWHERE : find_loop(pairing, entries[last].address);
		size_t place = loop;

		/* The native frames of this run are in the part of the stack that is missing. */
		if (loop == NOWHERE && native->end != STACK_WHOLE)
			place = native->count - 1;
		else if (loop == NOWHERE)
			place = place_without_loop(pairing);
		place_run(pairing, first, last, place, lowest);
		lowest = pairing->next = loop == NOWHERE ? place : loop + 1;
		first = last + 1;
	}
}

static bool is_nameless_generated(struct code code)
{
	return dso_generator(code.dso) && !generated_is_announced(code);
}

/*
 * Code that the interpreter has generated counts as its own. That code does not keep the place in
 * its function up to date.
 */
static void name_generated_code(struct pairing *pairing)
{
	static const struct script_function generated = { 1, "(generated code)", "", "" };
	struct stack *native = pairing->native;
	struct code *frames = native->frames;
	size_t leaf = native->kernel_frames;

	if (dso_generator(frames[leaf].dso))
		pairing->script->entries.items[0].frame.line = 0;
	for (size_t i = leaf; i + 1 < native->count; i++)
		if (frames[i + 1].dso == pairing->loop.file && is_nameless_generated(frames[i]))
			frames[i] = script_dso_stub(pairing->script->dso, &generated);
}

/* The trampoline that called the loop has been announced with the name of that function. */
static bool is_named_by_trampoline(const struct pairing *pairing, size_t index)
{
	const struct stack *native = pairing->native;
	size_t caller = pairing->places[index] + 1;

	return pairing->script->entries.items[index].flags & WALKED_ENDS_RUN &&
	       caller < native->count && generated_is_announced(native->frames[caller]);
}

static void put_frame(struct pairing *pairing, size_t at, struct code code, uint64_t address)
{
	if (at >= pairing->walk->unwinder->settings.max_depth)
		return;
	pairing->native->frames[at] = code;
	pairing->native->addresses[at] = address;
}

/* From the outermost frame inwards, so that it needs no second stack. */
static void merge(struct pairing *pairing, bool has_trampolines)
{
	struct dso *dso = pairing->script->dso;
	struct stack *stack = pairing->native;
	size_t count = pairing->script->entries.count,
	       most = pairing->walk->unwinder->settings.max_depth;
	size_t added = 0;

	for (size_t i = 0; i < count; i++) {
		if (has_trampolines && is_named_by_trampoline(pairing, i))
			pairing->places[i] = NOWHERE;
		else
			added++;
	}
	size_t native = stack->count, at = native + added;

	stack->count = MIN(at, most);
	if (at > most)
		stack->end = STACK_TOO_DEEP;
	for (size_t i = count; i-- > 0;) {
		if (pairing->places[i] == NOWHERE)
			continue;
		while (native > pairing->places[i] + 1) {
			native--;
			put_frame(pairing, --at, stack->frames[native], stack->addresses[native]);
		}
		uint64_t offset = script_dso_offset(dso, &pairing->script->entries.items[i].frame);

		put_frame(pairing, --at, (struct code){ dso, offset }, NO_ADDRESS);
	}
}

/*
 * The function that starts one of Ruby's threads has a megabyte in its frame for the script's
 * stack, so no copy reaches its caller. But that is only the C library's start of the thread.
 */
static bool ends_at_script_stack(const struct pairing *pairing)
{
	const struct stack *native = pairing->native;
	size_t last = native->count - 1;

	return native->frames[last].dso == pairing->loop.file && native->pointers[last] &&
	       pairing->script->base - native->pointers[last] < NEAR_SCRIPT_STACK;
}

static void count_sample(const struct walk *walk, bool has_frames)
{
	const struct machine *machine = walk->unwinder->machine;

	interpreters_count_sample(machine->interpreters, machine->dsos->notices, walk->record->time,
				  has_frames);
}

void interleave_script_frames(struct walk *walk)
{
	struct unwinder *unwinder = walk->unwinder;
	struct vm *vm = walk->thread->process->interpreter;
	struct vm_reader *reader = vm_interpreter(vm);
	struct stack *native = &unwinder->stack;
	struct script_stack *script = &unwinder->script;

	if (!reader)
		count_sample(walk, false);
	if (!reader || native->count <= native->kernel_frames)
		return;
	struct pairing pairing = { walk, native, script,
				   script_loop_find(walk, interpreter_loop(reader)),
				   .next = native->kernel_frames };

	script->dso = vm_dso(vm);
	interpreter_read_stack(reader, walk->record, script);
	if (script->end == WALK_BROKEN && native->end == STACK_WHOLE)
		native->end = STACK_BAD_FRAME;
	if (script->entries.count || find_loop(&pairing, 0) != NOWHERE)
		count_sample(walk, script->entries.count || script->end == WALK_BROKEN);
	if (!script->entries.count)
		return;
	if (native->end != STACK_TOO_DEEP && ends_at_script_stack(&pairing)) {
		native->end = STACK_WHOLE;
		native->outgrew_copy = false;
	}
	pairing.places = vec_reserve(&unwinder->places, script->entries.count);
	place_frames(&pairing);
	name_generated_code(&pairing);
	if (script->end != WALK_WHOLE) {
		native->count = pairing.places[script->entries.count - 1] + 1;
		native->end = script->end == WALK_TOO_DEEP ? STACK_TOO_DEEP : STACK_BAD_FRAME;
	}
	merge(&pairing, reader->target->interpreter->has_trampolines);
}
