#include "ui/terminal.h"

#include "base/i18n.h"
#include "os/signals.h"

#include <poll.h>
#include <signal.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/signalfd.h>
#include <sys/ttydefaults.h>
#include <termios.h>

/* This turns mouse reports off, resets the attributes and shows the cursor, on any terminal. */
#define RESET "\033[?1006;1002;1000l\033[m\033[?25h"

enum {
	ESCAPE_DELAY_MS = 25
};

static const int fatal_signals[] = {
	SIGABRT, SIGALRM, SIGBUS, SIGFPE,  SIGILL,  SIGIO,   SIGPROF,   SIGPWR,
	SIGQUIT, SIGSEGV, SIGSYS, SIGTRAP, SIGUSR1, SIGUSR2, SIGVTALRM, SIGXCPU,
};

/* This is global because signal handlers and terminal_rescue() need it. */
static struct {
	struct termios modes; /* as they were before the screen opened */
	struct termios raw_modes, interruptible_modes;
	_Atomic bool is_open;
	char leave[128];
	struct sigaction actions[COUNT_OF(fatal_signals)];
} saved;

static void restore_signals(void)
{
	for (size_t i = 0; i < COUNT_OF(fatal_signals); i++)
		sigaction(fatal_signals[i], &saved.actions[i], NULL);
}

void terminal_rescue(void)
{
	struct pollfd output = { STDOUT_FILENO, POLLOUT };

	if (!saved.is_open)
		return;
	tcsetattr(STDOUT_FILENO, TCSANOW, &saved.modes);
	if (poll(&output, 1, 0) > 0) {
		__attribute__((unused)) ssize_t written =
			write(STDOUT_FILENO, saved.leave, strlen(saved.leave));
	}
}

static void die_cleanly(int number)
{
	terminal_rescue();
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
	wnoutrefresh(stdscr); /* or reading a key would write the screen */
}

static void learn_raw_modes(void)
{
	struct termios *modes = &saved.interruptible_modes;

	tcgetattr(STDOUT_FILENO, &saved.raw_modes);
	*modes = saved.raw_modes;
	modes->c_lflag |= ISIG | NOFLSH;
	modes->c_cc[VINTR] = CTRL('c');
	modes->c_cc[VQUIT] = modes->c_cc[VSUSP] = _POSIX_VDISABLE;
}

static void make_interruptible(bool interruptible)
{
	tcsetattr(STDOUT_FILENO, TCSANOW,
		  interruptible ? &saved.interruptible_modes : &saved.raw_modes);
}

bool terminal_update(struct terminal *terminal)
{
	wnoutrefresh(stdscr);
	make_interruptible(true);
	/* One of these keys may be a Ctrl-C that came too early to be a signal. */
	bool has_keys = poll(&(struct pollfd){ fileno(terminal->input), POLLIN }, 1, 0) > 0;

	if (!has_keys)
		doupdate();
	make_interruptible(false);
	return !has_keys;
}

const struct termios *terminal_modes(void)
{
	return &saved.raw_modes;
}

void terminal_leave(void)
{
	make_interruptible(true);
	endwin();
	saved.is_open = false;
}

void terminal_return(void)
{
	saved.is_open = true;
	refresh();
	follow_size();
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
	saved.is_open = true;
	/* Until endwin() has been called once, ncurses writes after every move of the cursor. */
	refresh();
	endwin();
	refresh();
	typeahead(-1);
	noecho();
	nonl();
	keypad(stdscr, true);
	nodelay(stdscr, true);
	set_escdelay(ESCAPE_DELAY_MS);
	curs_set(0);
	mousemask(BUTTON1_PRESSED | BUTTON1_RELEASED | BUTTON4_PRESSED | BUTTON5_PRESSED, NULL);
	mouseinterval(0);
	/* All of that is written while Ctrl-C is still a signal. */
	refresh();
	raw();
	learn_raw_modes();
	follow_size();
	return true;
}

void terminal_close(struct terminal *terminal)
{
	if (terminal->screen) {
		terminal_leave();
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

	terminal_leave();
	sigemptyset(&stop);
	sigaddset(&stop, SIGTSTP);
	signal(SIGTSTP, SIG_DFL);
	kill(whole_job ? 0 : getpid(), SIGTSTP);
	sigprocmask(SIG_UNBLOCK, &stop, NULL);
	sigprocmask(SIG_BLOCK, &stop, NULL);
	terminal_return();
}

void terminal_take_signals(struct terminal *terminal)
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
