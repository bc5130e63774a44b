#include "query/wait_names.h"

#include "base/text.h"

#include <ctype.h>

/* A list is words between spaces. One that ends with * stands for all that begin with it. */
static bool list_has(const char *list, const char *word, size_t length)
{
	for (size_t size; *list; list += size + (list[size] == ' ')) {
		size = strcspn(list, " ");
		bool is_prefix = list[size - 1] == '*';

		if ((is_prefix ? length >= size - 1 : length == size) &&
		    strncmp(list, word, size - is_prefix) == 0)
			return true;
	}
	return false;
}

/* Kernels inline and rename these, so each reason has several, down to its system calls. */
static const struct {
	enum wait_reason reason;
	bool is_for_work;
	const char *names;
} kernel_names[] = {
	{ REASON_FAULT, false,
	  "handle_mm_fault do_page_fault exc_page_fault asm_exc_page_fault do_user_addr_fault "
	  "do_mem_abort do_translation_fault" },
	{ REASON_LOCK, false,
	  "futex_* do_futex sys_futex* locks_lock_* flock_lock_* fcntl_setlk do_lock_file_wait "
	  "sys_flock do_semtimedop sys_semop sys_semtimedop rwsem_down_* mutex_lock* down_read* "
	  "down_write* percpu_rwsem_wait" },
	{ REASON_DISK, false,
	  "io_schedule* folio_wait_* wait_on_page_* jbd2_* balance_dirty_pages* vfs_fsync* do_fsync "
	  "sys_fsync sys_fdatasync sys_sync sys_syncfs sys_msync submit_bio_wait blk_* xlog_* "
	  "xfs_log_force* btrfs_sync_* wb_wait_for_completion rpc_wait_* fuse_* sys_io_getevents" },
	{ REASON_NETWORK, true, "inet_csk_accept inet_accept unix_accept sys_accept*" },
	{ REASON_NETWORK, false,
	  "sk_wait_* sk_stream_wait_* inet_wait_for_connect inet_stream_connect tcp_recvmsg* "
	  "tcp_sendmsg* udp_recvmsg unix_stream_* unix_dgram_* sock_alloc_send_* sock_read_iter "
	  "sock_write_iter sys_recv* sys_sendto sys_sendmsg sys_sendmmsg sys_connect" },
	{ REASON_PIPE, false, "pipe_read pipe_write pipe_wait* anon_pipe_* fifo_open" },
	{ REASON_POLL, true,
	  "ep_poll do_epoll_* sys_epoll_wait sys_epoll_pwait* do_sys_poll do_poll sys_poll sys_ppoll "
	  "do_select core_sys_select sys_select sys_pselect* io_cqring_wait" },
	{ REASON_TIMER, false,
	  "do_nanosleep hrtimer_nanosleep* sys_nanosleep sys_clock_nanosleep timerfd_read* msleep*" },
	{ REASON_CHILD, false,
	  "do_wait kernel_wait4 sys_wait4 sys_waitid sys_waitpid wait_for_vfork_done sys_vfork" },
	{ REASON_OTHER, false,
	  "get_signal do_signal_stop ptrace_stop do_freezer_trap refrigerator" },
	{ REASON_OTHER, true,
	  "sys_pause sigsuspend sys_sigsuspend do_sigtimedwait sys_sigtimedwait n_tty_read "
	  "eventfd_read inotify_read signalfd_read*" },
};

static const char interrupt_entries[] =
	"asm_sysvec_* sysvec_* asm_common_interrupt common_interrupt el0_interrupt el1_interrupt "
	"gic_handle_irq ipi_handler";

/* Each CPU has its own prefix for the system calls, and the compiler adds suffixes. */
static const char *plain_name(const char *name, size_t *length)
{
	const char *call = strstr(name, "_sys_");

	name += strspn(name, "_");
	if (call && list_has("x64_* ia32_* arm64_* se_*", name, strlen(name)))
		name = call + 1;
	*length = strcspn(name, ".@ ");
	return name;
}

struct name_traits traits_of_kernel_name(const char *name)
{
	size_t length;

	name = plain_name(name, &length);
	for (size_t i = 0; i < COUNT_OF(kernel_names); i++)
		if (list_has(kernel_names[i].names, name, length))
			return (struct name_traits){ (uint8_t)kernel_names[i].reason,
						     .is_for_work = kernel_names[i].is_for_work };
	return (struct name_traits){
		.is_generic = list_has("schedule* preempt_schedule* cond_resched", name, length),
		.is_interrupt = list_has(interrupt_entries, name, length)
	};
}

bool is_in_libc(const char *dso, const char *name)
{
	return list_has(
		       "libc.so* libc-2.* libc.musl* ld-musl* ld-linux* libpthread* librt.so* [vdso]",
		       dso, strlen(dso)) ||
	       list_has("pthread_* __pthread_* ___pthread_* __lll_* __futex_* __libc_* __GI_*",
			name, strlen(name));
}

