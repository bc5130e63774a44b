/*
 * The members that the program for waits uses of the kernel's types. libbpf finds their places in
 * the running kernel.
 */
#pragma once

#include <linux/bpf.h>

#include <bpf/bpf_core_read.h>
#include <bpf/bpf_helpers.h>

#include <stdbool.h>

#define INLINE static inline __attribute__((always_inline))

enum {
	TASK_UNINTERRUPTIBLE = 0x2,
	TASK_STOPPED = 0x4,
	TASK_TRACED = 0x8,
	TASK_WAKING = 0x200,
	TASK_NOLOAD = 0x400,
	TASK_FROZEN = 0x8000,
	TASK_KERNEL_THREAD = 0x200000, /* in its flags */
};

#pragma clang attribute push(__attribute__((preserve_access_index)), apply_to = record)
#ifdef FOR_AARCH64
struct pt_regs {
	__u64 regs[31], sp, pc, pstate, orig_x0;
	int syscallno;
};

struct thread_info {
	__u32 cpu;
};
#else
struct pt_regs {
	unsigned long ax, bx, cx, dx, si, di, bp, sp, ip, orig_ax;
	unsigned long r8, r9, r10, r11, r12, r13, r14, r15;
	__u16 cs;
};

struct thread_info {
	__u32 status, cpu;
};
#endif

struct ns_common {
	unsigned inum;
};

struct pid_namespace {
	struct ns_common ns;
};

struct upid {
	int nr;
	struct pid_namespace *ns;
};

struct pid {
	unsigned level;
	struct upid numbers[1];
};

typedef struct {
	unsigned val;
} kuid_t;

struct cred {
	kuid_t uid, euid;
};

struct kernfs_node {
	__u64 id;
};

struct cgroup {
	struct kernfs_node *kn;
};

struct cgroup_subsys_state {
	struct cgroup *cgroup;
	struct cgroup_subsys_state *parent;
};

struct css_set {
	struct cgroup_subsys_state *subsys[1];
};

struct cfs_bandwidth {
	__u64 throttled_time;
};

struct task_group {
	struct task_group *parent;
	struct cfs_bandwidth cfs_bandwidth;
};

struct cfs_rq {
	int throttle_count;
};

struct sched_entity {
	struct cfs_rq *cfs_rq;
};

struct sched_info {
	unsigned long long run_delay;
};

struct mm_struct {
	unsigned long exec_vm;
};

struct qstr {
	const unsigned char *name;
};

struct dentry {
	struct dentry *d_parent;
	struct qstr d_name;
};

struct vfsmount {
	struct dentry *mnt_root;
};

struct mount {
	struct mount *mnt_parent;
	struct dentry *mnt_mountpoint;
	struct vfsmount mnt;
};

struct path {
	struct vfsmount *mnt;
	struct dentry *dentry;
};

struct super_block {
	unsigned long s_magic;
};

struct inode {
	unsigned short i_mode;
	unsigned long i_ino;
	struct super_block *i_sb;
};

struct file {
	struct path f_path;
	struct inode *f_inode;
	void *private_data;
};

struct fdtable {
	unsigned max_fds;
	struct file **fd;
};

struct files_struct {
	struct fdtable *fdt;
};

struct in6_addr {
	__u8 bytes[16];
};

struct sock_common {
	__u32 skc_daddr, skc_rcv_saddr;
	__u16 skc_dport, skc_num;
	unsigned short skc_family;
	unsigned char skc_state;
	struct in6_addr skc_v6_daddr, skc_v6_rcv_saddr;
};

struct sock {
	struct sock_common __sk_common; // NOLINT(*-reserved-identifier,cert-dcl*)
};

struct socket {
	struct sock *sk;
};

struct sockaddr_un {
	char sun_path[108];
};

struct unix_address {
	int len;
	struct sockaddr_un name[1];
};

struct unix_sock {
	struct unix_address *addr;
	struct sock *peer;
};

struct task_struct {
	struct thread_info thread_info;
	unsigned __state; // NOLINT(*-reserved-identifier,cert-dcl*)
	unsigned flags;
	int on_cpu, exit_state, pid, tgid;
	unsigned in_iowait : 1, frozen : 1;
	unsigned long nvcsw;
	__u64 start_time, self_exec_id;
	char comm[16];
	struct sched_entity se;
	struct sched_info sched_info;
	struct task_group *sched_task_group;
	struct task_struct *group_leader;
	struct pid *thread_pid;
	struct mm_struct *mm;
	struct files_struct *files;
	struct css_set *cgroups;
	const struct cred *real_cred;
};

struct bpf_iter_meta {
	struct seq_file *seq;
};

struct bpf_iter__task {
	struct bpf_iter_meta *meta;
	struct task_struct *task;
};
#pragma clang attribute pop

enum cgroup_subsys_id {
	perf_event_cgrp_id
};
