#include "unwind/paths.h"

enum {
	MAX_STEPS = 8192,
	MAX_OFFSET = 1 << 28,
	KEPT_FOR_LINKS = 4, /* of the saved values; pointers to local variables would take all */
};

static struct value plus(struct value value, int32_t offset)
{
	int64_t sum = (int64_t)value.offset + offset;

	if (!offset)
		return value;
	if (value.kind != VALUE_SUM || sum > MAX_OFFSET || sum < -MAX_OFFSET)
		return (struct value){ 0 };
	return value_sum(value.base, (int32_t)sum);
}

struct value path_find_saved(const struct path *path, struct value value)
{
	for (size_t i = 0; i < MAX_SAVED; i++)
		if (value_equal(path->saved[i].value, value))
			return path->saved[i].address;
	return (struct value){ 0 };
}

static struct value load(const struct path *path, struct value address)
{
	if (address.kind != VALUE_SUM)
		return (struct value){ 0 };
	for (size_t i = 0; i < MAX_SAVED; i++)
		if (value_equal(path->saved[i].address, address))
			return path->saved[i].value;
	address.kind = VALUE_LOADED;
	return address;
}

/*
 * Whether that register may hold the caller's frame pointer or return address. After a tail call,
 * one that has been restored is saved again, and perhaps in another place.
 */
static bool holds_link(uint8_t number, struct value value)
{
	const struct abi *abi = arch.native;

	if (value.kind == VALUE_LOADED)
		return (number == abi->fp || (abi->lr && number == abi->lr)) &&
		       (value.base == abi->sp || value.base == abi->fp);
	return value_equal(value, value_sum(abi->fp, 0)) ||
	       (abi->lr && value_equal(value, value_sum(abi->lr, 0)));
}

static void store(struct path *path, struct value address, uint8_t number)
{
	const struct abi *abi = arch.native;
	struct value value = number == NO_REGISTER ? (struct value){ 0 } : path->registers[number];
	size_t room = 0;

	if (!value_is_from(address, abi->sp) && !value_is_from(address, abi->fp))
		return;
	if (holds_link(number, value))
		room = MAX_SAVED;
	else if (value_is_from(value, abi->sp))
		room = MAX_SAVED - KEPT_FOR_LINKS;
	for (size_t i = 0; i < MAX_SAVED; i++) {
		struct saved *slot = &path->saved[i];

		if (slot->address.kind ? value_equal(slot->address, address) : i < room) {
			*slot = (struct saved){ address, value };
			return;
		}
	}
}

void path_apply(struct path *path, const struct effect *effect)
{
	struct value *registers = path->registers, results[COUNT_OF(effect->moves)];

	/* A move sees the earlier ones' results, except that a pair is loaded from one base. */
	for (size_t i = 0; i < effect->move_count; i++) {
		const struct move *move = &effect->moves[i];
		bool is_second_load = i && move->kind == MOVE_LOAD && move[-1].kind == MOVE_LOAD;

		results[i] = is_second_load ? results[i - 1] : registers[move->base];
		struct value address = plus(results[i], move->offset);

		if (move->kind == MOVE_STORE)
			store(path, address, move->subject);
		else
			registers[move->subject] =
				move->kind == MOVE_LOAD ? load(path, address) : address;
	}
	for (uint64_t left = effect->clobbered; left; left &= left - 1)
		registers[__builtin_ctzll(left)] = (struct value){ 0 };
}

/* Other registers keep their values: code would not use one that a callee may change. */
static void pass_call(struct path *path)
{
	struct value sp = path->registers[arch.native->sp];

	path->calls++;
	if (!value_is_from(path->sp_at_call, sp.base) || sp.offset > path->sp_at_call.offset)
		path->sp_at_call = sp;
	if (arch.native->lr)
		path->registers[arch.native->lr] = (struct value){ 0 };
}

void paths_init(struct paths *paths, struct instructions *code, uint64_t start, bool after_call)
{
	struct path first = { start };

	for (uint8_t number = 0; number < arch.native->register_count; number++)
		first.registers[number] = value_sum(number, 0);
	if (after_call)
		pass_call(&first);
	*paths = (struct paths){ code };
	vec_push(&paths->round, first);
}

void paths_deinit(struct paths *paths)
{
	vec_free(&paths->round);
	vec_free(&paths->next_round);
	vec_free(&paths->visits);
	u64map_deinit(&paths->seen);
}

/* Returns whether `known` has lost its value. A later round is believed only if it knows none. */
static bool join(struct value *known, struct value arriving, bool is_same_round)
{
	if (!known->kind || value_equal(*known, arriving) || (!is_same_round && arriving.kind))
		return false;
	*known = (struct value){ 0 };
	return true;
}

/* Returns whether the path brings anything new to its instruction. */
static bool arrive(struct paths *paths)
{
	struct path *path = &paths->path;
	struct value *sp = &path->registers[arch.native->sp],
		     *fp = &path->registers[arch.native->fp];
	uint64_t number = u64map_get(&paths->seen, path->at);

	if (!number) {
		vec_push(&paths->visits, { *sp, *fp, path->calls });
		u64map_set(&paths->seen, path->at, paths->visits.count);
		return true;
	}
	struct visit *visit = &paths->visits.items[number - 1];
	bool lost_sp = join(&visit->sp, *sp, visit->calls == path->calls),
	     lost_fp = join(&visit->fp, *fp, visit->calls == path->calls);

	*sp = visit->sp;
	*fp = visit->fp;
	return lost_sp || lost_fp;
}

/* Returns whether the path goes on in this round. */
static bool advance(struct paths *paths)
{
	const struct effect *effect = &paths->effect;
	struct path *path = &paths->path;
	uint64_t next = path->at + effect->size, target = path->at + (uint64_t)effect->distance;
	bool has_next = !paths->bounds.size || next != paths->bounds.start + paths->bounds.size;

	path_apply(path, effect);
	path->at = next;
	switch (effect->goes) {
	case GOES_ON:
		return has_next;
	case GOES_TO_CALLEE:
		pass_call(path);
		if (has_next)
			vec_push(&paths->next_round, *path);
		return false;
	case GOES_EITHER_WAY:
		vec_push(&paths->round, *path);
		vec_last(&paths->round).at = target;
		return has_next;
	case GOES_TO_TARGET:
		path->at = target;
		return true;
	default:
		return false;
	}
}

static bool take_waiting_path(struct paths *paths)
{
	if (!paths->round.count) {
		path_vec finished = paths->round;

		paths->round = paths->next_round;
		paths->next_round = finished;
	}
	if (!paths->round.count)
		return false;
	paths->path = paths->round.items[--paths->round.count];
	return true;
}

bool paths_next(struct paths *paths)
{
	bool goes_on = paths->is_on_path && advance(paths);

	for (; ++paths->steps <= MAX_STEPS && (goes_on || take_waiting_path(paths));
	     goes_on = false)
		if (arrive(paths) && instruction_at(paths->code, paths->path.at, &paths->effect))
			return paths->is_on_path = true;
	return paths->is_on_path = false;
}
