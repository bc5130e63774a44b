#include "cli/option_table.h"

#include "base/i18n.h"
#include "base/number.h"
#include "cli/options.h"

#include <limits.h>

const struct option_entry option_table[] = {
	{ .help = N_("What to sample") },
	{ 'a', "all-cpus", NULL, N_("every CPU (the default, with the privilege)") },
	{ 'p', "pid", "LIST", N_("processes, by id or name, and what they start") },
	{ OPTION_NO_INHERIT, "no-inherit", NULL, N_("leave out later threads and children") },
	{ 't', "tid", "LIST", N_("threads") },
	{ 'u', "uid", "USER", N_("a user's processes, later ones too") },
	{ 'C', "cpu", "LIST", N_("only these CPUs, as in 0,2-3") },
	{ 'G', "cgroup", "PATH", N_("a cgroup, container or systemd unit") },
	{ .help = N_("How to sample") },
	{ 'e', "event", "LIST", N_("events (default: cycles, else cpu-clock)") },
	{ OPTION_LIST_EVENTS, "list-events", NULL, N_("list the events that open here") },
	{ 'F', "freq", "HZ|max", N_("samples a second (default: 997)") },
	{ 'c', "count", "N", N_("a sample for every N events") },
	{ 'm', "mmap-pages", "PAGES", N_("the size of each CPU's buffer") },
	{ 'r', "realtime", "PRIORITY", N_("run heattop under SCHED_FIFO") },
	{ OPTION_OFF_CPU, "off-cpu", NULL, N_("where threads are blocked, weighted by time") },
	{ OPTION_DATA, "data", NULL, N_("the data that is touched (by default, in page faults)") },
	{ .help = N_("Stacks") },
	{ 'g', NULL, NULL, N_("take stacks, and order by total time") },
	{ OPTION_CALL_GRAPH, "call-graph", "HOW", N_("auto, dwarf[,BYTES], fp or none") },
	{ OPTION_CHILDREN, "children", NULL, N_("order by the Total column") },
	{ OPTION_NO_CHILDREN, "no-children", NULL, N_("leave out the Total column") },
	{ OPTION_MAX_STACK, "max-stack", "N", N_("the deepest stack (default: 1024)") },
	{ OPTION_INLINE, "inline", NULL, N_("show inlined functions as frames (the default)") },
	{ OPTION_NO_INLINE, "no-inline", NULL, N_("leave them out") },
	{ OPTION_IGNORE_CALLEES, "ignore-callees", "REGEX",
	  N_("count what these functions call as their own") },
	{ .help = N_("What to show") },
	{ 's', "sort", "KEYS", N_("of comm, tid, tgid, dso, symbol, srcline, cpu, cgroup, ...") },
	{ 'H', "hierarchy", NULL, N_("nest the sort keys") },
	{ OPTION_COMMS, "comms", "LIST", N_("only threads of these names") },
	{ OPTION_DSOS, "dsos", "LIST", N_("only these shared objects") },
	{ OPTION_SYMBOLS, "symbols", "LIST", N_("only these functions") },
	{ 'K', "hide-kernel-symbols", NULL, N_("hide the kernel") },
	{ 'K', "hide_kernel_symbols", NULL, NULL },
	{ 'U', "hide-user-symbols", NULL, N_("hide user space") },
	{ 'U', "hide_user_symbols", NULL, NULL },
	{ OPTION_IDLE, "idle", NULL, N_("show idle time as rows") },
	{ OPTION_PERCENT_LIMIT, "percent-limit", "P", N_("hide rows below this share") },
	{ OPTION_PERCENTAGE, "percentage", "HOW",
	  N_("shares under a filter: absolute or relative") },
	{ 'f', "count-filter", "N", N_("hide rows of fewer than N samples") },
	{ 'E', "entries", "N", N_("at most N rows") },
	{ 'n', "show-nr-samples", NULL, N_("a column of sample counts") },
	{ OPTION_TOTAL_PERIOD, "show-total-period", NULL, N_("a column of summed periods") },
	{ OPTION_FIELDS, "fields", "LIST",
	  N_("columns: overhead, total, cores, sample, period, sort keys") },
	{ 'w', "column-widths", "LIST", N_("fixed widths, in the order of the columns") },
	{ OPTION_FIRST_EVENT, "group-sort-idx", "N", N_("begin with this event, counted from 0") },
	{ 'v', "verbose", NULL, N_("in text, a column of file offsets") },
	{ .help = N_("Time") },
	{ 'd', "delay", "S", N_("seconds between refreshes (default: 1)") },
	{ OPTION_WINDOW, "window", "S", N_("show the last S seconds (default: 10)") },
	{ 'z', "zero", NULL, N_("show only the last refresh") },
	{ OPTION_HISTORY, "history", "SIZE", N_("memory for the past (default: 64M)") },
	{ OPTION_DURATION, "duration", "S", N_("stop after S, as in 2, 0.5, 90s or 5m") },
	{ .help = N_("Reports") },
	{ OPTION_STDIO, "stdio", NULL, N_("text in place of the screen") },
	{ OPTION_FORMAT, "format", "NAME", N_("a report as text, json, folded, pprof or html") },
	{ 'o', "output", "FILE", N_("write the report to a file") },
	{ OPTION_EVERY, "every", "S", N_("a report for each interval; -o is a strftime pattern") },
	{ OPTION_FROM, "from", "S", N_("report from this second of the run") },
	{ OPTION_TO, "to", "S", N_("report up to this second") },
	{ OPTION_BASELINE_FROM, "baseline-from", "S",
	  N_("compare with the part from this second") },
	{ OPTION_BASELINE_TO, "baseline-to", "S", N_("compare with the part up to this second") },
	{ .help = N_("Recordings") },
	{ OPTION_RECORD, "record", "FILE", N_("also write the samples as perf.data") },
	{ 'i', "input", "FILE", N_("replay a perf.data file; - is stdin") },
	{ OPTION_BASELINE, "baseline", "FILE", N_("compare with an earlier recording") },

	{ .help = N_("Names") },
	{ OPTION_DEBUG_DIR, "debug-dir", "DIR", N_("look for debug files here too") },
	{ OPTION_SYMFS, "symfs", "DIR", N_("look for files below this root too") },
	{ OPTION_KALLSYMS, "kallsyms", "FILE",
	  N_("the kernel's names, in place of /proc/kallsyms") },
	{ 'k', "vmlinux", "FILE", N_("the kernel's ELF file, for its names, code and lines") },
	{ OPTION_IGNORE_VMLINUX, "ignore-vmlinux", NULL, N_("do not look for that file") },
	{ OPTION_JVM_ATTACH, "jvm-attach", NULL, N_("ask JVMs for their method names") },
	{ .help = N_("Annotation") },
	{ OPTION_ANNOTATE, "annotate", "SYMBOL",
	  N_("that function's instructions and source lines") },
	{ OPTION_ANNOTATE, "sym-annotate", "SYMBOL", NULL },
	{ OPTION_NO_SOURCE, "no-source", NULL, N_("only the instructions") },
	{ OPTION_ASM_RAW, "asm-raw", NULL, N_("their bytes too") },
	{ 'M', "disassembler-style", "STYLE", N_("att (the default) or intel") },
	{ OPTION_PREFIX, "prefix", "DIR", N_("look for source files below this directory") },
	{ OPTION_PREFIX_STRIP, "prefix-strip", "N",
	  N_("without the first N directories of their paths") },

	{ .help = N_("KVM guests") },
	{ OPTION_GUEST, "guest", NULL, N_("sample inside guests too") },
	{ OPTION_GUESTMOUNT, "guestmount", "DIR",
	  N_("has each guest's root, named by its VMM's pid") },
	{ OPTION_GUESTKALLSYMS, "guestkallsyms", "FILE",
	  N_("a copy of the guest's /proc/kallsyms") },
	{ OPTION_GUESTMODULES, "guestmodules", "FILE", N_("a copy of the guest's /proc/modules") },

	{ .help = N_("Help") },
	{ OPTION_CHECK, "check", NULL, N_("what you can sample here, and how to get more") },
	{ OPTION_NO_CONFIG, "no-config", NULL, N_("ignore ~/.config/heattop/config") },
	{ 'h', "help", NULL, N_("this text") },
	{ 'V', "version", NULL, N_("the version, and the features that are built in") },
};

