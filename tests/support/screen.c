#include "tests/support/screen.h"

#include <poll.h>

#define PATIENCE (30 * SECOND)

void screen_open(int columns, int lines, const char *pattern, ...)
{
	auto_free char *command = NULL;
	va_list arguments;

	va_start(arguments, pattern);
	if (vasprintf(&command, pattern, arguments) < 0)
		abort();
	va_end(arguments);
	launch(TMUX "-D"); /* in the foreground, so that it ends with the test */
	await("test -S tmux");
	write_file("command", command);
	shell(TMUX "new -d -x %d -y %d env HISTFILE= PS1='$ ' bash --norc", columns, lines);
	press("'eval \"$(<command)\"; echo status=$?' Enter");
}

void press(const char *keys)
{
	shell(TMUX "send-keys %s", keys);
}

void click(int x, int y)
{
	press(format("-l $'\\e[<0;%d;%dM\\e[<0;%d;%dm'", x + 1, y + 1, x + 1, y + 1));
}

const char *screen_text(void)
{
	return shell(TMUX "capture-pane -p");
}

const char *shows(const char *present, const char *absent)
{
	uint64_t deadline = clock_now() + PATIENCE;

	for (;; poll(NULL, 0, 30)) {
		const char *text = screen_text();

		if (matches(text, present) && !(absent && matches(text, absent)))
			return text;
		if (clock_now() > deadline)
			give_up("the screen never had /%s/ without /%s/:\n%s", present,
				absent ? absent : "", text);
	}
}

void open_notices(const char *pattern)
{
	shows("! [0-9]+ notice", NULL);
	press("'!'");
	shows(format("\nNotices\n(.*\n)*.*%s", pattern), NULL);
}

void close_notices(void)
{
	press("q");
	shows("\\? help", "\nNotices\n");
}

pid_t screen_program(void)
{
	return child_of((pid_t)strtol(shell(TMUX "display -p '#{pane_pid}'"), NULL, 10));
}
