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

/* A directory for use as the `root` below. It keeps its mount busy until it is closed. */
int open_root(const char *path);

/* Resolves `path` as a process whose root is `root` would: no link and no ".." leads out. */
int open_regular_in(int root, const char *path);

/* The same walk, to an O_PATH descriptor of whatever is there. */
int resolve_in(int root, const char *path);
