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

struct clock_text ui_clock(const struct ui *ui, uint64_t time)
{
	time_t seconds = (time_t)(wall_clock_at(&ui->status.clock, time) / SECOND);
	struct clock_text clock;

	strftime(clock.text, sizeof clock.text, "%T", localtime_r(&seconds, &(struct tm){ 0 }));
	return clock;
}

struct clock_text ui_exact_clock(const struct ui *ui, uint64_t time)
{
	struct clock_text clock = ui_clock(ui, time);
	size_t length = strlen(clock.text);

	snprintf(clock.text + length, sizeof clock.text - length, ".%03u",
		 (unsigned)(wall_clock_at(&ui->status.clock, time) % SECOND / MILLISECOND));
	return clock;
}
