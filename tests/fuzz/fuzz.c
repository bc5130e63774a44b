/* libFuzzer targets for every parser and the unwinder. $FUZZ_TARGET picks one. */
#include "api/task_names.h"
#include "base/moment.h"
#include "base/number.h"
#include "base/parse.h"
#include "base/text.h"
#include "cli/parse_options.h"
#include "cli/resolve_options.h"
#include "debuginfo/dwarf_info.h"
#include "debuginfo/go_position.h"
#include "debuginfo/shared_link.h"
#include "debuginfo/source_text.h"
#include "dso/kind.h"
#include "elf/elf_symbols.h"
#include "elf/zip.h"
#include "engine/collect.h"
#include "engine/intake.h"
#include "os/file.h"
#include "os/safe_open.h"
#include "perfdata/replay.h"
#include "push/endpoint.h"
#include "push/headers.h"
#include "push/secrets.h"
#include "query/spelling.h"
#include "record/decode.h"
#include "record/order.h"
#include "report/report.h"
#include "runtime/jit/jit_formats.h"
#include "sampling/events/event_list.h"
#include "sampling/proc/kernel_maps.h"
#include "sampling/proc/synthesize.h"
#include "tests/fuzz/dotnet.h"
#include "tests/fuzz/hotspot.h"
#include "tests/fuzz/scripts.h"
#include "tests/fuzz/store.h"
#include "tests/fuzz/v8.h"
#include "tests/fuzz/waits.h"
#include "unwind/trace.h"

#include <fcntl.h>

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size);

/* tests/fuzz/run makes these files links to "input". */
static const struct host host = { "proc", "sys" };
static const struct symbol_options symbols = {
	.guests = { .kallsyms = "input", .modules = "input" }, .variables = true
};

static void store(struct cursor input)
{
	auto_close int fd = open("input", O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0600);

	if (write(fd, input.at, input.left) != (ssize_t)input.left)
		abort();
}

static void open_model(struct model *model)
{
	struct model_settings settings = {
		&host, &symbols, { 256 * KIB, HOUR, HOUR, .intervals_for = FOREVER },
		true,  { 64 },   .data = true
	};

	if (!model_init(model, &settings))
		abort();
}

/* Asks for every format. */
static void report_all(struct model *model)
{
	model_tend(model);
	for (enum format format = FORMAT_TEXT; format < FORMAT_HEAT; format++) {
		struct query query = { .window.to = FOREVER,
				       .keys = { { KEY_MACHINE, KEY_TID, KEY_CGROUP,
						   KEY_SYMBOL_DADDR, KEY_SYMBOL },
						 5 },
				       .totals = true,
				       .chains = CHAINS_OF_CALLERS };
		auto_buffer struct buffer out = { 0 };

		report_fit_query(format, &query);
		auto_result struct result *result = model_query(model, &query);

		report_write(&(struct report){ format, &(struct scope){ 0 },
					       &(struct engine_status){ 0 }, &query, result },
			     &out);
	}
}

static void report_waits(struct model *model)
{
	struct query query = { .window.to = FOREVER,
			       .measure = MEASURE_WAITS,
			       .keys = { { KEY_REASON, KEY_CALLER, KEY_RESOURCE, KEY_WAKER }, 4 },
			       .stretches = true,
			       .lane_columns = 10,
			       .stalls = STALLS_OF_BOTH };
	auto_result struct result *result = model_query(model, &query);
	auto_buffer struct buffer out = { 0 };

	for (enum format format = FORMAT_TEXT; format <= FORMAT_JSON; format++)
		report_write(&(struct report){ format, &(struct scope){ 0 },
					       &(struct engine_status){ 0 }, &query, result },
			     &out);
}

