/* Threads that wait in known ways, of the kind that the first argument names. */
#include "work.h"

#include <fcntl.h>
#include <netinet/in.h>
#include <pthread.h>
#include <sys/epoll.h>
#include <sys/file.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <time.h>

enum {
	PAUSE = 20000, /* in microseconds, as is the next */
	STALL = 50000
};

static pthread_mutex_t order_lock = PTHREAD_MUTEX_INITIALIZER;
static int pipe_ends[2], client, server, events;

static void *run_step(void *step)
{
	const struct mode *mode = step;

	prctl(PR_SET_NAME, mode->name);
	for (;;)
		mode->run();
	return NULL;
}

/* Each step is repeated in a thread of its name. */
static void start_threads(const struct mode *steps)
{
	for (pthread_t thread; steps->name; steps++)
		if (pthread_create(&thread, NULL, run_step, (void *)steps) != 0)
			abort();
}

static void must(long result)
{
	if (result < 0)
		abort();
}

static REAL void commit_order(void)
{
	pthread_mutex_unlock(&order_lock);
	NO_TAIL_CALL();
}

static REAL void hold_order(void)
{
	pthread_mutex_lock(&order_lock);
	usleep(PAUSE);
	commit_order();
	usleep(PAUSE / 10);
}

static REAL void read_order(void)
{
	pthread_mutex_lock(&order_lock);
	pthread_mutex_unlock(&order_lock);
	usleep(PAUSE / 10);
}

static void lock_file_for(unsigned time)
{
	int file = open("ledger", O_RDWR | O_CREAT | O_CLOEXEC, 0600);

	must(flock(file, LOCK_EX));
	usleep(time);
	must(flock(file, LOCK_UN));
	close(file);
	usleep(PAUSE / 10);
}

static REAL void hold_ledger(void)
{
	lock_file_for(PAUSE);
}

static REAL void read_ledger(void)
{
	lock_file_for(0);
}

static REAL void feed(void)
{
	usleep(PAUSE);
	must(write(pipe_ends[1], "", 1));
	must(send(server, "", 1, 0));
}

static REAL void read_pipe(void)
{
	must(read(pipe_ends[0], &(char){ 0 }, 1));
}

static REAL void read_reply(void)
{
	must(recv(client, &(char){ 0 }, 1, 0));
}

static REAL void poll_for(int milliseconds)
{
	epoll_wait(events, &(struct epoll_event){ 0 }, 1, milliseconds);
	NO_TAIL_CALL();
}

static REAL void serve(void)
{
	poll_for(PAUSE / 1000);
	NO_TAIL_CALL();
}

/* As PostgreSQL waits for a row. */
static REAL void lock_row(void)
{
	poll_for(PAUSE / 1000);
	NO_TAIL_CALL();
}

/* As its pg_sleep() does. */
static REAL void sleep_in_query(void)
{
	poll_for(PAUSE / 1000);
	NO_TAIL_CALL();
}

static REAL void run_child(void)
{
	pid_t child = fork();

	if (!child) {
		prctl(PR_SET_NAME, "child");
		_exit(usleep(PAUSE));
	}
	waitpid(child, NULL, 0);
}

static void connect_to_self(void)
{
	struct sockaddr_in address = { AF_INET, .sin_addr = { htonl(INADDR_LOOPBACK) } };
	int listener = socket(AF_INET, SOCK_STREAM, 0);

	must(bind(listener, (struct sockaddr *)&address, sizeof address));
	must(listen(listener, 1));
	must(getsockname(listener, (struct sockaddr *)&address, &(socklen_t){ sizeof address }));
	client = socket(AF_INET, SOCK_STREAM, 0);
	must(connect(client, (struct sockaddr *)&address, sizeof address));
	server = accept(listener, NULL, NULL);
}

static void reasons(void)
{
	static const struct mode steps[] = {
		{ "holder", hold_order }, { "locker", read_order },    { "keeper", hold_ledger },
		{ "clerk", read_ledger }, { "feeder", feed },          { "piped", read_pipe },
		{ "client", read_reply }, { "server", serve },         { "backend", lock_row },
		{ "parent", run_child },  { "query", sleep_in_query }, { 0 },
	};

	must(pipe(pipe_ends));
	connect_to_self();
	start_threads(steps);
	for (;;)
		pause();
}

/* One thread holds the lock while it sleeps, and another waits for it. */
static void held_lock(void)
{
	static const struct mode steps[] = { { "holder", hold_order },
					     { "locker", read_order },
					     { 0 } };

	start_threads(steps);
	for (;;)
		pause();
}

static REAL void nap(void)
{
	usleep(50);
	NO_TAIL_CALL();
}

static REAL void rest(void)
{
	usleep(900);
	NO_TAIL_CALL();
}

static void take_turns(void)
{
	nap();
	rest();
}

/* The two sleeps are equally many. With the timer's slack, one is nine times as long. */
static void alternation(void)
{
	static const struct mode steps[] = { { "a", take_turns }, { "a", take_turns },
					     { "a", take_turns }, { "a", take_turns },
					     { "a", take_turns }, { 0 } };

	start_threads(steps);
	for (;;)
		pause();
}

static long long microseconds(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return now.tv_sec * 1000000LL + now.tv_nsec / 1000;
}

static REAL void rebuild_index(void)
{
	for (long long end = microseconds() + STALL; microseconds() < end;)
		spin(20000);
}

static REAL void flush_journal(void)
{
	usleep(STALL);
	NO_TAIL_CALL();
}

/* It is idle but for one stall that runs, and one that sleeps. */
static void stalls(void)
{
	poll_for(150);
	rebuild_index();
	poll_for(150);
	flush_journal();
}

static REAL void write_page(void)
{
	static int file;

	if (!file)
		file = open("pages", O_WRONLY | O_CREAT | O_CLOEXEC, 0600);
	must(pwrite(file, "", 1, 0));
}

int main(int count, char **arguments)
{
	static const struct mode modes[] = {
		{ "reasons", reasons }, { "held_lock", held_lock }, { "alternation", alternation },
		{ "stalls", stalls },   { "writes", write_page },   { 0 },
	};

	events = epoll_create1(0);
	return repeat(modes, arguments);
}
