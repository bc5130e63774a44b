/* Stacks that the copy or the unwind tables alone cannot finish, of the kind that is named. */
#include "work.h"

#include <pthread.h>

#define MODE(name, call)            \
	static REAL void name(void) \
	{                           \
		call;               \
		NO_TAIL_CALL();     \
	}

#define WITH_ROOM(size, call)                          \
	char room[size];                               \
	__asm__ volatile("" : : "r"(room) : "memory"); \
	call

static REAL void leaf(void)
{
	spin(200000);
}

static REAL void descend(int depth)
{
	WITH_ROOM(1000, depth > 1 ? descend(depth - 1) : leaf());
	NO_TAIL_CALL();
}

/* Start-up has used the stack further up, so only the pages down here are sure to be untouched. */
MODE(small_buffer, WITH_ROOM(16 << 10, leaf()))
MODE(untouched, WITH_ROOM(256 << 10, small_buffer()))
MODE(many_frames, descend(400))

/* NOLINTNEXTLINE(clang-diagnostic-unknown-attributes): gcc builds this. */
static REAL __attribute__((optimize("omit-frame-pointer"))) void unlinked(void)
{
	untouched();
	NO_TAIL_CALL();
}

MODE(broken_chain, unlinked())

static REAL int compare(const void *a, const void *b)
{
	spin(3000);
	return *(const char *)a - *(const char *)b;
}

MODE(sort, char text[] = "unwinding through libc"; qsort(text, sizeof text, 1, compare))
MODE(print, char text[99]; snprintf(text, sizeof text, "%9s %x %d", "a", 99, getpid()))

static REAL void *worker(void *unused)
{
	for (;;)
		sort();
	return unused;
}

MODE(thread, pthread_t id; pthread_create(&id, NULL, worker, NULL); pthread_join(id, NULL))

void pushes(void (*function)(void));
void red_zone(void);

/*
 * The first does not describe its pushes. The second moves its stack pointer in a loop, and keeps
 * its caller's just below it, as OpenSSL's SHA-512 does.
 */
__asm__(".text\n"
	".type pushes, @function\n"
	"pushes: .cfi_startproc\n"
	"push %rbx; push %r12; push %r13\n"
	"mov $400000, %ecx\n"
	"1: dec %ecx; jnz 1b\n"
	"call *%rdi\n"
	"pop %r13; pop %r12; pop %rbx\n"
	"ret; .cfi_endproc\n"
	".size pushes, . - pushes\n"

	".type red_zone, @function\n"
	"red_zone: .cfi_startproc\n"
	"mov %rsp, %rax; .cfi_def_cfa_register rax\n"
	"sub $64, %rsp; and $-64, %rsp; mov %rax, 8(%rsp)\n"
	"mov $4, %edx\n"
	"1: sub $128, %rsp; mov %rax, -8(%rsp)\n"
	".cfi_escape 0x0f, 5, 0x77, 0x78, 0x06, 0x23, 8\n"
	"mov $100000, %ecx\n"
	"2: dec %ecx; jnz 2b\n"
	".cfi_def_cfa rax, 8\n"
	"dec %edx; jnz 1b\n"
	"mov %rax, %rsp\n"
	"ret; .cfi_endproc\n"
	".size red_zone, . - red_zone\n");

MODE(undescribed, pushes(leaf))
MODE(below, red_zone())

int main(int count, char **arguments)
{
	static const struct mode modes[] = {
		{ "untouched", untouched },
		{ "many_frames", many_frames },
		{ "broken_chain", broken_chain },
		{ "sort", sort },
		{ "print", print },
		{ "thread", thread },
		{ "undescribed", undescribed },
		{ "below", below },
		{ 0 },
	};

	return repeat(modes, arguments);
}
