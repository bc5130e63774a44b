#include "sampling/waits/calls.h"

#include "base/mem.h"

#include <sys/syscall.h>

#define CALLS(...) ((const int[]){ __VA_ARGS__, -1 })

/* Newer than some C libraries' headers. They are the same on every CPU. */
enum {
	CALL_NUMBER_EPOLL_PWAIT2 = 441,
	CALL_NUMBER_FUTEX_WAITV = 449,
};

static const struct {
	enum syscall_kind kind;
	const int *numbers;
} calls[] = {
	{ SYSCALL_FILE,
	  CALLS(SYS_read, SYS_write, SYS_readv, SYS_writev, SYS_pread64, SYS_pwrite64, SYS_preadv,
		SYS_pwritev, SYS_preadv2, SYS_pwritev2, SYS_recvfrom, SYS_sendto, SYS_recvmsg,
		SYS_sendmsg, SYS_recvmmsg, SYS_sendmmsg, SYS_accept, SYS_accept4, SYS_connect,
		SYS_sendfile, SYS_fsync, SYS_fdatasync, SYS_sync_file_range, SYS_syncfs,
		SYS_fallocate, SYS_ftruncate, SYS_getdents64, SYS_readahead, SYS_ioctl) },
	{ SYSCALL_FILE_LOCK, CALLS(SYS_flock, SYS_fcntl) },
	{ SYSCALL_PATH, CALLS(SYS_truncate, SYS_execve) },
	{ SYSCALL_PATH_AT, CALLS(SYS_openat, SYS_newfstatat, SYS_statx, SYS_faccessat, SYS_unlinkat,
				 SYS_renameat2, SYS_mkdirat) },
	{ SYSCALL_FUTEX, CALLS(SYS_futex) },
	{ SYSCALL_LOCK, CALLS(SYS_semop, SYS_semtimedop) },
	{ SYSCALL_POLL, CALLS(SYS_ppoll) },
	{ SYSCALL_SELECT, CALLS(SYS_pselect6) },
	{ SYSCALL_EPOLL, CALLS(SYS_epoll_pwait) },
	{ SYSCALL_SLEEP, CALLS(SYS_nanosleep, SYS_clock_nanosleep) },
	{ SYSCALL_WAIT4, CALLS(SYS_wait4) },
	{ SYSCALL_CHILD, CALLS(SYS_waitid) },
	{ SYSCALL_SIGNAL, CALLS(SYS_rt_sigsuspend, SYS_rt_sigtimedwait) },
	{ SYSCALL_DISK, CALLS(SYS_sync, SYS_msync, SYS_io_getevents) },
	{ SYSCALL_EPOLL, CALLS(CALL_NUMBER_EPOLL_PWAIT2) },
	{ SYSCALL_LOCK, CALLS(CALL_NUMBER_FUTEX_WAITV) },
#ifdef SYS_open /* which newer CPUs lack, along with the rest of these */
	{ SYSCALL_PATH, CALLS(SYS_open, SYS_creat, SYS_stat, SYS_lstat, SYS_access, SYS_unlink,
			      SYS_rename, SYS_mkdir, SYS_rmdir) },
	{ SYSCALL_PATH_AT, CALLS(SYS_renameat) },
	{ SYSCALL_POLL, CALLS(SYS_poll) },
	{ SYSCALL_SELECT, CALLS(SYS_select) },
	{ SYSCALL_EPOLL, CALLS(SYS_epoll_wait) },
	{ SYSCALL_CHILD, CALLS(SYS_vfork) },
	{ SYSCALL_SIGNAL, CALLS(SYS_pause) },
#endif
};

void classify_calls(uint8_t kinds[CALL_NUMBERS])
{
	for (size_t i = 0; i < COUNT_OF(calls); i++)
		for (const int *number = calls[i].numbers; *number >= 0; number++)
			kinds[*number] = (uint8_t)calls[i].kind;
}
