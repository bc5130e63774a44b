#include "sampling/events/event_spec.h"

bool event_is_clock(const struct perf_event_attr *attr)
{
	return attr->type == PERF_TYPE_SOFTWARE && (attr->config == PERF_COUNT_SW_CPU_CLOCK ||
						    attr->config == PERF_COUNT_SW_TASK_CLOCK);
}

bool event_measures_time(const struct perf_event_attr *attr)
{
	return event_is_clock(attr) || (attr->type == PERF_TYPE_HARDWARE &&
					((uint32_t)attr->config == PERF_COUNT_HW_CPU_CYCLES ||
					 (uint32_t)attr->config == PERF_COUNT_HW_REF_CPU_CYCLES));
}