static void fuzz_records(struct cursor input)
{
	struct record_layout layout = { cursor_u32(&input),
					cursor_u32(&input),
					true,
					.read_format = cursor_u32(&input),
					.branch_type = cursor_u32(&input),
					.interrupt_registers = 7 };
	auto_free void *aligned = xcopy(input.at, input.left);
	struct perf_event_header *header = aligned;
	struct record_batch *batch = batch_create(&(struct record_batch){ layout }, 0);
	struct record record, kept;

	record_peek_id(&layout, aligned, input.left);
	record_peek_time(&layout, aligned, input.left);
	if (input.left <= UINT16_MAX && record_decode(&layout, aligned, input.left, &record)) {
		header->size = (uint16_t)input.left;
		batch_append_trimmed(batch, &record, header);
		if (!batch_decode(batch, &batch_entry_at(batch, 0)->header, &kept))
			abort();
	}
	batch_destroy(batch);
}

static void fuzz_recording(struct cursor input)
{
	static const struct scope everything;
	struct model model;
	struct error error;

	store(input);
	open_model(&model);
	struct replay *replay =
		replay_open("input", &everything, &model.notices, model.pools[POOL_OPENER], &error);

	if (replay)
		model_begin(&model, replay_origin(replay));
	while (replay && replay_pump(replay, FOREVER, model_sink(&model)))
		model_tend(&model);
	report_all(&model);
	report_waits(&model);
	replay_close(replay);
	model_deinit(&model);
}

static void sample_around(struct model *model, enum cpu_mode mode, struct cursor input)
{
	auto_free char *text = xstrndup((const char *)input.at, input.left);
	uint64_t address;

	for (char *rest = text; rest;)
		if (scan_hex(&(const char *){ strsep(&rest, "\n") }, &address))
			model_take(model, &(struct record){
						  RECORD_SAMPLE, mode, .pid = 1, .tid = 1,
						  .sample = { address + 1, .address = address } });
}

/* Each line of the input is one reading. */
static void follow_command_line(struct cursor input)
{
	auto_free char *text = xstrndup((const char *)input.at, input.left);
	CLEANUP(command_line_deinit) struct command_line line = { 0 };
	auto_buffer struct buffer labels = { 0 };

	for (char *rest = text; rest;) {
		command_line_note(&line, strsep(&rest, "\n"), 0);
		label_arguments(&labels, "a", line.text);
	}
}

static void fuzz_proc(struct cursor input)
{
	struct process_scan scan = { .pid = 1, .data = true };
	struct module_watch modules = { 0 };
	struct task_status status;
	struct model model;

	store(input);
	open_model(&model);
	procfs_status(&host, 1, &status);
	procfs_start_time(&host, 1);
	procfs_process_times(&host, 1, &(struct process_times){ 0 });
	follow_command_line(input);
	read_cpu_limits();
	while (process_scan_step(&scan, &host, model_sink(&model)))
		;
	process_scan_deinit(&scan);
	module_watch_update(&modules, &host, model_sink(&model));
	module_watch_deinit(&modules);
	sample_around(&model, MODE_USER, input);
	report_all(&model);
	model_deinit(&model);
}

static void fuzz_kallsyms(struct cursor input)
{
	struct model model;

	store(input);
	open_model(&model);
	synthesize_kernel(&host, model_sink(&model));
	sample_around(&model, MODE_KERNEL, input);
	sample_around(&model, MODE_GUEST_KERNEL, input);
	report_all(&model);
	model_deinit(&model);
}

static void fuzz_jit(struct cursor input,
		     size_t (*parse)(struct jit_code *, const struct jit_piece *))
{
	CLEANUP(jit_code_deinit) struct jit_code code = { 0 };
	auto_free char *bytes = xcopy(input.at, input.left);

	parse(&code, &(struct jit_piece){ bytes, input.left, .by = HOUR });
	vec_foreach(function, &code.functions)
		if (!jit_code_find(&code, function->start, FOREVER))
			abort();
	jit_code_prune(&code, FOREVER);
}

static void fuzz_jit_map(struct cursor input)
{
	fuzz_jit(input, jit_parse_map);
}

static void fuzz_jitdump(struct cursor input)
{
	fuzz_jit(input, jit_parse_dump);
}

