/*
 * Opens files whose paths other users control, which matters as heattop often runs as root. Only
 * regular files are opened, so a FIFO cannot block us and a device is never touched. Failures
 * return -1 and set errno.
 */
#pragma once

/* Follows links as usual, those of /proc too. */
int open_regular(const char *path);

/*
 * A handle keeps a file within reach after it was deleted or its process has gone. Unlike a
 * descriptor for reading, it can be closed without asking the file system.
 */
int open_handle(int fd);
int open_by_handle(int handle);

/* Turns a handle, which it closes, into a descriptor for reading. */
int reopen_if_regular(int handle);

/* A directory for use as the root in path_walk.h. It keeps its mount busy until it is closed. */
int open_root(const char *path);