const size_t option_count = COUNT_OF(option_table);

#define NO_BRANCHES N_("heattop samples no branches; -g gives callers on any CPU")
#define NO_SWITCH N_("choose the time with --from and --to, or on the timeline")

const struct perf_option perf_options[] = {
	{ 'b', "branch-any", false, NO_BRANCHES },
	{ 'j', "branch-filter", true, NO_BRANCHES },
	{ 0, "stitch-lbr", false, NO_BRANCHES },
	{ 'D', "dump-symtab", false,
	  N_("i on the screen says where names come from, and nm lists them") },
	{ 0, "switch-on", true, NO_SWITCH },
	{ 0, "switch-off", true, NO_SWITCH },
	{ 0, "show-on-off-events", false, NO_SWITCH },
	{ 0, "all-cgroups" },
	{ 0, "demangle-kernel" },
	{ 0, "force" },
	{ 0, "group" },
	{ 0, "namespaces" },
	{ 0, "no-bpf-event" },
	{ 0, "num-thread-synthesize", true },
	{ 0, "objdump", true },
	{ 0, "overwrite" },
	{ 0, "proc-map-timeout", true },
	{ 0, "raw-trace" },
	{ 0, "source" },
	{ 0, "tui" },
};

const size_t perf_option_count = COUNT_OF(perf_options);

const struct option_entry *option_with_id(int id)
{
	for (size_t i = 0; id && i < option_count; i++)
		if (option_table[i].id == id)
			return &option_table[i];
	return NULL;
}

enum {
	HELP_COLUMN = 28
};

void options_write_help(struct buffer *out)
{
	buffer_add(out,
		   _("Usage: heattop [OPTIONS] [-- COMMAND [ARG...]]\n"
		     "Shows which functions are hot, live. On the screen, ? lists the keys.\n"));
	for (const struct option_entry *entry = option_table; entry < option_table + option_count;
	     entry++) {
		size_t start = out->length;

		if (!entry->id)
			buffer_printf(out, "\n%s\n", _(entry->help));
		if (!entry->id || !entry->help)
			continue;
		if (entry->id <= UCHAR_MAX)
			buffer_printf(out, "  -%c%s", entry->id, entry->name ? ", " : "");
		if (entry->name)
			buffer_printf(out, "%s--%s", entry->id <= UCHAR_MAX ? "" : "      ",
				      entry->name);
		if (entry->value)
			buffer_printf(out, " %s", entry->value);
		buffer_printf(out, "%*s%s\n", MAX(1, HELP_COLUMN - (int)(out->length - start)), "",
			      _(entry->help));
	}
}
