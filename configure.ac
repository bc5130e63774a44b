AC_PREREQ([2.69])
AC_INIT([heattop], [0.1.0])
AC_CONFIG_SRCDIR([src/main.c])
AC_CONFIG_AUX_DIR([build-aux])
AC_CONFIG_MACRO_DIR([m4])
AC_CONFIG_HEADERS([config.h])
AC_CANONICAL_HOST
AM_INIT_AUTOMAKE([1.15 foreign subdir-objects -Wall])
AM_SILENT_RULES([yes])

AC_PROG_CC
AC_USE_SYSTEM_EXTENSIONS
AC_SYS_LARGEFILE
AM_PROG_AR
AC_PROG_RANLIB
AC_SUBST([ARFLAGS], [cr])
AM_GNU_GETTEXT([external])
AM_GNU_GETTEXT_VERSION([0.19.8])

PKG_CHECK_MODULES([CURSES], [ncursesw >= 6])
PKG_CHECK_MODULES([SYMBOLS], [libelf libdw >= 0.176 zlib liblzma])
PKG_CHECK_MODULES([SQLITE], [sqlite3 >= 3.36])
PKG_CHECK_MODULES([UNWIND], [libunwind-generic >= 1.2])
dnl For make portable.
AC_SUBST([STATIC_LIBS], [$($PKG_CONFIG --static --libs ncursesw libdw zlib liblzma sqlite3 libunwind-generic)])
dnl Red Hat's family has the second.
AC_CHECK_HEADERS([libiberty/demangle.h demangle.h], [have_demangle=yes; break], [],
	[#define HAVE_DECL_BASENAME 1])
AS_IF([test "x$have_demangle" != xyes],
	[AC_MSG_ERROR([libiberty's headers are needed, for C++ and Rust names])])
AC_SEARCH_LIBS([rust_demangle_callback], [iberty], [],
	[AC_MSG_ERROR([libiberty from binutils 2.36 or later is needed, for C++ and Rust names])])
AC_SEARCH_LIBS([lround], [m])
AC_SEARCH_LIBS([dlopen], [dl])
AC_CHECK_FUNCS([statx])

dnl LACKING(FEATURE, NEED, LOSS) leaves a feature out, and stops if --with-FEATURE asked for it.
AC_DEFUN([LACKING], [AS_CASE([$with_$1],
	[no], [],
	[""], [AC_MSG_WARN([without $2, $3])],
	[AC_MSG_ERROR([--with-$1 needs $2])])
	with_$1=no])

AC_ARG_WITH([debuginfod], [AS_HELP_STRING([--without-debuginfod], [leave out debug file servers])])
AS_IF([test "x$with_debuginfod" != xno], [AC_CHECK_HEADER([elfutils/debuginfod.h],
	[AC_DEFINE([HAVE_DEBUGINFOD], [1], [Debug files can be fetched from servers.])],
	[LACKING([debuginfod], [libdebuginfod], [debug files cannot be fetched from servers])])])

AC_ARG_WITH([curl], [AS_HELP_STRING([--without-curl], [leave out pushing to Pyroscope])])
dnl It is loaded when it is needed, so only its headers are used here.
AS_IF([test "x$with_curl" != xno], [PKG_CHECK_MODULES([CURL], [libcurl >= 7.68],
	[AC_DEFINE([HAVE_CURL], [1], [Profiles can be pushed to a server.])],
	[LACKING([curl], [libcurl 7.68], [profiles cannot be pushed])])])

AC_ARG_WITH([zstd], [AS_HELP_STRING([--without-zstd], [leave out the store, and recordings and DWARF that need zstd])])
AS_IF([test "x$with_zstd" != xno], [PKG_CHECK_MODULES([ZSTD], [libzstd >= 1.4],
	[AC_DEFINE([HAVE_ZSTD], [1], [Recordings and DWARF that are compressed with zstd can be read.])],
	[LACKING([zstd], [libzstd 1.4],
		[there is no store, and recordings and DWARF that are compressed with it cannot be read])])])

AC_ARG_WITH([bpf], [AS_HELP_STRING([--without-bpf],
	[leave out the frames of Python, Ruby and PHP, and the resources and wakers of waits])])
AC_ARG_VAR([CLANG], [the compiler for the BPF programs])
m4_define([BPF_LOSS], [[Python, Ruby and PHP have only native frames, and waits no wakers]])
AS_CASE([$host_cpu], [x86_64], [], [aarch64], [BPF_CPPFLAGS=-DFOR_AARCH64],
	[LACKING([bpf], [an x86-64 or arm64 CPU], [BPF_LOSS])])
AS_IF([test "x$with_bpf" != xno], [AC_CHECK_PROGS([CLANG], [clang], [no])
	AS_IF([test "x$CLANG" = xno], [LACKING([bpf], [clang], [BPF_LOSS])])])
AS_IF([test "x$with_bpf" != xno], [PKG_CHECK_MODULES([BPF], [libbpf >= 1.0],
	[AC_DEFINE([HAVE_BPF], [1], [BPF programs can be loaded and listed.])
	 dnl For BPF, clang does not look where a distribution keeps the kernel's and libbpf's headers.
	 BPF_CPPFLAGS="$BPF_CPPFLAGS $(LC_ALL=C $CC $CPPFLAGS -E -v -x c /dev/null 2>&1 |
		sed -n '/^#include <...> search starts/,/^End of search list/s/^ /-idirafter /p' | xargs)"],
	[LACKING([bpf], [libbpf 1.0], [BPF_LOSS])])])
AC_SUBST([BPF_CPPFLAGS])
AM_CONDITIONAL([BPF], [test "x$with_bpf" != xno])
PKG_CHECK_MODULES([TEST], [cmocka >= 1.1 jansson], [],
	[AC_MSG_WARN([without cmocka and jansson, make check cannot run])])
AC_ARG_WITH([generic-cpu],
	[AS_HELP_STRING([--with-generic-cpu], [use the table for other CPUs, to test it])])
AS_IF([test "x$with_generic_cpu" = xyes], [cpu=generic], [cpu=$host_cpu])
AM_CONDITIONAL([ARCH_X86_64], [test "x$cpu" = xx86_64])
AM_CONDITIONAL([ARCH_AARCH64], [test "x$cpu" = xaarch64])

AC_ARG_WITH([disassembler], [AS_HELP_STRING([--without-disassembler], [leave out annotation])])
AS_CASE([$with_disassembler:$cpu],
	[no:*], [disassembler=no],
	[*:x86_64], [AC_CHECK_HEADER([Zydis/Zydis.h],
		[AC_SEARCH_LIBS([ZydisDecoderDecodeFull], [Zydis], [disassembler=Zydis])])],
	[*:aarch64], [AC_CHECK_HEADER([capstone/capstone.h],
		[AC_SEARCH_LIBS([cs_open], [capstone], [disassembler=capstone])])])
AS_IF([test "${disassembler-no}" = no],
	[LACKING([disassembler], [Zydis 4 on x86-64 or capstone on arm64],
		[nothing can be annotated; without Zydis, more stacks are cut])],
	[AC_DEFINE_UNQUOTED([HAVE_DISASSEMBLER], ["$disassembler"], [The library that disassembles.])])
AM_CONDITIONAL([DISASSEMBLER], [test "${disassembler-no}" != no])

WARNING_CFLAGS="-Wall -Wextra -Wshadow -Wmissing-prototypes -Wstrict-prototypes -Wvla -Wundef"
WARNING_CFLAGS="$WARNING_CFLAGS -Wno-missing-field-initializers -Wno-unused-parameter"
AC_ARG_ENABLE([werror], [AS_HELP_STRING([--enable-werror], [treat warnings as errors])])
AS_IF([test "x$enable_werror" = xyes], [WARNING_CFLAGS="$WARNING_CFLAGS -Werror"])
AC_SUBST([WARNING_CFLAGS])

AC_ARG_ENABLE([assertions], [AS_HELP_STRING([--enable-assertions], [check invariants while running])])
AS_IF([test "x$enable_assertions" != xyes], [AC_DEFINE([NDEBUG], [1], [Assertions are left out.])])

dnl TRY_FLAGS(VARIABLE, FLAGS) appends the flags if a program builds with them and no warning.
AC_DEFUN([TRY_FLAGS], [
	saved_CFLAGS=$CFLAGS
	CFLAGS="$CFLAGS $HARDENING_CFLAGS -Werror $2"
	AC_MSG_CHECKING([whether $2 works])
	AC_LINK_IFELSE([AC_LANG_PROGRAM([[#include <stdio.h>]], [[puts("");]])],
		[$1="$$1 $2"; AC_MSG_RESULT([yes])], [AC_MSG_RESULT([no])])
	CFLAGS=$saved_CFLAGS])
dnl A distribution may have chosen a level, and the sanitizers must see the plain calls.
AS_CASE(["$CPPFLAGS $CFLAGS"], [*_FORTIFY_SOURCE* | *-fsanitize*], [],
	[TRY_FLAGS([HARDENING_CFLAGS], [-D_FORTIFY_SOURCE=2])])
TRY_FLAGS([HARDENING_CFLAGS], [-fstack-protector-strong])
TRY_FLAGS([HARDENING_CFLAGS], [-fstack-clash-protection])
AS_CASE([$host_cpu],
	[x86_64], [TRY_FLAGS([HARDENING_CFLAGS], [-fcf-protection])],
	[aarch64], [TRY_FLAGS([HARDENING_CFLAGS], [-mbranch-protection=standard])])
TRY_FLAGS([HARDENING_CFLAGS], [-fPIE])
TRY_FLAGS([HARDENING_LDFLAGS], [-pie])
TRY_FLAGS([HARDENING_LDFLAGS], [-Wl,-z,relro,-z,now,-z,noexecstack])
AC_SUBST([HARDENING_CFLAGS])
AC_SUBST([HARDENING_LDFLAGS])

dnl It saves over a tenth of heattop's CPU time. With fat objects, the tests can link without it.
AC_ARG_ENABLE([lto], [AS_HELP_STRING([--disable-lto], [do not optimise at link time])])
AS_CASE(["lto=$enable_lto $CFLAGS"], [lto=no* | *-flto* | *-fno-lto* | *-fsanitize*], [],
	[TRY_FLAGS([LTO_CFLAGS], [-flto=auto -ffat-lto-objects])])
AC_SUBST([LTO_CFLAGS])
AC_SUBST([WITHOUT_LTO], ["${LTO_CFLAGS:+-fno-lto}"])

AC_CONFIG_FILES([Makefile po/Makefile.in])
AC_OUTPUT