/* Each line is a byte of address, a byte of file and binding, and a name. */
static void fuzz_symbol_names(struct cursor input)
{
	auto_free char *text = xstrndup((const char *)input.at, input.left);
	CLEANUP(raw_symbols_deinit) struct raw_symbols raw = { .linker_can_fold = input.left % 2 };
	CLEANUP(identities_deinit) struct identities identities = { 0 };
	CLEANUP(symtab_deinit) struct symtab table = { 0 };

	buffer_append(&raw.units, "\0a.c", 4);
	for (char *rest = text, *line; (line = strsep(&rest, "\n"));) {
		if (strlen(line) < 2)
			continue;
		uint32_t unit = line[1] & 3;

		symtab_add(&table, (uint8_t)line[0], 1, line + 2, strlen(line + 2), STANDING_LOCAL);
		vec_push(&raw.all, { vec_last(&table.symbols), unit, !unit, line[1] & 4 });
	}
	symtab_finish(&table);
	identities_find(&identities, &table, &raw);
	vec_foreach(symbol, &table.symbols) {
		CLEANUP(spelling_deinit) struct spelling spelling = { 0 };
		struct code_name code = { NAME_FOUND, symtab_name(&table, symbol),
					  .identities = identities_at(&identities, symbol->start) };

		spell_code(&spelling, &code);
	}
}

/* Symbols, PLT stubs, unwind tables and Go's table. */
static void fuzz_elf(struct cursor input)
{
	auto_free char *bytes = xcopy(input.at, input.left);
	CLEANUP(elf_file_close) struct elf_file file = { 0 };
	CLEANUP(string_vec_free) string_vec needed = { 0 };
	struct elf_symbols functions;
	struct go_function function;
	int32_t value;

	if (!elf_file_open_memory(&file, bytes, input.left))
		return;
	elf_file_build_id(&file);
	elf_needed_libraries(&file, &needed);
	elf_symbols_read(&functions, &file, NULL);
	elf_symbols_deinit(&functions);
	struct go_table *table = go_table_load(&file);

	for (uint64_t address = 0x401000; table && address < 0x403000; address += 37) {
		if (go_table_find(table, address, &function)) {
			struct source_position *position = xcalloc(1, sizeof *position);

			go_frame_size(table, &function, address, &value);
			go_position_look_up(table, &function, address, position);
			source_position_destroy(position);
		}
	}
	go_table_destroy(table);
}

static void fuzz_zip(struct cursor input)
{
	CLEANUP(zip_members_free) zip_member_vec members = { 0 };

	store(input);
	auto_close int fd = open_regular("input");

	zip_list_mappable(fd, &members);
	vec_foreach(member, &members)
		if (member->size > input.left || member->start > input.left - member->size ||
		    zip_member_at(&members, member->start + member->size - 1) != member)
			abort();
}

/* tests/fuzz/run links the code at 0x1000. A program that names a dwz file serves as that too. */
static void look_up_positions(const char *program, const char *split)
{
	auto_close int fd = open_regular(program), split_fd = open_regular(split);
	CLEANUP(elf_file_close) struct elf_file split_file = { 0 };
	struct dwarf_info *info = dwarf_info_load(fd, fd);

	if (elf_file_open(&split_file, split_fd))
		shared_file_id(&split_file);
	for (uint64_t address = 0x1000; info && address < 0x1200; address += 7) {
		struct source_position *position = xcalloc(1, sizeof *position);

		if (dwarf_info_next_skeleton(info, address) && split_file.elf)
			dwarf_info_add_split_file(info, address, &split_file);
		dwarf_info_look_up(info, address, position);
		source_position_destroy(position);
	}
	dwarf_info_destroy(info);
}

/* Compressed sections, skeletons and links to dwz files. */
static void fuzz_dwarf(struct cursor input)
{
	store(input);
	look_up_positions("input", "package");
}

/* A .dwo file or a package. */
static void fuzz_split_dwarf(struct cursor input)
{
	store(input);
	look_up_positions("skeletons", "input");
}

