/* Threads, children and waits, of the kind that the first argument names. */
#include "work.h"

#include <dlfcn.h>
#include <fcntl.h>
#include <pthread.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <time.h>

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static volatile int watched;

static void start_thread(void *(*run)(void *), const char *name)
{
	pthread_attr_t attributes;
	pthread_t thread;

	pthread_attr_init(&attributes);
	pthread_attr_setstacksize(&attributes, 65536);
	pthread_attr_setdetachstate(&attributes, PTHREAD_CREATE_DETACHED);
	if (pthread_create(&thread, &attributes, run, NULL) != 0)
		abort();
	pthread_setname_np(thread, name);
}

static REAL void *left_work(void *unused)
{
	for (;;)
		spin(100000);
	return unused;
}

static REAL void *right_work(void *unused)
{
	for (;;)
		spin(100003);
	return unused;
}

static REAL void *brief_work(void *unused)
{
	spin(10000000);
	return unused;
}

static void *sleep_on(void *unused)
{
	pause();
	return unused;
}

static void started(void)
{
	puts("started");
	fflush(stdout);
}

static void two_threads(void)
{
	start_thread(left_work, "left");
	start_thread(right_work, "right");
	started();
	pause();
}

static void twins(void)
{
	start_thread(left_work, "castor");
	start_thread(left_work, "pollux");
	started();
	pause();
}

static void no_leader(void)
{
	start_thread(left_work, "left");
	pthread_exit(NULL);
}

static void crowd(void)
{
	for (int i = 0; i < 2000; i++)
		start_thread(sleep_on, "sleeper");
	two_threads();
}

static void new_threads(void)
{
	pthread_t thread;

	pthread_create(&thread, NULL, brief_work, NULL);
	pthread_join(thread, NULL);
	spin(1000000);
}

static void new_children(void)
{
	if (fork() == 0)
		_exit(brief_work(NULL) != NULL);
	wait(NULL);
	spin(1000000);
}

static void odd_name(void)
{
	prctl(PR_SET_NAME, "\033]0;x\a\"\\\xff;\n\xe2\x80\xa8");
	started();
	left_work(NULL);
}

static void run_plugin(const char *path)
{
	void *library = dlopen(path, RTLD_NOW);
	void (*run)(void) = (void (*)(void))dlsym(library, "plugin_run");

	run();
	dlclose(library);
}

static void plugins(void)
{
	run_plugin("./libone.so");
	run_plugin("./libtwo.so");
}

static void many_maps(void)
{
	for (int i = 0; i < 50000; i++)
		if (mmap(NULL, 4096, i % 2 ? PROT_READ : PROT_READ | PROT_EXEC,
			 MAP_PRIVATE | MAP_ANONYMOUS, -1, 0) == MAP_FAILED)
			abort();
	two_threads();
}

static REAL void in_kernel(void)
{
	static char bytes[1 << 18];
	int fd = open("/dev/zero", O_RDONLY);

	for (int i = 0; i < 100; i++)
		if (read(fd, bytes, sizeof bytes) < 0)
			abort();
	close(fd);
}

static REAL void touch_pages(void)
{
	const size_t page = 4096, count = 50;
	char *pages = mmap(NULL, count * page, PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	for (size_t i = 0; i < count; i++) {
		pages[i * page] = 1;
		watched = 1;
	}
	munmap(pages, count * page);
	usleep(5000);
}

static REAL void hold_lock(void)
{
	usleep(20000);
	NO_TAIL_CALL();
}

static REAL void take_lock(void)
{
	pthread_mutex_lock(&lock);
	NO_TAIL_CALL();
}

static REAL void *contend(void *unused)
{
	for (;;) {
		take_lock();
		hold_lock();
		pthread_mutex_unlock(&lock);
		usleep(500);
	}
	return unused;
}

static void contention(void)
{
	start_thread(contend, "rival");
	contend(NULL);
}

static REAL void deadlock(void)
{
	take_lock();
	take_lock();
	NO_TAIL_CALL();
}

static REAL void await_byte(int fd)
{
	char byte;

	if (read(fd, &byte, 1) != 1)
		exit(EXIT_FAILURE);
	NO_TAIL_CALL();
}

static void ping_pong(void)
{
	int pipes[2][2];

	if (pipe(pipes[0]) != 0 || pipe(pipes[1]) != 0)
		abort();
	int side = fork() == 0;

	if (side)
		await_byte(pipes[side][0]);
	while (write(pipes[!side][1], "", 1) == 1)
		await_byte(pipes[side][0]);
}

static long long nanoseconds(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return now.tv_sec * 1000000000LL + now.tv_nsec;
}

static REAL void spin_until(long long end)
{
	while (nanoseconds() < end)
		continue;
}

static REAL void tick(long long end)
{
	spin_until(end);
	NO_TAIL_CALL();
}

static REAL void tock(long long end)
{
	spin_until(end);
	NO_TAIL_CALL();
}

/* Two equal halves, exactly ten thousand times a second. */
static void metronome(void)
{
	for (long long beat = nanoseconds() / 100000 * 100000;; beat += 100000) {
		tick(beat + 50000);
		tock(beat + 100000);
	}
}

/* Nine parts and one, in a millisecond. A round that ends late delays all that follow. */
static void budgets(void)
{
	long long start = nanoseconds();

	tick(start + 900000);
	tock(start + 1000000);
}

static REAL void calm(void)
{
	spin(1000000);
	usleep(20000);
}

static REAL void storm(void)
{
	spin(1000000);
}

static REAL void weather(void)
{
	while (access("storm", F_OK) == 0)
		storm();
	calm();
	NO_TAIL_CALL();
}

/* Once the file "go" is there: 20,000 page faults, and the end. */
static void counted_faults(void)
{
	volatile char *page =
		mmap(NULL, 1, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	while (access("go", F_OK) != 0)
		usleep(1000);
	for (int i = 0; i < 20000; i++) {
		*page = 1;
		madvise((void *)page, 1, MADV_DONTNEED);
	}
	_exit(0);
}

int main(int count, char **arguments)
{
	static const struct mode modes[] = {
		{ "two_threads", two_threads },
		{ "twins", twins },
		{ "no_leader", no_leader },
		{ "crowd", crowd },
		{ "new_threads", new_threads },
		{ "new_children", new_children },
		{ "odd_name", odd_name },
		{ "plugins", plugins },
		{ "many_maps", many_maps },
		{ "in_kernel", in_kernel },
		{ "touch_pages", touch_pages },
		{ "contention", contention },
		{ "deadlock", deadlock },
		{ "ping_pong", ping_pong },
		{ "weather", weather },
		{ "metronome", metronome },
		{ "budgets", budgets },
		{ "counted_faults", counted_faults },
		{ 0 },
	};

	return repeat(modes, arguments);
}
