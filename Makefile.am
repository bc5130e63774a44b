ACLOCAL_AMFLAGS = -I m4
SUBDIRS = po

AM_CPPFLAGS = -include config.h -I$(srcdir)/src -I$(srcdir) -DLOCALEDIR='"$(localedir)"' \
	$(SYMBOLS_CFLAGS) $(UNWIND_CFLAGS) $(ZSTD_CFLAGS) $(SQLITE_CFLAGS) $(BPF_CFLAGS) \
	$(CURL_CFLAGS) $(TEST_CFLAGS) $(CURSES_CFLAGS)
AM_CFLAGS = -std=gnu11 -pthread $(WARNING_CFLAGS) $(HARDENING_CFLAGS) $(LTO_CFLAGS)
AM_LDFLAGS = $(HARDENING_LDFLAGS) $(WITHOUT_LTO)

# A library for each layer, the highest first: each may use only those after it.
noinst_LIBRARIES = \
	libcli.a libui.a libpush.a \
	libreport.a libengine.a libstore.a libquery.a libprofile.a libunwind.a libmachine.a \
	libruntime.a libdso.a libkernel.a libdebuginfo.a libelf.a libperfdata.a libsampling.a \
	librecord.a libarch.a libos.a libapi.a libbase.a

bin_PROGRAMS = heattop
heattop_SOURCES = src/main.c
heattop_LDADD = $(noinst_LIBRARIES) $(CURSES_LIBS) $(SYMBOLS_LIBS) $(UNWIND_LIBS) $(ZSTD_LIBS) \
	$(SQLITE_LIBS) $(BPF_LIBS) $(LIBINTL)
heattop_LDFLAGS = $(HARDENING_LDFLAGS)
heattop_DEPENDENCIES = $(noinst_LIBRARIES)

EXTRA_DIST = README README.md bootstrap docs tools src/report/page.html
CLEANFILES =

# libbpf needs -g.
COMPILE_BPF = $(AM_V_GEN)$(CLANG) -target bpf -mcpu=v3 -std=gnu11 -O2 -g -ffreestanding $(WARNING_CFLAGS) \
	-Wno-missing-prototypes -ffile-prefix-map=$(srcdir)=. -I$(srcdir)/src $(BPF_CFLAGS) $(BPF_CPPFLAGS) \
	-c -o $@

include src/cli/files.am
include ui/files.am
include src/push/files.am
include src/report/files.am
include src/engine/files.am
include src/store/files.am
include src/query/files.am
include src/profile/files.am
include src/unwind/files.am
include src/machine/files.am
include src/runtime/files.am
include src/dso/files.am
include src/kernel/files.am
include src/debuginfo/files.am
include src/elf/files.am
include src/perfdata/files.am
include src/sampling/files.am
include src/record/files.am
include src/os/files.am
include src/api/files.am
include src/base/files.am

if ARCH_X86_64
libarch_a_SOURCES = arch/arch.h arch/x86_64.c
if DISASSEMBLER
libarch_a_SOURCES += arch/x86_64_disassemble.c arch/x86_64_effects.c
endif
else
if ARCH_AARCH64
libarch_a_SOURCES = arch/arch.h arch/aarch64.c arch/aarch64_effects.c
if DISASSEMBLER
libarch_a_SOURCES += arch/aarch64_disassemble.c
endif
else
libarch_a_SOURCES = arch/arch.h arch/generic.c
endif
endif

# The assembler includes the page.
src/report/html.$(OBJEXT): src/report/page.html
AM_CPPFLAGS += -DPAGE_PATH='"$(srcdir)/src/report/page.html"'

dist_man_MANS = docs/heattop.1

# It is installed, and not enabled.
systemdunitdir = $(prefix)/lib/systemd/system
systemdunit_DATA = heattop.service
heattop.service: src/cli/heattop.service.in Makefile
	$(AM_V_GEN)sed 's|@bindir[@]|$(bindir)|' $(srcdir)/src/cli/heattop.service.in >$@
CLEANFILES += heattop.service
EXTRA_DIST += src/cli/heattop.service.in

bashcompletiondir = $(datadir)/bash-completion/completions
zshcompletiondir = $(datadir)/zsh/site-functions
fishcompletiondir = $(datadir)/fish/vendor_completions.d
dist_bashcompletion_DATA = completions/heattop.bash
dist_zshcompletion_DATA = completions/_heattop
dist_fishcompletion_DATA = completions/heattop.fish

# The tarball is checked without the optional libraries.
AM_DISTCHECK_CONFIGURE_FLAGS = --enable-werror --without-debuginfod \
	--without-disassembler --without-zstd --without-bpf --without-curl

include tests/tests.am
include packaging/files.am
