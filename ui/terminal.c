#include "ui/terminal.h"

#include "base/i18n.h"
#include "base/text.h"
#include "os/signals.h"
#include "ui/ui.h"

#include <signal.h>
#include <sys/ioctl.h>
#include <sys/signalfd.h>
#include <termios.h>

/* Mouse reports off, plain attributes and the cursor back: what every terminal understands. */
#define RESET "\033[?1006;1002;1000l\033[m\033[?25h"

enum {
	ESCAPE_DELAY_MS = 25
};

static const int fatal_signals[] = {
	SIGABRT, SIGALRM, SIGBUS, SIGFPE,  SIGILL,  SIGIO,   SIGPROF,   SIGPWR,
	SIGQUIT, SIGSEGV, SIGSYS, SIGTRAP, SIGUSR1, SIGUSR2, SIGVTALRM, SIGXCPU,
};

/* A signal handler can reach nothing else. */
static struct {
	struct termios modes;
	char leave[128];
	struct sigaction actions[COUNT_OF(fatal_signals)];
} saved;

bool ui_can_run(void)
{
	const char *type = getenv("TERM");

	return isatty(STDOUT_FILENO) && type && *type && !text_equal(type, "dumb");
}

static void restore_signals(void)
{
	for (size_t i = 0; i < COUNT_OF(fatal_signals); i++)
		sigaction(fatal_signals[i], &saved.actions[i], NULL);
}

static void die_cleanly(int number)
{
	if (write(STDOUT_FILENO, saved.leave, strlen(saved.leave)) >= 0)
		tcsetattr(STDOUT_FILENO, TCSANOW, &saved.modes);
	restore_signals();
	raise(number);
}

static const char *capability(const char *name)
{
	const char *value = tigetstr(name);

	return value && (intptr_t)value != -1 ? value : "";
}

static void guard_against_signals(void)
{
	snprintf(saved.leave, sizeof saved.leave, RESET "%s%s", capability("rmkx"),
		 capability("rmcup"));
	for (size_t i = 0; i < COUNT_OF(fatal_signals); i++) {
		sigaction(fatal_signals[i], NULL, &saved.actions[i]);
		if (saved.actions[i].sa_handler != SIG_IGN)
			signal(fatal_signals[i], die_cleanly);
	}
}

static void follow_size(void)
{
	struct winsize size;

	if (ioctl(STDOUT_FILENO, TIOCGWINSZ, &size) == 0 && size.ws_row && size.ws_col)
		resize_term(size.ws_row, size.ws_col);
	clearok(curscr, true);
}

bool terminal_open(struct terminal *terminal, struct error *error)
{
	*terminal =
		(struct terminal){ .input = isatty(STDIN_FILENO) ? stdin : fopen("/dev/tty", "re"),
				   .signals = signals_catch((int[]){ SIGWINCH, SIGTSTP, SIGCONT },
							    3) };
	if (!terminal->input || terminal->signals < 0)
		return fail(error, _("there is no terminal to read keys from; use --stdio"));
	tcgetattr(STDOUT_FILENO, &saved.modes);
	/* A server often lacks the description of a newer terminal, and those all imitate xterm. */
	terminal->screen = newterm(NULL, stdout, terminal->input);
	if (!terminal->screen)
		terminal->screen = newterm("xterm", stdout, terminal->input);
	if (!terminal->screen)
		return fail(error,
			    _("this terminal's type is unknown here; set TERM, or use --stdio"));
	guard_against_signals();
	/* Until it has been left once, ncurses writes after every move of the cursor. */
	refresh();
	endwin();
	refresh();
	typeahead(-1);
	raw();
	noecho();
	nonl();
	keypad(stdscr, true);
	nodelay(stdscr, true);
	set_escdelay(ESCAPE_DELAY_MS);
	curs_set(0);
	mousemask(BUTTON1_PRESSED | BUTTON1_RELEASED | BUTTON4_PRESSED | BUTTON5_PRESSED, NULL);
	mouseinterval(0);
	follow_size();
	return true;
}

void terminal_close(struct terminal *terminal)
{
	if (terminal->screen) {
		endwin();
		delscreen(terminal->screen);
		restore_signals();
	}
	if (terminal->input && terminal->input != stdin)
		fclose(terminal->input);
	close_fd(&terminal->signals);
}

void terminal_suspend(bool whole_job)
{
	sigset_t stop;

	endwin();
	sigemptyset(&stop);
	sigaddset(&stop, SIGTSTP);
	signal(SIGTSTP, SIG_DFL);
	kill(whole_job ? 0 : getpid(), SIGTSTP);
	sigprocmask(SIG_UNBLOCK, &stop, NULL);
	sigprocmask(SIG_BLOCK, &stop, NULL);
	refresh();
	follow_size();
}

void terminal_attend(struct terminal *terminal)
{
	struct signalfd_siginfo signal;

	while (read(terminal->signals, &signal, sizeof signal) == sizeof signal) {
		if (signal.ssi_signo == SIGTSTP)
			terminal_suspend(false);
		else if (signal.ssi_signo == SIGCONT)
			reset_prog_mode();
		follow_size();
	}
}
