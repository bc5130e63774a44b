/* Stacks that are hard to unwind, of the kind that the first argument names. */
#include "work.h"

#include <signal.h>
#include <time.h>
#include <ucontext.h>

static volatile size_t unknown_size = 48;

static REAL void leaf(void)
{
	spin(200000);
}

static REAL void small_frame(int depth)
{
	if (depth > 1)
		small_frame(depth - 1);
	else
		leaf();
	NO_TAIL_CALL();
}

static REAL void large_frame(int depth)
{
	char room[4000];

	__asm__ volatile("" : : "r"(room) : "memory");
	if (depth > 1)
		large_frame(depth - 1);
	else
		leaf();
	NO_TAIL_CALL();
}

#define MODE(name, call)            \
	static REAL void name(void) \
	{                           \
		call;               \
		NO_TAIL_CALL();     \
	}

MODE(shallow, small_frame(5))
MODE(deep, small_frame(600))
MODE(large, large_frame(12))
MODE(huge, large_frame(30))

/* Nearly all of their time is in prologues and epilogues. */
static REAL void inner(void)
{
	void *room = __builtin_alloca(unknown_size);

	__asm__ volatile("" : : "r"(room) : "memory");
}

static REAL void middle(void)
{
	void *room = __builtin_alloca(unknown_size);

	inner();
	inner();
	__asm__ volatile("" : : "r"(room) : "memory");
}

MODE(edges, middle())

static REAL void aligned_frame(void)
{
	char aligned[64] __attribute__((aligned(64)));
	void *room = __builtin_alloca(unknown_size);

	__asm__ volatile("" : : "r"(room), "r"(aligned) : "memory");
	inner();
	NO_TAIL_CALL();
}

MODE(realigned, aligned_frame())

static REAL int compare(const void *a, const void *b)
{
	spin(3000);
	return *(const char *)a - *(const char *)b;
}

MODE(callback, char text[] = "unwinding through libc"; qsort(text, sizeof text, 1, compare))

static REAL void handler(int number)
{
	spin(2000000);
}

MODE(signalled, signal(SIGUSR1, handler); raise(SIGUSR1))
MODE(vdso, struct timespec now; clock_gettime(CLOCK_MONOTONIC, &now))
MODE(plt, static const char *volatile text = "x"; unknown_size = strlen(text))

static REAL __attribute__((noreturn)) void forever(void)
{
	for (;;)
		leaf();
}

/* Its call is its last instruction, so its return address is in whatever comes next. */
static REAL void no_return(void)
{
	forever();
}

static inline __attribute__((always_inline)) void inlined_call(void)
{
	leaf();
	NO_TAIL_CALL();
}

MODE(inlined, inlined_call())

#ifdef __GLIBC__
MODE(coroutine_body, forever())

static REAL void coroutine(void)
{
	static char stack[65536];
	ucontext_t context;

	getcontext(&context);
	context.uc_stack = (stack_t){ .ss_sp = stack, .ss_size = sizeof stack };
	context.uc_link = NULL;
	makecontext(&context, coroutine_body, 0);
	setcontext(&context);
}
#endif

#ifdef __x86_64__
void by_rbx(void (*function)(void));
void without_cfi(void (*function)(void));

/* The first keeps its CFA in %rbx. The second has no CFI, no size and no frame pointer. */
__asm__(".text\n"
	".type by_rbx, @function\n"
	"by_rbx: .cfi_startproc\n"
	"push %rbx; .cfi_adjust_cfa_offset 8; .cfi_offset rbx, -16\n"
	"mov %rsp, %rbx; .cfi_def_cfa_register rbx\n"
	"and $-64, %rsp; call *%rdi\n"
	"mov %rbx, %rsp; .cfi_def_cfa_register rsp\n"
	"pop %rbx; .cfi_adjust_cfa_offset -8\n"
	"ret; .cfi_endproc\n"
	".size by_rbx, . - by_rbx\n"
	"without_cfi: push %rbx; call *%rdi; pop %rbx; ret\n");

MODE(assembly, by_rbx(leaf))
MODE(bare_assembly, without_cfi(leaf))
#endif

int main(int count, char **arguments)
{
#define ENTRY(name)         \
	{                   \
#name, name \
	}
	static const struct mode modes[] = {
		ENTRY(shallow),
		ENTRY(deep),
		ENTRY(large),
		ENTRY(huge),
		ENTRY(edges),
		ENTRY(realigned),
		ENTRY(callback),
		ENTRY(signalled),
		ENTRY(vdso),
		ENTRY(plt),
		ENTRY(no_return),
		ENTRY(inlined),
#ifdef __GLIBC__
		ENTRY(coroutine),
#endif
#ifdef __x86_64__
		ENTRY(assembly),
		ENTRY(bare_assembly),
#endif
		{ 0 },
	};

	return repeat(modes, arguments);
}