static void fuzz_events(struct cursor input)
{
	auto_free char *list = xstrndup((const char *)input.at, input.left);
	event_spec_vec events = { 0 };
	struct error error;

	event_list_parse(&host, list, &events, &error);
	vec_free(&events);
}

static void parse_options(int count, char **arguments, const char *config)
{
	CLEANUP(options_deinit) struct options options;
	struct error error;

	if (options_parse(&options, &host, config, count, arguments, &error))
		options_resolve(&options, true, &error);
}

static void fuzz_options(struct cursor input)
{
	auto_free char *text = xstrndup((const char *)input.at, input.left);
	char *arguments[33] = { "heattop" }, *rest = text;
	int count = 1;

	/* These would have it read any file, or have the C library compile for minutes. */
	if (strstr(text, "file://") || strstr(text, "--ig"))
		return;
	while (count < 32 && rest)
		arguments[count++] = strsep(&rest, " ");
	parse_options(count, arguments, NULL);
}

static void fuzz_moments(struct cursor input)
{
	auto_free char *text = xstrndup((const char *)input.at, input.left);
	const uint64_t now = 56 * YEAR;
	struct wall_span meant;
	struct error error;

	if (moment_parse(text, now, (struct wall_span){ now - DAY, now }, &meant, &error) &&
	    (!moment_is_well_formed(text) || meant.to < meant.from))
		abort();
}

static void fuzz_config(struct cursor input)
{
	store(input);
	if (!memmem(input.at, input.left, "file://", 7) && !memchr(input.at, '{', input.left))
		parse_options(1, (char *[]){ "heattop", NULL }, "input");
}

/* No header may smuggle in a line, and no message may quote the file. */
static void fuzz_push_headers(struct cursor input)
{
	CLEANUP(string_vec_free) string_vec headers = { 0 }, secrets = { 0 };
	auto_free char *text = xstrndup((const char *)input.at, input.left);
	auto_endpoint struct endpoint endpoint;
	auto_buffer struct buffer shown = { 0 };
	struct error error;

	if (!headers_parse((const char *)input.at, input.left, "input", &headers, &error) &&
	    strstr(error.message, "hush"))
		abort();
	vec_foreach(header, &headers) {
		if (strpbrk(*header, "\r\n") || strcspn(*header, ":") > strcspn(*header, " "))
			abort();
		secrets_add_header(&secrets, *header);
	}
	secrets_hide(&secrets, text, &shown);
	endpoint_hide_secrets(&shown, text);
	if (endpoint_parse(&endpoint, text, &error) && strpbrk(endpoint.shown, "@?"))
		abort();
}

static void fuzz_source(struct cursor input)
{
	CLEANUP(source_text_deinit) struct source_text text = { 0 };
	auto_buffer struct buffer line = { 0 }, clean = { 0 };

	store(input);
	auto_close int fd = open_regular("input");

	source_text_read(&text, fd);
	for (int number = 1; source_text_line(&text, number, &line); number++)
		text_clean(&clean, buffer_text(&line) + MIN(line.length, clean.length));
}

/* Registers and a stack over this program's own maps. Each 4 bytes make a plausible word. */
static void fuzz_unwinder(struct cursor input)
{
	static const uint64_t stack_start = UINT64_C(0x7ffc00000000);
	static struct model model;
	static VEC(struct map) maps;
	uint64_t words[MAX_REGISTERS + 512] = { 0 };

	if (!maps.count) {
		struct process_scan scan = { .pid = getpid() };

		model_init(&model, &(struct model_settings){
					   &real_host, &symbols, { MIB, HOUR }, true, { 64 } });
		model.start_time = clock_now();
		while (process_scan_step(&scan, &real_host, model_sink(&model)))
			;
		process_scan_deinit(&scan);
		for (const struct map *map = NULL;
		     (map = map_set_next(machine_find_process(&model.machine, getpid())->maps,
					 map));)
			vec_push(&maps, *map);
	}
	for (size_t i = 0; i < COUNT_OF(words) && maps.count; i++) {
		uint32_t code = cursor_u32(&input), rest = code >> 8;
		const struct map *map = &maps.items[(code >> 2 & 63) % maps.count];
		const uint64_t choices[] = { map->start + rest % (map->end - map->start),
					     stack_start + rest % 8192, rest, -(uint64_t)rest };

		words[i] = choices[code & 3];
	}
	struct record sample = { RECORD_SAMPLE, .pid = getpid(), .tid = getpid(),
				 .sample = { words[0], .precise = words[1] & 1, .registers = words,
					     .register_count = MAX_REGISTERS,
					     .stack = (const uint8_t *)(words + MAX_REGISTERS),
					     .stack_size = 512 * sizeof *words } };
	const struct stack *stack = unwind_sample(
		model.unwinder, machine_thread(&model.machine, getpid(), getpid()), &sample);

	if (!stack->count || stack->count > 64)
		abort();
	model_tend(&model);
}

