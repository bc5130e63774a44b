#pragma once

/* Why unwinding stopped. Reports count the samples for each reason. */
enum stack_end {
	STACK_NOT_TAKEN,
	STACK_WHOLE,
	STACK_COPY_TOO_SMALL,
	STACK_TOO_DEEP,
	STACK_NO_RULE,     /* code without call frame information or a frame pointer */
	STACK_BAD_FRAME,   /* the next frame was no caller, as at a coroutine's base */
	STACK_UNREADABLE,  /* on another stack, not in memory, or shed under overload */
	STACK_CHAIN_LIMIT, /* the kernel's chain ended at perf_event_max_stack */
	/* A recording has three bits for the reason, so it cannot hold those from here on. */
	STACK_NO_USER_PART, /* the replayed samples have only the kernel's frames */
	STACK_ENDS
};

/* The reason that a report counts it under, of those up to STACK_UNREADABLE. */
static inline enum stack_end stack_end_reported(enum stack_end end)
{
	if (end == STACK_CHAIN_LIMIT)
		return STACK_TOO_DEEP;
	return end == STACK_NO_USER_PART ? STACK_UNREADABLE : end;
}
