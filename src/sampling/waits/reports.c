#include "sampling/waits/reports.h"

#include "base/buffer.h"
#include "base/number.h"

#include <arpa/inet.h>
#include <inttypes.h>

bool report_read(struct traced_wait *wait, const void *bytes, size_t size)
{
	*wait = (struct traced_wait){ 0 };
	memcpy(wait, bytes, MIN(size, sizeof *wait));
	return size >= offsetof(struct traced_wait, resource.text);
}

static size_t text_size(const struct traced_resource *resource)
{
	return MIN(resource->text_size, sizeof resource->text);
}

static void spell_path(struct buffer *out, const struct traced_resource *resource)
{
	const char *text = resource->text;

	buffer_add(out, resource->kind == AWAITED_CUT_PATH ? "..."
			: text_size(resource)              ? ""
							   : "/");
	for (size_t end = text_size(resource), start; end; end = start) {
		const char *before = memrchr(text, '\0', end - 1);

		start = before ? (size_t)(before - text) + 1 : 0;
		buffer_printf(out, "/%.*s", (int)(end - 1 - start), text + start);
	}
}

/* An IPv6 socket can have a peer that speaks IPv4. */
static void spell_end(struct buffer *out, const struct traced_end *end, bool is_ipv6)
{
	struct in6_addr address;
	char text[INET6_ADDRSTRLEN];

	memcpy(&address, end->address, sizeof address);
	if (is_ipv6 && !IN6_IS_ADDR_V4MAPPED(&address))
		buffer_printf(out, "[%s]", inet_ntop(AF_INET6, &address, text, sizeof text));
	else
		buffer_add(out, inet_ntop(AF_INET, end->address + (is_ipv6 ? 12 : 0), text,
					  sizeof text));
	buffer_printf(out, ":%u", end->port);
}

static void spell_ends(struct buffer *out, const struct traced_resource *resource)
{
	spell_end(out, &resource->local, resource->kind == AWAITED_IPV6);
	if (!resource->remote.port)
		return;
	buffer_add(out, "->");
	spell_end(out, &resource->remote, resource->kind == AWAITED_IPV6);
}

/* An abstract address begins with a zero, which is usually written as @. */
static void spell_unix_socket(struct buffer *out, const struct traced_resource *resource)
{
	int size = (int)text_size(resource), is_abstract = !*resource->text;

	if (size)
		buffer_printf(out, "unix:%s%.*s", is_abstract ? "@" : "", size - is_abstract,
			      resource->text + is_abstract);
	else
		buffer_printf(out, "unix:[%" PRIu64 "]", resource->number);
}

static void spell_resource(struct buffer *out, const struct traced_resource *resource)
{
	switch (resource->kind) {
	case AWAITED_ADDRESS:
		buffer_printf(out, "%#" PRIx64, resource->number);
		break;
	case AWAITED_CHILD:
		buffer_printf(out, "pid %" PRIu64, resource->number);
		break;
	case AWAITED_PIPE:
		buffer_printf(out, "pipe:[%" PRIu64 "]", resource->number);
		break;
	case AWAITED_TEXT:
		buffer_printf(out, "%.*s", (int)text_size(resource), resource->text);
		break;
	case AWAITED_PATH_PARTS:
	case AWAITED_CUT_PATH:
		spell_path(out, resource);
		break;
	case AWAITED_IPV4:
	case AWAITED_IPV6:
		spell_ends(out, resource);
		break;
	case AWAITED_UNIX:
		spell_unix_socket(out, resource);
		break;
	default:
		break;
	}
}

static void pass_sleep(const struct traced_wait *wait, struct record record,
		       struct record_sink sink)
{
	const struct traced_resource *resource = &wait->resource;
	auto_buffer struct buffer text = { 0 };
	auto_free char *waker = xstrndup(wait->waker.name, sizeof wait->waker.name);

	spell_resource(&text, resource);
	record.wait = (struct wait_record){
		.id = wait->left_at,
		.span = { wait->left_at, wait->woken_at ? wait->woken_at : FOREVER },
		.weight = wait->sleep_weight,
		.lock = resource->kind == AWAITED_ADDRESS ? resource->number : 0,
		.resource = buffer_text(&text),
		.waker_name = waker,
		.waker_pid = wait->waker.pid,
		.waker_tid = wait->waker.tid,
		.reason = resource->reason,
		.waker = (uint8_t)wait->waker.kind,
		.is_for_work = resource->is_for_work,
		.before_watching = wait->before_watching,
	};
	sink_take(sink, &record);
}

void report_to_records(const struct traced_wait *wait, struct record origin,
		       struct record_sink sink)
{
	origin.type = RECORD_WAIT;
	if (wait->sleep_weight || !wait->woken_at)
		pass_sleep(wait, origin, sink);
	origin.wait = (struct wait_record){
		.id = wait->left_at,
		.span = { wait->woken_at, wait->back_at ? wait->back_at : FOREVER },
		.weight = wait->queue_weight,
		.resource = "",
		.waker_name = "",
		.reason = wait->was_throttled ? REASON_THROTTLED : REASON_RUNQUEUE,
		.follows_sleep = !wait->was_preempted,
	};
	if (wait->woken_at && (wait->queue_weight || !wait->back_at))
		sink_take(sink, &origin);
}
