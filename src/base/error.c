#include "base/error.h"

#include <stdarg.h>

void error_set(struct error *error, bool usage, const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	vsnprintf(error->message, sizeof error->message, format, arguments);
	va_end(arguments);
	error->usage = usage;
}
