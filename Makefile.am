ACLOCAL_AMFLAGS = -I m4
SUBDIRS = po

AM_CPPFLAGS = -include config.h -I$(srcdir)/src -I$(srcdir) -DLOCALEDIR='"$(localedir)"' \
	$(SYMBOLS_CFLAGS) $(UNWIND_CFLAGS) $(ZSTD_CFLAGS) $(TEST_CFLAGS) $(CURSES_CFLAGS)
AM_CFLAGS = -std=gnu11 -pthread $(WARNING_CFLAGS) $(HARDENING_CFLAGS) $(LTO_CFLAGS)
AM_LDFLAGS = $(HARDENING_LDFLAGS) $(WITHOUT_LTO)

# A library for each layer, the highest first: each may use only those after it.
noinst_LIBRARIES = \
	libcli.a libui.a libreport.a libengine.a libquery.a libprofile.a libunwind.a libmachine.a \
	libsymbol.a libsource.a libevent.a libarch.a libbase.a
LDADD = $(noinst_LIBRARIES) $(CURSES_LIBS) $(SYMBOLS_LIBS) $(UNWIND_LIBS) $(ZSTD_LIBS) $(LIBINTL)

bin_PROGRAMS = heattop
heattop_SOURCES = src/main.c
heattop_LDFLAGS = $(HARDENING_LDFLAGS)
heattop_DEPENDENCIES = $(noinst_LIBRARIES)

libcli_a_SOURCES = \
	src/cli/command.c src/cli/command.h src/cli/command_line.c src/cli/config.c \
	src/cli/given.h src/cli/help.c src/cli/help.h src/cli/option_table.c \
	src/cli/option_table.h src/cli/options.c src/cli/options.h src/cli/reporting.c \
	src/cli/reporting.h src/cli/session.c src/cli/session.h src/cli/settle.c src/cli/survey.c \
	src/cli/survey.h src/cli/values.c src/cli/values.h

libui_a_SOURCES = \
	ui/actions.c ui/actions.h ui/chrome.c ui/chrome.h ui/dialog.c ui/dialog.h ui/flame_view.c \
	ui/inform.c ui/keys.c ui/keys.h ui/list_draw.c ui/list_view.c ui/listing_draw.c \
	ui/listing_view.c ui/navigate.c ui/pen.c ui/pen.h ui/period.c ui/period.h ui/shorten.c \
	ui/shorten.h ui/sorting.c ui/state.h ui/terminal.c ui/terminal.h ui/theme.c ui/theme.h \
	ui/timeline.c ui/trail.c ui/trail.h ui/travel.c ui/ui.c ui/ui.h ui/view.c ui/view.h

libreport_a_SOURCES = \
	src/report/figures.c src/report/figures.h src/report/folded.c src/report/html.c \
	src/report/json.c src/report/labels.c src/report/labels.h src/report/output.c \
	src/report/output.h src/report/pprof.c src/report/report.c src/report/report.h \
	src/report/task_names.c src/report/task_names.h src/report/text.c

libengine_a_SOURCES = \
	src/engine/engine.c src/engine/engine.h src/engine/engine_state.h src/engine/intake.c \
	src/engine/live_feed.c src/engine/model.c src/engine/model.h src/engine/recording.c \
	src/engine/recording.h src/engine/replay_feed.c src/engine/stack_sizer.c \
	src/engine/stack_sizer.h src/engine/waits.c src/engine/waits.h

libquery_a_SOURCES = \
	src/query/advice.c src/query/advice.h src/query/digest.c src/query/digest.h \
	src/query/disassembly.c src/query/disassembly.h src/query/draw.c src/query/draw.h \
	src/query/gather.c src/query/gather.h src/query/hits.c src/query/hits.h \
	src/query/listing.c src/query/listing.h src/query/namer.c src/query/namer.h \
	src/query/querier.c src/query/querier.h src/query/query.h src/query/result.c \
	src/query/result.h src/query/rows.c src/query/rows.h src/query/sieve.c src/query/sieve.h \
	src/query/sort_keys.c src/query/sort_keys.h src/query/tally.c src/query/tally.h \
	src/query/timeline.c src/query/timeline.h src/query/traces.c src/query/traces.h

