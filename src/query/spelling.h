/* Writes the name of a function as it is shown, with whatever tells it from its namesakes. */
#pragma once

#include "dso/dso.h"

/* All zeros is an empty one. */
struct spelling {
	struct buffer shown;
	struct buffer others; /* the names that select it too, as in `struct facts` */
};

void spelling_deinit(struct spelling *spelling);

/* Of code whose name was found. Folded code is spelt as all of its functions. */
void spell_code(struct spelling *spelling, const struct code_name *code);

/* Narrows folded code down to its function of that signature or name, if there is just one. */
bool choose_callee(struct code_name *code, const char *callee);

/* Appends the name of an inlined function with all that could tell it from a namesake. */
void spell_inlined_fully(struct buffer *out, const struct inlined_call *call);
