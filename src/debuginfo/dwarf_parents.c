#include "debuginfo/dwarf_parents.h"

#include "base/ranges.h"

enum {
	MAX_NESTING = 128
};

struct child {
	uint64_t start; /* its address in memory, as children follow their parent there */
	Dwarf_Die die;
};

typedef VEC(struct child) child_vec;

static const child_vec *children_of(struct dwarf_parents *parents, Dwarf_Die *parent)
{
	child_vec *children = u64map_get_pointer(&parents->children, (uintptr_t)parent->addr);
	Dwarf_Die die;

	if (children)
		return children;
	children = xcalloc(1, sizeof *children);
	for (int status = dwarf_child(parent, &die); status == 0;
	     status = dwarf_siblingof(&die, &die))
		vec_push(children, { (uintptr_t)die.addr, die });
	vec_shrink(children);
	u64map_set_pointer(&parents->children, (uintptr_t)parent->addr, children);
	return children;
}

bool dwarf_parent(struct dwarf_parents *parents, Dwarf_Die *die, Dwarf_Die *parent)
{
	if (!dwarf_diecu(die, parent, NULL, NULL))
		return false;
	for (int depth = 0; depth < MAX_NESTING; depth++) {
		const child_vec *children = children_of(parents, parent);
		size_t before = ranges_up_to(children, (uintptr_t)die->addr);

		if (!before)
			break;
		if (children->items[before - 1].die.addr == die->addr)
			return depth > 0;
		*parent = children->items[before - 1].die;
	}
	return false;
}

void dwarf_parents_deinit(struct dwarf_parents *parents)
{
	u64map_foreach(slot, &parents->children) {
		vec_free((child_vec *)slot->pointer);
		free(slot->pointer);
	}
	u64map_deinit(&parents->children);
}
