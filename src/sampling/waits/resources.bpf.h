/*
 * Finds what a sleeping task waits for, from its system call and from the file that this is about.
 * What stays REASON_OTHER here is decided later by the kernel's stack.
 */
#pragma once

#include "sampling/waits/tasks.bpf.h"

#include <bpf/bpf_endian.h>
#include <linux/magic.h>

enum {
	DEEPEST_PATH = 24,
	FILE_TYPE = 0170000,
	TYPE_SOCKET = 0140000,
	TYPE_CHARACTERS = 0020000,
	TYPE_FIFO = 0010000,
	FAMILY_UNIX = 1,
	FAMILY_IPV4 = 2,
	FAMILY_IPV6 = 10,
	SOCKET_CONNECTED = 1,
	SOCKET_CONNECTING = 2,
	SOCKET_LISTENING = 10,
};

/* Returns whether there is room for more. */
INLINE bool add_name(struct traced_resource *resource, const struct dentry *entry)
{
	long size = bpf_probe_read_kernel_str(
		resource->text + (resource->text_size & (RESOURCE_TEXT_SIZE - 1)),
		LONGEST_PATH_PART, BPF_CORE_READ(entry, d_name.name));

	if (size > 0)
		resource->text_size += size;
	return size > 0 && resource->text_size < RESOURCE_TEXT_SIZE;
}

INLINE void describe_path(struct traced_resource *resource, const struct file *file)
{
	const struct dentry *entry = BPF_CORE_READ(file, f_path.dentry);
	const struct mount *mount = (const void *)((const char *)BPF_CORE_READ(file, f_path.mnt) -
						   bpf_core_field_offset(struct mount, mnt));

	resource->kind = AWAITED_CUT_PATH;
	for (int step = 0; step < DEEPEST_PATH; step++) {
		if (entry == BPF_CORE_READ(mount, mnt.mnt_root)) {
			const struct mount *outer = BPF_CORE_READ(mount, mnt_parent);

			if (outer == mount) {
				resource->kind = AWAITED_PATH_PARTS;
				return;
			}
			entry = BPF_CORE_READ(mount, mnt_mountpoint);
			mount = outer;
			continue;
		}
		const struct dentry *parent = BPF_CORE_READ(entry, d_parent);

		if (!add_name(resource, entry))
			return;
		/* It is in no directory, as a memfd is. */
		if (parent == entry) {
			resource->kind = step ? AWAITED_CUT_PATH : AWAITED_TEXT;
			return;
		}
		entry = parent;
	}
}

INLINE void describe_unix_socket(struct traced_resource *resource, const struct unix_sock *socket)
{
	if (!bpf_core_type_exists(struct unix_sock))
		return;
	const struct unix_sock *peer = (const void *)BPF_CORE_READ(socket, peer);
	const struct unix_address *address = BPF_CORE_READ(socket, addr);

	address = address ? address : BPF_CORE_READ(peer, addr);
	uint32_t size = (uint32_t)BPF_CORE_READ(address, len) - sizeof(short);

	if (size < sizeof address->name->sun_path &&
	    !bpf_probe_read_kernel(resource->text, size & 0x7f,
				   (const char *)address + sizeof(short) +
					   bpf_core_field_offset(struct unix_address, name)))
		resource->text_size = size;
}

/* Returns its state. */
INLINE unsigned describe_socket(struct traced_resource *resource, const struct file *file)
{
	const struct socket *socket = BPF_CORE_READ(file, private_data);
	const struct sock_common *common = (const void *)BPF_CORE_READ(socket, sk);
	unsigned family = BPF_CORE_READ(common, skc_family);

	resource->local.port = BPF_CORE_READ(common, skc_num);
	resource->remote.port = bpf_ntohs(BPF_CORE_READ(common, skc_dport));
	if (family == FAMILY_IPV4) {
		resource->kind = AWAITED_IPV4;
		bpf_core_read(resource->local.address, 4, &common->skc_rcv_saddr);
		bpf_core_read(resource->remote.address, 4, &common->skc_daddr);
	} else if (family == FAMILY_IPV6 && bpf_core_field_exists(common->skc_v6_daddr)) {
		resource->kind = AWAITED_IPV6;
		bpf_core_read(resource->local.address, 16, &common->skc_v6_rcv_saddr);
		bpf_core_read(resource->remote.address, 16, &common->skc_v6_daddr);
	} else if (family == FAMILY_UNIX) {
		resource->kind = AWAITED_UNIX;
		describe_unix_socket(resource, (const void *)common);
	}
	return BPF_CORE_READ(common, skc_state);
}

INLINE const struct file *file_of(const struct task_struct *task, uint32_t descriptor)
{
	const struct fdtable *table = BPF_CORE_READ(task, files, fdt);
	const struct file *file = NULL;

	if (descriptor < BPF_CORE_READ(table, max_fds))
		bpf_probe_read_kernel(&file, sizeof(void *), BPF_CORE_READ(table, fd) + descriptor);
	return file;
}

