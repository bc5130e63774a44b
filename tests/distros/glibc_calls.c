/*
 * What Debian's libraries call in glibc and musl lacks, so that a heattop that is built for musl
 * can run with them. Only the libraries use these: heattop itself is not linked with this file.
 */
#include <fcntl.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define PRINT(call)                     \
	{                               \
		va_list list;           \
		va_start(list, format); \
		int length = call;      \
		va_end(list);           \
		return length;          \
	}
#define RETURN(call)         \
	{                    \
		return call; \
	}
#define UNUSED(name)     \
	void name(void)  \
	{                \
		abort(); \
	}

/* clang-format off */
int __asprintf_chk(char **to, int flag, const char *format, ...) PRINT(vasprintf(to, format, list))
int __fprintf_chk(FILE *to, int flag, const char *format, ...) PRINT(vfprintf(to, format, list))
int __printf_chk(int flag, const char *format, ...) PRINT(vprintf(format, list))
int __snprintf_chk(char *to, size_t size, int flag, size_t room, const char *format, ...)
	PRINT(vsnprintf(to, size, format, list))
int __sprintf_chk(char *to, int flag, size_t room, const char *format, ...)
	PRINT(vsprintf(to, format, list))
int __vdprintf_chk(int to, int flag, const char *format, va_list list)
	RETURN(vdprintf(to, format, list))
int __vfprintf_chk(FILE *to, int flag, const char *format, va_list list)
	RETURN(vfprintf(to, format, list))
int __vsnprintf_chk(char *to, size_t size, int flag, size_t room, const char *format, va_list list)
	RETURN(vsnprintf(to, size, format, list))
int __vsprintf_chk(char *to, int flag, size_t room, const char *format, va_list list)
	RETURN(vsprintf(to, format, list))
void *__memcpy_chk(void *to, const void *from, size_t size) RETURN(memcpy(to, from, size))
void *__memmove_chk(void *to, const void *from, size_t size) RETURN(memmove(to, from, size))
void *__memset_chk(void *to, int byte, size_t size) RETURN(memset(to, byte, size))
char *__realpath_chk(const char *path, char *to) RETURN(realpath(path, to))
char *__stpcpy_chk(char *to, const char *from) RETURN(stpcpy(to, from))
char *__strcat_chk(char *to, const char *from) RETURN(strcat(to, from))
char *__strcpy_chk(char *to, const char *from) RETURN(strcpy(to, from))
char *__strncpy_chk(char *to, const char *from, size_t size) RETURN(strncpy(to, from, size))
void __longjmp_chk(jmp_buf place, int value) { longjmp(place, value); }
int fcntl64(int fd, int command, void *argument) RETURN(fcntl(fd, command, argument))
void *rawmemchr(const void *bytes, int byte) RETURN(memchr(bytes, byte, (size_t)-1 / 2))
UNUSED(argp_error)
UNUSED(argp_failure)
UNUSED(error)
	/* clang-format on */
