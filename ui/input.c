#include "ui/input.h"

#include "ui/actions.h"
#include "ui/footer.h"
#include "ui/timeline.h"
#include "ui/view_list.h"

enum {
	WHEEL_LINES = 3,
	MAX_QUEUED = 4096, /* further events are dropped */
};

static bool is_control_key(int key)
{
	return key == CONTROL('c') || key == CONTROL('z') || key == CONTROL('l');
}

static void take_key(struct ui *ui, int key)
{
	if (ui->dialog.kind && !is_control_key(key)) {
		dialog_take_key(&ui->dialog, ui, key);
		return;
	}
	ui->message[0] = '\0';
	if (view_for_key(key))
		view_open(ui, view_for_key(key));
	else
		perform(ui, action_for_key(key));
}

static void take_click(struct ui *ui, int x, int y)
{
	int line = y - ui->body.top;

	if (ui->dialog.kind) {
		dialog_click(&ui->dialog, ui, line);
	} else if (timeline_has_line(ui, y)) {
		timeline_press(ui, x);
	} else if (line >= 0 && line < ui->body.height) {
		if (ui->view->display->click(ui, line, x))
			perform(ui, ACTION_ENTER);
	} else if (y == LINES - 1 && footer_view_at(ui, x)) {
		view_open(ui, footer_view_at(ui, x));
	}
}

static void take_event(struct ui *ui, const struct input_event *event)
{
	ui->needs_drawing = true;
	if (event->key)
		take_key(ui, event->key);
	else if (event->mouse.bstate & BUTTON1_PRESSED)
		take_click(ui, event->mouse.x, event->mouse.y);
	else if (event->mouse.bstate & BUTTON1_RELEASED)
		timeline_release(ui, event->mouse.x);
}

/* No prompt depends on a query that it has caused, so what is typed there shows at once. */
static bool must_wait(const struct ui *ui)
{
	return ui_is_catching_up(ui) && ui->dialog.kind != DIALOG_PROMPT;
}

void input_resume(struct ui *ui, input_queue *queue)
{
	size_t taken = 0;

	while (taken < queue->count && !ui->quitting && !must_wait(ui))
		take_event(ui, &queue->items[taken++]);
	vec_remove(queue, 0, taken);
}

/* In a dialog, q is a letter or closes it. So q overtakes other keys only if none opens one. */
static bool may_overtake(const struct ui *ui, const input_queue *queue, int key)
{
	if (is_control_key(key))
		return true;
	if (action_for_key(key) != ACTION_QUIT || ui->dialog.kind || ui->expects_dialog)
		return false;
	vec_foreach(event, queue)
		if (action_may_open_dialog(action_for_key(event->key)))
			return false;
	return true;
}

static void add_event(struct ui *ui, input_queue *queue, struct input_event event)
{
	if (may_overtake(ui, queue, event.key))
		take_event(ui, &event);
	else if (queue->count < MAX_QUEUED)
		vec_push(queue, event);
	input_resume(ui, queue);
}

/* Mouse events that come together give one key code, and ncurses hands them out newest first. */
static void read_mouse(struct ui *ui, input_queue *queue)
{
	MEVENT events[8];
	size_t count = 0;

	while (count < COUNT_OF(events) && getmouse(&events[count]) == OK)
		count++;
	while (count) {
		MEVENT mouse = events[--count];
		int key = mouse.bstate & BUTTON4_PRESSED   ? -KEY_UP
			  : mouse.bstate & BUTTON5_PRESSED ? -KEY_DOWN
							   : 0;

		for (int repeat = key ? WHEEL_LINES : 1; repeat; repeat--)
			add_event(ui, queue, (struct input_event){ key, mouse });
	}
}

void input_read(struct ui *ui, input_queue *queue)
{
	wint_t code;

	for (int kind; !ui->quitting && (kind = get_wch(&code)) != ERR;) {
		int key = kind == KEY_CODE_YES ? -(int)code : (int)code;

		if (key == -KEY_MOUSE)
			read_mouse(ui, queue);
		else if (key && key != -KEY_RESIZE)
			add_event(ui, queue, (struct input_event){ key });
	}
}