libprofile_a_SOURCES = \
	src/profile/budget.c src/profile/budget.h src/profile/cells.c src/profile/cells.h \
	src/profile/hopper.c src/profile/hopper.h src/profile/profile.c src/profile/profile.h

libunwind_a_SOURCES = \
	src/unwind/frame.h src/unwind/general.c src/unwind/general.h src/unwind/guess.c \
	src/unwind/guess.h src/unwind/rule.c src/unwind/rule.h src/unwind/sites.c \
	src/unwind/sites.h src/unwind/stack_end.h src/unwind/unwind.c src/unwind/unwind.h \
	src/unwind/walk.c src/unwind/walk.h

libmachine_a_SOURCES = \
	src/machine/data.c src/machine/data.h src/machine/kernel.c src/machine/kernel.h \
	src/machine/machine.c src/machine/machine.h src/machine/map_set.c src/machine/map_set.h \
	src/machine/resolve.c src/machine/resolve.h

libsymbol_a_SOURCES = \
	src/symbol/cfi.c src/symbol/cfi.h src/symbol/debug_file.c src/symbol/debug_file.h \
	src/symbol/debuginfod.c src/symbol/debuginfod.h src/symbol/demangle.c \
	src/symbol/demangle.h src/symbol/dso.c src/symbol/dso.h src/symbol/dso_advice.c \
	src/symbol/dso_advice.h src/symbol/dso_file.c src/symbol/dso_file.h src/symbol/dso_jit.c \
	src/symbol/dso_jit.h src/symbol/dso_kernel.c src/symbol/dso_kernel.h src/symbol/dso_load.c \
	src/symbol/dso_load.h src/symbol/dso_names.c src/symbol/dso_names.h \
	src/symbol/dso_retire.c src/symbol/dso_retire.h src/symbol/dso_source.c \
	src/symbol/dso_source.h src/symbol/dwarf_info.c src/symbol/dwarf_info.h \
	src/symbol/elf_file.c src/symbol/elf_file.h src/symbol/elf_symbols.c \
	src/symbol/elf_symbols.h src/symbol/frame_section.c src/symbol/frame_section.h \
	src/symbol/go_table.c src/symbol/go_table.h src/symbol/jit.c src/symbol/jit.h \
	src/symbol/jit_code.c src/symbol/jit_code.h src/symbol/jit_formats.c \
	src/symbol/jit_formats.h src/symbol/jvm_attach.c src/symbol/jvm_attach.h \
	src/symbol/kallsyms.c src/symbol/kallsyms.h src/symbol/kcore.c src/symbol/kcore.h \
	src/symbol/mapped_file.c src/symbol/mapped_file.h src/symbol/namespaces.c \
	src/symbol/namespaces.h src/symbol/plt.c src/symbol/plt.h src/symbol/recorded_file.c \
	src/symbol/recorded_file.h src/symbol/source_text.c src/symbol/source_text.h \
	src/symbol/symbol_list.c src/symbol/symbol_list.h src/symbol/symbol_options.h \
	src/symbol/symtab.c src/symbol/symtab.h src/symbol/vmlinux.c src/symbol/vmlinux.h