/* A DSO whose code is the input, with zeros after it. */
struct input_dso {
	struct dso base;
	struct cursor code;
};

static bool read_input(struct dso *dso, uint64_t offset, void *bytes, size_t size)
{
	struct cursor code = ((struct input_dso *)dso)->code;

	if (offset >= code.left)
		return false;
	memset(bytes, 0, size);
	memcpy(bytes, code.at + offset, MIN(size, code.left - offset));
	return true;
}

/* The goal's offset, the function's start and size, and then the machine code. */
static void fuzz_trace(struct cursor input)
{
	static const struct dso_ops ops = { .read_at_once = read_input };
	uint16_t offset = cursor_u16(&input), start = cursor_u16(&input), size = cursor_u16(&input);
	struct input_dso dso = { { &ops, .id = 1 }, input };
	CLEANUP(code_cache_deinit) struct code_cache cache = { 0 };
	struct instructions code = { &cache, &dso.base };

	for (int is_return = 0; arch.native && is_return < 2; is_return++) {
		struct trace_goal goal = { offset, is_return, { start, size } };
		struct rule rule = trace_rule(&code, goal);

		if (rule.kind && (rule.kind != RULE_SIMPLE || !rule.inferred ||
				  rule.cfa.base < BASE_SP || rule.return_address.base == BASE_LOST))
			abort();
		trace_stack_switch(&code, goal);
		call_leads_to(&code, offset, goal.function);
	}
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
	static const struct {
		const char *name;
		void (*run)(struct cursor input);
	} targets[] = {
		{ "records", fuzz_records },
		{ "recording", fuzz_recording },
		{ "proc", fuzz_proc },
		{ "kallsyms", fuzz_kallsyms },
		{ "jit_map", fuzz_jit_map },
		{ "jitdump", fuzz_jitdump },
		{ "elf", fuzz_elf },
		{ "go_table", fuzz_elf },
		{ "events", fuzz_events },
		{ "options", fuzz_options },
		{ "config", fuzz_config },
		{ "moments", fuzz_moments },
		{ "push_headers", fuzz_push_headers },
		{ "source", fuzz_source },
		{ "unwinder", fuzz_unwinder },
		{ "trace", fuzz_trace },
		{ "zip", fuzz_zip },
		{ "dwarf", fuzz_dwarf },
		{ "split_dwarf", fuzz_split_dwarf },
		{ "symbol_names", fuzz_symbol_names },
		{ "hotspot", fuzz_hotspot },
		{ "v8", fuzz_v8 },
		{ "dotnet", fuzz_dotnet },
		{ "dotnet_formats", fuzz_dotnet_formats },
		{ "script_walkers", fuzz_script_walkers },
		{ "script_formats", fuzz_script_formats },
		{ "snapshot", fuzz_snapshot },
		{ "store_parts", fuzz_store_parts },
		{ "waits", fuzz_waits },
	};
	const char *chosen = getenv("FUZZ_TARGET");

	for (size_t i = 0; chosen && i < COUNT_OF(targets); i++) {
		if (text_equal(chosen, targets[i].name)) {
			targets[i].run(cursor_over(bytes, size));
			return 0;
		}
	}
	abort();
}
