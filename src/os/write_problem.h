/* Why a file was not written. A "problem" is 0, an errno, or one of the refusals below. */
#pragma once

enum write_refusal {
	REFUSED_FOREIGN_LINK = 4096, /* above every errno */
	REFUSED_HARD_LINK,
	REFUSED_RECORDING,
	REFUSED_ROTATION,
	REFUSED_PIPE,
};

/* As strerror(). */
const char *write_problem_text(int problem);
