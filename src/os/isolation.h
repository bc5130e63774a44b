/*
 * Runs code that may never return from a system call. A thread that waits for a FUSE server or a
 * dead disk cannot be killed, and keeps its whole process from exiting. A child process can be
 * left behind.
 */
#pragma once

/*
 * Calls the function in a child that shares our memory and descriptors, and returns when it has.
 * The calling thread must block all signals. The child borrows that thread's stack and
 * thread-local data while the thread sleeps, so the function may do whatever the thread could.
 * If the child crashes, so do we. If no process can be made, the thread calls the function itself.
 */
void run_isolated(void (*function)(void *), void *argument);

/* Has the child die with us. The kernel forgets this whenever the child changes its user. */
void isolation_renew(void);

/* Exits, and first closes the pipes, terminals and events that such a child would keep open. */
__attribute__((noreturn)) void exit_despite_children(int status);
