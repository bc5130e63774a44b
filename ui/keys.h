/* Maps keys to actions, by one table from which the help is made too. */
#pragma once

#include "base/vec.h"

enum action {
	ACTION_NONE,
	ACTION_UP,
	ACTION_DOWN,
	ACTION_PAGE_UP,
	ACTION_PAGE_DOWN,
	ACTION_FIRST,
	ACTION_LAST,
	ACTION_LEFT,
	ACTION_RIGHT,
	ACTION_ENTER,
	ACTION_BACK,
	ACTION_OPEN_VIEW, /* each view has its own key for this */
	ACTION_PREVIOUS_HOT,
	ACTION_NEXT_MATCH,
	ACTION_INVERT,
	ACTION_SORT,
	ACTION_HIERARCHY,
	ACTION_ORDER,
	ACTION_LONGEST,
	ACTION_NEXT_EVENT,
	ACTION_ZOOM_THREAD,
	ACTION_ZOOM_PROCESS,
	ACTION_ZOOM_MACHINE,
	ACTION_ZOOM_CGROUP,
	ACTION_ZOOM_DSO,
	ACTION_ZOOM_KERNEL,
	ACTION_FILTER,
	ACTION_TOGGLE_FOLD,
	ACTION_UNFOLD_BELOW,
	ACTION_UNFOLD_ALL,
	ACTION_FOLD_ALL,
	ACTION_FREEZE,
	ACTION_EARLIER,
	ACTION_LATER,
	ACTION_NARROWER,
	ACTION_WIDER,
	ACTION_FAR_EARLIER,
	ACTION_FAR_LATER,
	ACTION_TIMELINE_OUT,
	ACTION_TIMELINE_IN,
	ACTION_WHOLE_TIMELINE,
	ACTION_LIVE,
	ACTION_GO_TO_TIME,
	ACTION_SPIKE,
	ACTION_BASELINE,
	ACTION_FIX_BASELINE,
	ACTION_WAITS,
	ACTION_AFRESH,
	ACTION_HIDE_KERNEL,
	ACTION_HIDE_USER,
	ACTION_RELATIVE,
	ACTION_IDLE,
	ACTION_FRAMES,
	ACTION_DETAILS,
	ACTION_NOTICES,
	ACTION_SAVE,
	ACTION_ATTACH,
	ACTION_DESCENDANTS,
	ACTION_COMMAND,
	ACTION_HELP,
	ACTION_REDRAW,
	ACTION_SUSPEND,
	ACTION_INTERRUPT,
	ACTION_QUIT,
	ACTION_COUNT
};

#define CONTROL(letter) ((letter)&0x1f)
#define ESCAPE 0x1b

/* A key is a character, or the negative of one of ncurses' KEY_ codes. */
enum action action_for_key(int key);

/* Appends the help. `describe_views` is called for the lines about the views' own keys. */
void keys_describe(string_vec *lines, void (*describe_views)(string_vec *lines));

/* Returns one line of the help, translating its text. Free it. */
char *key_help_line(const char *keys, const char *help);
