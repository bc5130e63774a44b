#include "os/write_problem.h"

#include "base/i18n.h"

#include <string.h>

const char *write_problem_text(int problem)
{
	switch (problem) {
	case REFUSED_FOREIGN_LINK:
		return _("the path leads through another user's link; name the real file");
	case REFUSED_HARD_LINK:
		return _("it is a hard link that another user may have made");
	case REFUSED_RECORDING:
		return _("it holds a recording");
	case REFUSED_ROTATION:
		return _("the file that is there cannot be given the ending .old");
	case REFUSED_PIPE:
		return _("a recording needs a file, and cannot go into a pipe");
	default:
		return strerror(problem);
	}
}
