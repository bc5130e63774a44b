/*
 * Tells a thread that wakes another from an interrupt or a timer that merely runs on its CPU. The
 * kernel's own count of these cannot be read on every kernel, so hooks follow their starts and
 * ends.
 */
#pragma once

#include "sampling/waits/kernel_types.bpf.h"
#include "sampling/waits/protocol.h"

enum {
	RECEIVING_SOFTIRQ = 3
};

struct interrupts {
	bool in_precise_timer, in_handler, in_timer, in_softirq;
	/* A packet to this machine is delivered by a softirq, which then works for its sender. */
	bool has_sent_packet, is_delivering;
};

struct {
	__uint(type, BPF_MAP_TYPE_PERCPU_ARRAY);
	__uint(max_entries, 1);
	__type(key, uint32_t);
	__type(value, struct interrupts);
} interrupts SEC(".maps");

INLINE struct interrupts *own_interrupts(void)
{
	return bpf_map_lookup_elem(&interrupts, &(uint32_t){ 0 });
}

INLINE enum waker_kind waker_kind(const struct interrupts *now)
{
	if (now->in_precise_timer)
		return WAKER_TIMER;
	if (now->in_handler)
		return WAKER_INTERRUPT;
	if (now->in_timer)
		return WAKER_TIMER;
	return now->in_softirq && !now->is_delivering ? WAKER_INTERRUPT : WAKER_THREAD;
}

#define HOOK(tracepoint, statement)                        \
	SEC("raw_tp/" #tracepoint)                         \
	int tracepoint(const uint64_t *arguments)          \
	{                                                  \
		struct interrupts *now = own_interrupts(); \
		if (now)                                   \
			statement;                         \
		return 0;                                  \
	}

INLINE void begin_softirq(struct interrupts *now, uint64_t number)
{
	now->in_softirq = true;
	now->is_delivering = number == RECEIVING_SOFTIRQ && now->has_sent_packet;
	now->has_sent_packet &= number != RECEIVING_SOFTIRQ;
}

/* They are attached in this order, so that no end is missed. */
HOOK(hrtimer_expire_exit, now->in_precise_timer = false)
HOOK(irq_handler_exit, now->in_handler = false)
HOOK(timer_expire_exit, now->in_timer = false)
HOOK(softirq_exit, now->in_softirq = false)
HOOK(hrtimer_expire_entry, now->in_precise_timer = true)
HOOK(irq_handler_entry, now->in_handler = true)
HOOK(timer_expire_entry, now->in_timer = true)
HOOK(softirq_entry, begin_softirq(now, arguments[0]))
HOOK(netif_rx, now->has_sent_packet = waker_kind(now) == WAKER_THREAD)