static const char generic_words[] =
	"acquire ae all api await block broadcast cond condition condvar contended do epoll event "
	"events exclusive extended for futex get impl internal io join latch lock locked lw monitor mutex "
	"nanosleep notify on one or os park platform poll proc queue read readinto recv rwlock "
	"select selector sem sema semaphore send set shared sleep slow sock socket spin sys syscall "
	"thread timed timedwait timeout until usleep uv wait write yield";

/* The libraries of languages, whose functions for waiting have all sorts of names. */
static const char generic_scopes[] =
	"std::* core::* __gnu_cxx::* __gthread_* parking_lot* tokio::runtime::* mio::* absl::* "
	"boost::asio::detail::* runtime.* runtime/internal/* internal/* syscall.* sync.* "
	"golang.org/x/sys/* java.lang.Object.* java.lang.Thread.* java.util.concurrent.* java.net.* "
	"jdk.internal.* sun.nio.* sun.misc.* System.Threading.* Interop* Kernel#* Thread::* "
	"Thread#* Monitor#* IO#* IO.* PGSemaphore* pg_usleep";

/* An interpreter's own lock is built from condition variables. */
static const char mutexes[] =
	"pthread_mutex_* pthread_rwlock_* lll_lock_wait* lll_mutex_lock* take_gil gvl_acquire* "
	"thread_sched_wait_running_turn";

struct word {
	char text[16]; /* in lower case */
	size_t length;
};

/* "LWLockAcquire_2" has the words lw, lock and acquire. Returns false after the last. */
static bool next_word(const char **name, const char *end, struct word *word)
{
	const unsigned char *at = (const unsigned char *)*name;

	while ((const char *)at < end && !isalpha(*at))
		at++;
	for (word->length = 0; (const char *)at < end && isalpha(*at); at++) {
		if (word->length && isupper(*at) && (islower(at[-1]) || islower(at[1])))
			break;
		if (word->length < sizeof word->text)
			word->text[word->length++] = (char)tolower(*at);
	}
	*name = (const char *)at;
	return word->length;
}

static size_t count_words(const char *name, const char *end, const char *list)
{
	size_t count = 0;

	for (struct word word; next_word(&name, end, &word);)
		count += list_has(list, word.text, word.length);
	return count;
}

static enum intent intent_of(const char *name, const char *end)
{
	if (count_words(name, end, "lock locked mutex rwlock flock"))
		return INTENT_LOCK;
	if (count_words(name, end,
			"cond condition condvar await queue park sem sema semaphore join clockjoin "
			"notesleep notetsleep"))
		return INTENT_SIGNAL;
	return count_words(name, end, "sleep") ? INTENT_SLEEP : INTENT_UNKNOWN;
}

/* Where the last of its scopes ends. */
static const char *last_part(const char *name, const char *end)
{
	while (end > name && !strchr(".:#", end[-1]))
		end--;
	return end;
}

/* Where its parameters or its template's arguments begin. Go has a receiver in brackets too. */
static const char *end_of_name(const char *name)
{
	const char *end = name;

	while (*end && (!strchr("(< ", *end) || end == name || end[-1] == '.'))
		end++;
	return end;
}

/* Ruby's "block in Shop#pay" and "block (2 levels) in Shop#pay" are parts of that method. */
static const char *without_block(const char *name)
{
	const char *owner = text_after(name, "block ") ? strstr(name, " in ") : NULL;

	return owner ? owner + strlen(" in ") : name;
}

struct name_traits traits_of_user_name(const char *name, bool is_in_libc)
{
	name = without_block(name);
	const char *end = end_of_name(name), *own = last_part(name, end), *scope = own;
	size_t length;
	const char *plain =
		plain_name(text_after(name, "__GI_") ? name + strlen("__GI_") : name, &length);
	auto_free char *call = xasprintf("sys_%s", plain);
	struct name_traits traits =
		is_in_libc ? traits_of_kernel_name(call) : (struct name_traits){ 0 };

	while (scope > name && strchr(".:#", scope[-1]))
		scope--;
	traits.is_mutex = list_has(mutexes, plain, length);
	traits.intent = traits.is_mutex ? INTENT_LOCK : intent_of(own, end);
	if (!traits.intent)
		traits.intent = intent_of(last_part(name, scope), scope);
	traits.is_generic = is_in_libc || traits.is_mutex ||
			    list_has(generic_scopes, name, strlen(name)) ||
			    count_words(name, end, generic_words) == count_words(name, end, "*");
	traits.is_background = count_words(own, end, "idle background bg sysmon stopm");
	traits.takes_work = traits.is_background ||
			    count_words(own, end, "work worker job jobs task tasks take loop");
	return traits;
}
