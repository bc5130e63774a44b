#include "debuginfo/source_position.h"

void source_position_destroy(struct source_position *position)
{
	vec_foreach(call, &position->inlined) {
		free(call->function);
		free(call->file);
		free(call->signature);
		free(call->place);
	}
	vec_free(&position->inlined);
	free(position->file);
	free(position->callee);
	free(position);
}
