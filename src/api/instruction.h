/* What a listing says of machine instructions, in terms that hold for any CPU. */
#pragma once

enum syntax {
	SYNTAX_ATT,
	SYNTAX_INTEL,
};

/* Where the CPU goes after an instruction. */
enum flow {
	FLOW_ON,
	FLOW_CALL,
	FLOW_BRANCH, /* to its target, or to the next instruction */
	FLOW_JUMP,   /* a return too */
};
