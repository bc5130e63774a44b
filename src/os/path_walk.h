/* Finds a file under another root, one name at a time. Failures return -1 and set errno. */
#pragma once

/*
 * Resolves `path` as a process whose root is `root` would: no link and no ".." leads out. It opens
 * only a regular file.
 */
int open_regular_in(int root, const char *path);

/* The same walk, to an O_PATH descriptor of whatever is there. */
int resolve_in(int root, const char *path);
