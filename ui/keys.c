#include "ui/keys.h"

#include "base/i18n.h"
#include "base/text.h"

#include <curses.h>

/* An entry without a name is left out of the help. One without an action is a heading there. */
static const struct binding {
	enum action action;
	int keys[3];
	const char *name, *help;
} bindings[] = {
	{ .help = N_("Moving") },
	{ ACTION_UP, { -KEY_UP }, N_("arrows, mouse"), N_("move; so do PgUp, PgDn, Home and End") },
	{ ACTION_DOWN, { -KEY_DOWN } },
	{ ACTION_PAGE_UP, { -KEY_PPAGE } },
	{ ACTION_PAGE_DOWN, { -KEY_NPAGE } },
	{ ACTION_FIRST, { -KEY_HOME, -KEY_FIND } },
	{ ACTION_LAST, { -KEY_END, -KEY_SELECT } },
	{ ACTION_ENTER,
	  { '\r', '\n', -KEY_ENTER },
	  N_("Enter, right"),
	  N_("one level down: process, thread, DSO, function, callers") },
	{ ACTION_RIGHT, { -KEY_RIGHT } },
	{ ACTION_BACK,
	  { ESCAPE, -KEY_BACKSPACE },
	  N_("Esc, left"),
	  N_("back: leave the latest view, zoom or filter") },
	{ ACTION_LEFT, { -KEY_LEFT } },
	{ .help = N_("Views") },
	{ ACTION_OPEN_VIEW },
	{ ACTION_INVERT, { 'r' }, "r", N_("turn the tree or flame graph top-down or bottom-up") },
	{ ACTION_SORT, { 's' }, "s", N_("choose the sort keys") },
	{ ACTION_HIERARCHY, { 'H' }, "H", N_("nest the sort keys, or not") },
	{ ACTION_ORDER, { 'o' }, "o", N_("order by Self or by Total") },
	{ ACTION_LONGEST, { 'L' }, "L", N_("order by the longest wait or unbroken run, or not") },
	{ ACTION_NEXT_EVENT, { '\t' }, "Tab", N_("the next event") },
	{ ACTION_WAITS, { 'w' }, "w", N_("switch between running and waiting") },
	{ ACTION_IDLE, { 'I' }, "I", N_("show or hide the waits that are only for work") },
	{ ACTION_FRAMES, { 'x' }, "x", N_("a runtime's own frames: mixed, all or native") },
	{ ACTION_TOGGLE_FOLD, { '+' }, "+", N_("fold or unfold the row") },
	{ ACTION_UNFOLD_BELOW, { 'e' }, "e", N_("unfold it and all below it, or fold it") },
	{ ACTION_UNFOLD_ALL, { 'E' }, "E", N_("unfold everything") },
	{ ACTION_FOLD_ALL, { 'C' }, "C", N_("fold everything") },
	{ .help = N_("In an annotation") },
	{ ACTION_SORT, .name = "s",
	  .help = N_("source and instructions, source only, instructions only") },
	{ ACTION_ENTER, .name = N_("Enter, right"), .help = N_("follow a jump or a call") },
	{ ACTION_HIERARCHY, .name = "H", .help = N_("the hottest line") },
	{ ACTION_PREVIOUS_HOT,
	  { -KEY_BTAB },
	  N_("Tab, Shift-Tab"),
	  N_("the next cooler line, the next hotter") },
	{ ACTION_NEXT_MATCH, { 'n' }, "/, n", N_("search, and search on") },
	{ .help = N_("In the threads over time") },
	{ ACTION_LEFT, .name = N_("left, right"), .help = N_("move along the lane") },
	{ ACTION_NARROWER, .name = "{ }", .help = N_("zoom in on the cursor, or out") },
	{ ACTION_ENTER, .name = "Enter", .help = N_("the stacks of the stretch at the cursor") },
	{ .help = N_("Zooms and filters, which hold in every view") },
	{ ACTION_ZOOM_THREAD, { 't' }, "t", N_("zoom to the row's thread") },
	{ ACTION_ZOOM_PROCESS, { 'p' }, "p", N_("zoom to its process") },
	{ ACTION_ZOOM_CGROUP,
	  { 'g' },
	  "g",
	  N_("zoom to its cgroup: its container or systemd unit") },
	{ ACTION_ZOOM_MACHINE, { 'm' }, "m", N_("zoom to its machine: the host or a KVM guest") },
	{ ACTION_ZOOM_DSO, { 'd' }, "d", N_("zoom to its DSO") },
	{ ACTION_ZOOM_KERNEL, { 'k' }, "k", N_("zoom to the kernel") },
	{ ACTION_FILTER, { '/' }, "/", N_("filter by text; in the flame graph, highlight") },
	{ ACTION_HIDE_KERNEL, { 'K' }, "K", N_("hide the kernel") },
	{ ACTION_HIDE_USER, { 'U' }, "U", N_("hide user space") },
	{ ACTION_RELATIVE, { 'F' }, "F", N_("shares of everything, or of what is shown") },
	{ .help = N_("Time") },
	{ ACTION_FREEZE, { 'f', ' ' }, N_("f, Space"), N_("freeze, while sampling goes on") },
	{ ACTION_EARLIER, { '[' }, "[ ]", N_("earlier, later; or click or drag on the timeline") },
	{ ACTION_LATER, { ']' } },
	{ ACTION_NARROWER, { '{' }, "{ }", N_("a narrower, a wider window") },
	{ ACTION_WIDER, { '}' } },
	{ ACTION_FAR_EARLIER,
	  { '<' },
	  "< >",
	  N_("much earlier, later: by a step of the timeline's scale") },
	{ ACTION_FAR_LATER, { '>' } },
	{ ACTION_TIMELINE_OUT, { '-' }, "- =", N_("zoom the timeline out, or in on the window") },
	{ ACTION_TIMELINE_IN, { '=' } },
	{ ACTION_WHOLE_TIMELINE,
	  { '0' },
	  "0",
	  N_("a timeline of all the time that there is, or back") },
	{ ACTION_SPIKE,
	  { 'S' },
	  "S",
	  N_("go to the largest spike or stall, and then to the next") },
	{ ACTION_GO_TO_TIME,
	  { '@' },
	  "@",
	  N_("go to a time: 03:12, 10m ago, or tue 14:00 to 15:00") },
	{ ACTION_LIVE, { 'l' }, "l", N_("back to live") },
	{ ACTION_BASELINE, { 'b' }, "b", N_("compare with this window from now on, or stop") },
	{ ACTION_BASELINE, .name = N_("b in a store"),
	  .help = N_("compare with the same time a day earlier, or stop") },
	{ ACTION_FIX_BASELINE, { 'B' }, "B", N_("compare with this window, in a store too") },
	{ ACTION_AFRESH, { 'z' }, "z", N_("start the window afresh") },
	{ .help = N_("More") },
	{ ACTION_DETAILS, { 'i' }, "i", N_("the row's details") },
	{ ACTION_NOTICES, { '!' }, "!", N_("notices: what limits the profile, and what mends it") },
	{ ACTION_SAVE, { 'P' }, "P", N_("save this view, or the window as a snapshot (.heat)") },
	{ ACTION_DESCENDANTS,
	  { 'T' },
	  "T",
	  N_("with -p, sample the descendants that were there first too") },
	{ ACTION_ATTACH, { 'J' }, "J", N_("ask .NET processes and JVMs to write perf maps") },
	{ ACTION_COMMAND, { 'R' }, "R", N_("give the command the terminal, or continue it") },
	{ ACTION_HELP, { '?', 'h', -KEY_F(1) }, "?, h, F1", N_("this help") },
	{ ACTION_QUIT, { 'q' }, "q, Ctrl-C", N_("quit") },
	{ ACTION_INTERRUPT, { CONTROL('c') } },
	{ ACTION_REDRAW, { CONTROL('l') } },
	{ ACTION_SUSPEND, { CONTROL('z') } },
};

enum action action_for_key(int key)
{
	for (size_t i = 0; key && i < COUNT_OF(bindings); i++)
		for (size_t k = 0; k < COUNT_OF(bindings[i].keys); k++)
			if (bindings[i].keys[k] == key)
				return bindings[i].action;
	return ACTION_NONE;
}

char *key_help_line(const char *keys, const char *help)
{
	struct buffer line = { 0 };

	buffer_add(&line, "  ");
	text_pad(&line, keys, 15, false);
	buffer_printf(&line, " %s", _(help));
	return buffer_take(&line);
}

void keys_describe(string_vec *lines, void (*describe_views)(string_vec *lines))
{
	for (const struct binding *binding = bindings; binding < bindings + COUNT_OF(bindings);
	     binding++) {
		if (!binding->action && lines->count)
			vec_push(lines, xstrdup(""));
		if (!binding->action)
			vec_push(lines, xstrdup(_(binding->help)));
		else if (binding->action == ACTION_OPEN_VIEW)
			describe_views(lines);
		else if (binding->name)
			vec_push(lines, key_help_line(_(binding->name), binding->help));
	}
}