libsource_a_SOURCES = \
	src/source/access.c src/source/access.h src/source/bpf.c src/source/bpf.h \
	src/source/catalogue.c src/source/catalogue.h src/source/cgroups.c src/source/cgroups.h \
	src/source/channel.c src/source/channel.h src/source/cores.c src/source/cores.h \
	src/source/dither.c src/source/dither.h src/source/event_set.c src/source/event_set.h \
	src/source/event_spec.c src/source/event_spec.h src/source/guest_files.c \
	src/source/guest_files.h src/source/kernel_maps.c src/source/kernel_maps.h \
	src/source/live.c src/source/live.h src/source/live_adapt.c src/source/live_pump.c \
	src/source/live_state.h src/source/origin.h src/source/perf_data.h src/source/plan.c \
	src/source/plan.h src/source/pmu.c src/source/pmu.h src/source/reader.c \
	src/source/reader.h src/source/record_stream.c src/source/record_stream.h \
	src/source/recorder.c src/source/recorder.h src/source/recording_file.c \
	src/source/recording_file.h src/source/replay.c src/source/replay.h src/source/ring.c \
	src/source/ring.h src/source/ring_set.c src/source/ring_set.h src/source/scanner.c \
	src/source/scanner.h src/source/settings.h src/source/sleepers.c src/source/sleepers.h \
	src/source/synthesize.c src/source/synthesize.h src/source/targets.c src/source/targets.h \
	src/source/tracepoint.c src/source/tracepoint.h

libevent_a_SOURCES = \
	src/event/decode.c src/event/decode.h src/event/encode.c src/event/encode.h \
	src/event/order.c src/event/order.h src/event/record.c src/event/record.h src/event/run.c \
	src/event/run.h

if ARCH_X86_64
libarch_a_SOURCES = arch/arch.h arch/x86_64.c
if DISASSEMBLER
libarch_a_SOURCES += arch/x86_64_disassemble.c
endif
else
if ARCH_AARCH64
libarch_a_SOURCES = arch/arch.h arch/aarch64.c
if DISASSEMBLER
libarch_a_SOURCES += arch/aarch64_disassemble.c
endif
else
libarch_a_SOURCES = arch/arch.h arch/generic.c
endif
endif

libbase_a_SOURCES = \
	src/base/arena.c src/base/arena.h src/base/buffer.c src/base/buffer.h src/base/build_id.c \
	src/base/build_id.h src/base/clock.h src/base/cursor.h src/base/error.c src/base/error.h \
	src/base/file.c src/base/file.h src/base/hash.c src/base/hash.h src/base/host.c \
	src/base/host.h src/base/i18n.h src/base/interner.c src/base/interner.h \
	src/base/kallsyms_line.c src/base/kallsyms_line.h src/base/mem.c src/base/mem.h \
	src/base/nearest.c src/base/nearest.h src/base/notices.c src/base/notices.h \
	src/base/number.h src/base/parse.c src/base/parse.h src/base/procfs.c src/base/procfs.h \
	src/base/queue.c src/base/queue.h src/base/ranges.h src/base/safe_open.c \
	src/base/safe_open.h src/base/signals.c src/base/signals.h src/base/strpool.c \
	src/base/strpool.h src/base/text.c src/base/text.h src/base/u64map.c src/base/u64map.h \
	src/base/user.c src/base/user.h src/base/vec.h src/base/worker.c src/base/worker.h

# The assembler includes the page.
src/report/html.$(OBJEXT): src/report/page.html
AM_CPPFLAGS += -DPAGE_PATH='"$(srcdir)/src/report/page.html"'

dist_man_MANS = docs/heattop.1

bashcompletiondir = $(datadir)/bash-completion/completions
zshcompletiondir = $(datadir)/zsh/site-functions
fishcompletiondir = $(datadir)/fish/vendor_completions.d
dist_bashcompletion_DATA = completions/heattop.bash
dist_zshcompletion_DATA = completions/_heattop
dist_fishcompletion_DATA = completions/heattop.fish

EXTRA_DIST = README README.md bootstrap docs tools src/report/page.html

# The tarball is checked without the optional libraries.
AM_DISTCHECK_CONFIGURE_FLAGS = --enable-werror --without-debuginfod \
	--without-disassembler --without-zstd

include tests/tests.am