/* A socket that has a peer owes an answer, so a wait for it is never one for work. */
INLINE void describe_file(struct traced_resource *resource, const struct file *file)
{
	const struct inode *inode = BPF_CORE_READ(file, f_inode);
	unsigned type = BPF_CORE_READ(inode, i_mode) & FILE_TYPE;
	unsigned long system = BPF_CORE_READ(inode, i_sb, s_magic);

	resource->number = BPF_CORE_READ(inode, i_ino);
	if (type == TYPE_SOCKET) {
		unsigned state = describe_socket(resource, file);

		resource->reason = REASON_NETWORK;
		resource->is_for_work = state == SOCKET_LISTENING ||
					(!resource->remote.port && state != SOCKET_CONNECTED &&
					 state != SOCKET_CONNECTING);
	} else if (system == PIPEFS_MAGIC) {
		resource->reason = REASON_PIPE;
		resource->kind = AWAITED_PIPE;
	} else {
		resource->is_for_work = system == ANON_INODE_FS_MAGIC || type == TYPE_CHARACTERS;
		resource->reason = type == TYPE_FIFO       ? REASON_PIPE
				   : resource->is_for_work ? REASON_OTHER
							   : REASON_DISK;
		describe_path(resource, file);
	}
}

INLINE void describe_typed_path(struct traced_resource *resource, uint64_t address)
{
	long size = bpf_probe_read_user_str(resource->text, RESOURCE_TEXT_SIZE,
					    (const void *)address); // NOLINT(*-int-to-ptr)

	if (size > 1 && size < RESOURCE_TEXT_SIZE) {
		resource->kind = AWAITED_TEXT;
		resource->text_size = size;
	}
}

/* The descriptor that the call is about, or -1. Only the current task's memory can be read. */
INLINE int descriptor_of(enum syscall_kind kind, struct call call, bool is_current)
{
	int descriptor = -1;

	if (kind == SYSCALL_FILE || kind == SYSCALL_FILE_LOCK)
		return (int)call.first;
	if (kind == SYSCALL_POLL && call.second == 1 && is_current &&
	    bpf_probe_read_user(&descriptor, sizeof descriptor,
				(const void *)call.first)) // NOLINT(*-int-to-ptr)
		return -1;
	return descriptor;
}

INLINE void describe_call(struct traced_resource *resource, enum syscall_kind kind,
			  struct call call)
{
	switch (kind) {
	case SYSCALL_FUTEX:
		resource->kind = AWAITED_ADDRESS;
		resource->number = call.first;
		resource->reason = REASON_LOCK;
		break;
	case SYSCALL_FILE_LOCK:
	case SYSCALL_LOCK:
		resource->reason = REASON_LOCK;
		break;
	case SYSCALL_POLL:
		resource->is_for_work |= call.second > 1 || resource->reason == REASON_PIPE;
		resource->reason = call.second ? REASON_POLL : REASON_TIMER;
		break;
	case SYSCALL_SELECT:
		resource->is_for_work = (int)call.first != 0;
		resource->reason = (int)call.first ? REASON_POLL : REASON_TIMER;
		break;
	case SYSCALL_EPOLL:
		resource->is_for_work = true;
		resource->reason = REASON_POLL;
		break;
	case SYSCALL_SLEEP:
		resource->reason = REASON_TIMER;
		break;
	case SYSCALL_WAIT4:
		resource->kind = (int)call.first > 0 ? AWAITED_CHILD : AWAITED_NONE;
		resource->number = (uint32_t)call.first;
		resource->reason = REASON_CHILD;
		break;
	case SYSCALL_CHILD:
		resource->reason = REASON_CHILD;
		break;
	case SYSCALL_SIGNAL:
		resource->is_for_work = true;
		break;
	case SYSCALL_DISK:
		resource->reason = REASON_DISK;
		break;
	default:
		break;
	}
}

/* How a task went to sleep. */
struct sleep {
	uint32_t state;
	bool is_for_io;
	bool is_stopped; /* by a signal, a debugger or a freezer, on the way out of its last call */
};

// NOLINTBEGIN(clang-analyzer-core.uninitialized.Assign): libbpf's macro has no default case
INLINE struct sleep sleep_of(const struct task_struct *task, uint32_t state)
{
	bool is_frozen =
		bpf_core_field_exists(task->frozen) && BPF_CORE_READ_BITFIELD(task, frozen);

	return (struct sleep){ state, BPF_CORE_READ_BITFIELD(task, in_iowait),
			       is_frozen || state & (TASK_STOPPED | TASK_TRACED | TASK_FROZEN) };
}
// NOLINTEND(clang-analyzer-core.uninitialized.Assign)

INLINE void describe_sleep(struct traced_resource *resource, const uint8_t *calls,
			   struct task_struct *task, struct sleep sleep, bool is_current)
{
	resource->reason = REASON_OTHER;
	resource->kind = AWAITED_NONE;
	resource->is_for_work = false;
	resource->text_size = 0;
	if (task->flags & TASK_KERNEL_THREAD) {
		resource->is_for_work =
			!(sleep.state & TASK_UNINTERRUPTIBLE) || sleep.state & TASK_NOLOAD;
	} else if (!sleep.is_stopped) {
		struct call call = call_of(task);
		enum syscall_kind kind = (uint64_t)call.number < CALL_NUMBERS
						 ? calls[call.number & (CALL_NUMBERS - 1)]
						 : SYSCALL_UNKNOWN;
		const struct file *file = file_of(task, descriptor_of(kind, call, is_current));

		if (file)
			describe_file(resource, file);
		else if (is_current && (kind == SYSCALL_PATH || kind == SYSCALL_PATH_AT))
			describe_typed_path(resource,
					    kind == SYSCALL_PATH ? call.first : call.second);
		describe_call(resource, kind, call);
	}
	if (!sleep.is_for_io || resource->reason == REASON_POLL)
		return;
	/* As in a sendfile that reads from its file, or a futex whose page has been swapped out. */
	if (resource->reason != REASON_DISK && resource->reason != REASON_OTHER)
		resource->kind = AWAITED_NONE;
	resource->reason = REASON_DISK;
	resource->is_for_work = false;
}
