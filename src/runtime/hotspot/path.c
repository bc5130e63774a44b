#include "runtime/hotspot/path.h"

enum {
	CLOBBERED_BY_CALLS = 0xf37 /* rax, rdx, rcx, rsi, rdi and r8 to r11 */
};

void jvm_path_begin(struct jvm_path *path, uint64_t address)
{
	*path = (struct jvm_path){ address };
	for (unsigned number = 0; number < RIP; number++)
		path->registers[number] = term_of_register((uint8_t)number);
}

bool jvm_path_has_same_sp(const struct jvm_path *path)
{
	struct term sp = term_of_register(RSP);

	return terms_equal(&path->registers[RSP], &sp);
}

struct term jvm_path_load(const struct jvm_path *path, struct term address)
{
	for (size_t i = 0; i < MOST_STORES && path->stores[i].address.is_known; i++)
		if (terms_equal(&path->stores[i].address, &address))
			return path->stores[i].value;
	return term_load(address);
}

/* The caller's frame pointer is in rbp, and its return address on the stack, in rax or in rdx. */
static bool may_lead_to_caller(const struct term *value)
{
	return value->is_known && (value->base == RSP || value->base == RBP ||
				   (!value->loads && (value->base == RAX || value->base == RDX)));
}

static void store(struct jvm_path *path, struct term address, struct term value)
{
	if (!address.is_known || (address.base != RSP && address.base != MOVED_SP))
		return;
	for (struct store *slot = path->stores; slot < path->stores + MOST_STORES; slot++) {
		if (slot->address.is_known ? terms_equal(&slot->address, &address)
					   : may_lead_to_caller(&value)) {
			*slot = (struct store){ address, value };
			return;
		}
	}
}

static void apply_move(struct jvm_path *path, const struct move *move)
{
	struct term address = term_plus(path->registers[move->base], move->offset);

	if (move->kind != MOVE_STORE)
		path->registers[move->subject] =
			move->kind == MOVE_LOAD ? jvm_path_load(path, address) : address;
	else if (move->subject != NO_REGISTER)
		store(path, address, path->registers[move->subject]);
}

void jvm_path_apply(struct jvm_path *path, const struct effect *effect)
{
	uint64_t clobbered =
		effect->clobbered | (effect->goes == GOES_TO_CALLEE ? CLOBBERED_BY_CALLS : 0);

	for (size_t i = 0; i < effect->move_count; i++) {
		const struct move *move = &effect->moves[i];

		/* Only a pop has another move after a load. */
		if (move->kind == MOVE_LOAD && i + 1 < effect->move_count) {
			path->popped_from = path->registers[RSP];
			path->popped = move->subject;
			path->has_popped_rdx |= move->subject == RDX;
		}
		apply_move(path, move);
	}
	for (; clobbered; clobbered &= clobbered - 1)
		path->registers[__builtin_ctzll(clobbered)] = (struct term){ 0 };
	if (!path->registers[RSP].is_known)
		path->registers[RSP] = term_of_register(MOVED_SP);
}
