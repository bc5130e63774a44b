#include "ui/state.h"

#include "base/text.h"

#include <stdarg.h>

void ui_say(struct ui *ui, const char *format, ...)
{
	auto_buffer struct buffer clean = { 0 };
	va_list arguments;

	va_start(arguments, format);
	vsnprintf(ui->message, sizeof ui->message, format, arguments);
	va_end(arguments);
	text_clean(&clean, ui->message);
	snprintf(ui->message, sizeof ui->message, "%s", buffer_text(&clean));
	ui->needs_drawing = true;
}

struct clock_text ui_moment(const struct ui *ui, uint64_t time)
{
	return local_moment(wall_clock_at(&ui->status.clock, time), clock_read(CLOCK_REALTIME));
}

struct clock_text ui_exact_moment(const struct ui *ui, uint64_t time)
{
	return local_exact_moment(wall_clock_at(&ui->status.clock, time),
				  clock_read(CLOCK_REALTIME));
}

struct clock_text ui_span(const struct ui *ui, struct span span)
{
	const struct wall_clock *clock = &ui->status.clock;

	return local_span((struct wall_span){ wall_clock_at(clock, span.from),
					      wall_clock_at(clock, span.to) },
			  clock_read(CLOCK_REALTIME));
}
