#pragma once

/* Why unwinding stopped. Reports count the samples for each reason. */
enum stack_end {
	STACK_NOT_TAKEN,
	STACK_WHOLE,
	STACK_COPY_TOO_SMALL,
	STACK_TOO_DEEP,
	STACK_NO_RULE,    /* code without call frame information or a frame pointer */
	STACK_BAD_FRAME,  /* the next frame was no caller, as at a coroutine's base */
	STACK_UNREADABLE, /* on another stack, not in memory, or shed under overload */
	STACK_ENDS
};
